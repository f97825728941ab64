/* Which units of a module cannot have a name, as far as this run and earlier ones have read them.
 * It only spares a search the units in which it would find nothing, so results never depend on it.
 *
 * Each unit has a Bloom filter, with a byte for each 32 of its own. The bits are inverted, so that
 * zeros rule nothing out and a unit that was never read needs no mark.
 */
#pragma once

#include "dwarf/unit.h"

struct name_filter;

/* NULL if the module is small or there is no cache. The other functions accept that. */
struct name_filter *name_filter_of(struct debug_info *debug, struct debug_module *owner);

/* A name's hash is the high half of its key. */
bool name_filter_rules_out(const struct name_filter *filter, Dwarf_Die *root, uint64_t key);
/* `keys` must be all that a search of the unit can find. */
void name_filter_learn(struct name_filter *filter, Dwarf_Die *root, const uint64_t *keys,
                       size_t count);
/* Writes it to the cache, if it has learnt enough for that to pay. */
void name_filter_keep(struct name_filter *filter);
