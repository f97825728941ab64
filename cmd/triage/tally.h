/* Counting how often each thing occurs. Things are told apart by their address, so strings are
 * interned first. */
#pragma once

#include "base/array.h"
#include "base/map.h"

struct tally_entry {
    const void *thing;
    uint64_t count;
};

/* All zeros is an empty one. */
struct tally {
    ARRAY(struct tally_entry *) list;
    struct map by_thing;
};

/* Does nothing for NULL. */
void tally_add(struct tally *tally, const void *thing, uint64_t count, struct arena *arena);
uint64_t tally_of(const struct tally *tally, const void *thing);
/* The commonest first, and otherwise by `compare`, which gets two things. */
void tally_sort(struct tally *tally, int (*compare)(const void *, const void *));
int tally_compare_strings(const void *one, const void *other);

/* The one copy of these bytes in `pool`, with a NUL after them. NULL when out of memory. */
const void *intern(struct map *pool, const void *bytes, size_t size, struct arena *arena);
/* NULL for NULL. */
const char *intern_string(struct map *pool, const char *string, struct arena *arena);
