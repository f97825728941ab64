/* A unit's line table. Addresses are DWARF's own, with no bias.
 *
 * libdw sorts a unit's rows by address, which mixes those of discarded functions with real ones,
 * and it cannot name a file without decoding and keeping every row. So the table is read here.
 */
#pragma once

#include "dwarf/unit.h"

struct line_row {
    uint64_t address;
    uint32_t file, line, column;
    bool ends_prologue, ends_sequence;
};

/* The first row of a stretch. The cache keeps these. */
struct line_checkpoint {
    struct line_row row;
    uint64_t offset;        /* where the program goes on after the row */
    uint64_t end;           /* the address after the stretch */
    uint64_t next_sequence; /* its offset, if the stretch is the last of a sequence; or else 0 */
};

struct line_path {
    const char *name;
    uint64_t directory;
    const char *joined; /* memo */
};

struct line_table {
    const char *compilation_directory; /* or NULL */
    ARRAY(struct line_path) directories, files;
    struct cursor program; /* at the first sequence that has no checkpoints yet */
    size_t first_sequence;
    const uint8_t *operand_counts;
    uint8_t instruction_size, line_range, opcode_base;
    int8_t line_base;
    uint64_t code_start;
    struct range_index stretches; /* of rows; the value is an index in `checkpoints` */
    ARRAY(struct line_checkpoint) checkpoints;
    size_t indexed; /* how many of them are in `stretches`; an earlier run may have left more */
    struct finding_key key;
};

/* NULL if the unit has none, or its header is damaged. */
struct line_table *line_table_of(struct debug_info *debug, struct unit *unit);
/* The file's path, relative to the compilation directory if it is not absolute; or NULL. */
const char *line_table_file(struct line_table *table, struct arena *arena, uint64_t index);

/* The row of the instruction at `address`. Of several rows at one address that is the last: the
 * others mark statements that have no instruction of their own. */
bool line_table_row(struct line_table *table, struct arena *arena, uint64_t address,
                    struct line_row *row);
/* The same where several functions share the code, each with rows of its own. It takes those of
 * the function that is declared on this line, and reads the whole table for them. */
bool line_table_row_of_function(const struct line_table *table, uint64_t address,
                                uint32_t declared_line, struct line_row *row);
/* Where the body of the function in [entry, end) begins, or `entry` if that is not known. */
uint64_t line_table_prologue_end(struct line_table *table, struct arena *arena, uint64_t entry,
                                 uint64_t end);
