#include "base/map.h"

#define HASH_NONFATAL_OOM 1
#define uthash_malloc(size) arena_alloc(arena, 1, size)
#define uthash_free(pointer, size) ((void)0)
#include <uthash.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct map_entry {
    UT_hash_handle hh;
    void *value;
    char key[];
};

static inline void *find(const struct map *map, const void *key, size_t size)
{
    unsigned hash = (unsigned)XXH3_64bits(key, size);
    struct map_entry *entry;
    HASH_FIND_BYHASHVALUE(hh, map->entries, key, size, hash, entry);
    return entry ? entry->value : NULL;
}

void *map_get(const struct map *map, uint64_t key)
{
    return find(map, &key, sizeof key);
}

void *map_get_bytes(const struct map *map, const void *key, size_t size)
{
    return find(map, key, size);
}

bool map_put(struct map *map, struct arena *arena, uint64_t key, void *value)
{
    return map_put_bytes(map, arena, &key, sizeof key, value);
}

bool map_put_bytes(struct map *map, struct arena *arena, const void *key, size_t size, void *value)
{
    struct map_entry *entry = arena_alloc(arena, 1, sizeof *entry + size);
    if (!entry)
        return false;
    memcpy(entry->key, key, size);
    entry->value = value;
    unsigned hash = (unsigned)XXH3_64bits(key, size);
    HASH_ADD_KEYPTR_BYHASHVALUE(hh, map->entries, entry->key, size, hash, entry);
    return entry->hh.tbl != NULL;
}
