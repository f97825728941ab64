/* The instructions of a CIE or FDE, with their operands scaled, and the expressions in them. */
#pragma once

#include "dwarf/cfi_entry.h"

#include <elfutils/libdw.h>

struct cfi_instruction {
    const char *name;
    bool has_register, has_source, has_offset, has_delta, has_location, has_size, has_expression;
    bool offset_from_cfa;     /* otherwise the offset defines the CFA */
    uint64_t number, source;  /* DWARF registers */
    int64_t offset;           /* in bytes, like the next three */
    uint64_t delta, location; /* how far it advances, and to where */
    uint64_t size;
    struct cursor expression;
};

struct cfi_instruction_reader {
    const struct cfi_section *section;
    const struct cfi_cie *cie;
    struct cursor cursor;
    uint64_t location;
    const char *problem; /* why it stopped early, with the cursor on that instruction; or NULL */
};

static inline struct cfi_instruction_reader cfi_instructions_of(const struct cfi_section *section,
                                                                const struct cfi_entry *entry)
{
    return (struct cfi_instruction_reader){section, &entry->cie, entry->instructions, entry->start,
                                           NULL};
}

bool cfi_instruction_next(struct cfi_instruction_reader *reader, struct cfi_instruction *out);

/* False at the end, and with the cursor failed on an operation that cannot be read. */
bool cfi_operation_next(struct cursor *expression, unsigned address_size, Dwarf_Op *out);
/* NULL if there is no such operation. */
const char *cfi_operation_name(uint8_t atom);
/* A letter for each operand: `a` an address, `r` a register, `u` and `s` unsigned and signed
 * LEB128, `1` `2` `4` `8` unsigned and `b` `h` `w` `q` signed numbers of that many bytes, `B` a
 * block, of which the size is kept. NULL if the operation makes no sense in call frame information.
 */
const char *cfi_operation_operands(uint8_t atom);
