/* What functions are called. */
#pragma once

#include "dwarf/debug_info.h"

/* demangle_name, memoised by the address of `symbol`. */
const char *names_demangle(struct debug_info *debug, const char *symbol);

/* The name of a function's DIE, as its symbol would demangle wherever that can be told. `symbol` is
 * the one at the function's entry; NULL if there is none or the function is inlined. */
const char *names_of_function(struct debug_info *debug, Dwarf_Die *die, const char *symbol,
                              const char **linkage_name);
