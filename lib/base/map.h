/* Hash maps in an arena, for memoising. One map takes numbers or byte strings as keys, not both. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* All zeros is an empty map. */
struct map {
    struct map_entry *entries;
};

/* NULL when the key is absent. */
void *map_get(const struct map *map, uint64_t key);
void *map_get_bytes(const struct map *map, const void *key, size_t size);

/* The key must be absent, and is copied. False when out of memory. */
bool map_put(struct map *map, struct arena *arena, uint64_t key, void *value);
bool map_put_bytes(struct map *map, struct arena *arena, const void *key, size_t size, void *value);
