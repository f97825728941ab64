/* Unwind tables in a format of the target's own, for code that DWARF's CFI does not cover. */
#pragma once

#include "base/cursor.h"
#include "target/code.h"

enum { TABLE_TEXT_SIZE = 128 };

/* An entry holds up to the start of the next. */
struct table_entry {
    uint64_t offset; /* in the index */
    uint64_t start;
    const char *problem; /* or NULL */
    bool cannot_unwind;
    int model;            /* which of the ABI's own personality routines, or -1 */
    uint64_t personality; /* the address of any other, or 0 */
    uint64_t extension;   /* where the entry goes on outside the index, or 0 */
    size_t size;
    uint8_t instructions[1024];
};

struct unwind_tables {
    const char *section;
    uint32_t segment_type; /* the PT_* of the index */
    /* The frame in the body of the function that holds `address`. Such tables serve exceptions, so
     * this may be wrong in a prologue or an epilogue. False if they have no rule. */
    bool (*frame_layout)(const struct memory *memory, struct code_range index, uint64_t address,
                         struct frame_layout *out);
    /* For `corewalk cfi`. The first is false past the end, the second for no known instruction. */
    bool (*read_entry)(const struct memory *memory, struct code_range index, uint64_t nth,
                       struct table_entry *out);
    bool (*spell_instruction)(struct cursor *instructions, char text[TABLE_TEXT_SIZE]);
};
