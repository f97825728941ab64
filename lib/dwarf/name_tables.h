/* The units that a toolchain's index lists for a name.
 *
 * They are only hints. LLVM's .debug_names has no enumerators or declarations. gdb 13 lists just
 * one unit for a type or a variable, which may be one that only declares it. lld lists only what
 * the objects' own tables have. Nor can a stale or damaged index be told from a good one. So a unit
 * that is not listed may still have the name, and an offset need not be that of a unit.
 */
#pragma once

#include "base/cursor.h"

/* Enough for hints: a type from a header is listed for nearly every unit, and any will do. */
enum { LISTED_UNIT_LIMIT = 64 };

struct listed_units {
    uint64_t offsets[LISTED_UNIT_LIMIT]; /* of their headers, in .debug_info or .debug_types */
    size_t count;
};

/* These add to `units`. */

/* Versions 7 to 9, as in the appendix ".gdb_index section format" of gdb's manual. The name is
 * qualified. */
void name_tables_search_gdb_index(struct cursor section, const char *name,
                                  struct listed_units *units);
/* DWARF 5, section 6.1.1, with any number of indexes in a row. `strings` is .debug_str. The name
 * has no scope, except in an index that gdb 14 or older wrote. */
void name_tables_search_debug_names(struct cursor section, struct cursor strings, const char *name,
                                    struct listed_units *units);

bool listed_units_have(const struct listed_units *units, uint64_t offset);
