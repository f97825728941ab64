/* Code that several functions share.
 *
 * With identical code folding a linker keeps one copy of functions that compiled to the same
 * instructions, and the pc no longer says which of them ran. Their symbols all remain. */
#pragma once

#include "dwarf/place.h"

/* Whether other functions' symbols, which are no mere aliases, start where the place's does. */
bool shared_code_is_possible(struct debug_info *debug, const struct place *place);

/* A place whose `may_be_shared` is set, as part of the function that the caller's call site names.
 * Where there is no such site, it lists the candidates and has no lines or variables.
 * `return_address` is 0 if the caller is not known. Memoised; NULL when out of memory. */
const struct place *shared_code_resolve(struct debug_info *debug, const struct place *place,
                                        uint64_t return_address);
