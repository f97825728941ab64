#include "cmd/triage/tally.h"

#include <stdlib.h>
#include <string.h>

void tally_add(struct tally *tally, const void *thing, uint64_t count, struct arena *arena)
{
    struct tally_entry *entry = map_get(&tally->by_thing, (uintptr_t)thing);
    if (!entry && (!thing || !(entry = ARENA_NEW(arena, struct tally_entry)) ||
                   !ARRAY_PUSH(arena, &tally->list, entry) ||
                   !map_put(&tally->by_thing, arena, (uintptr_t)thing, entry)))
        return;
    entry->thing = thing;
    entry->count += count;
}

uint64_t tally_of(const struct tally *tally, const void *thing)
{
    const struct tally_entry *entry = map_get(&tally->by_thing, (uintptr_t)thing);
    return entry ? entry->count : 0;
}

static int commonest_first(const void *left, const void *right, void *context)
{
    int (*const *compare)(const void *, const void *) = context;
    const struct tally_entry *a = *(struct tally_entry *const *)left;
    const struct tally_entry *b = *(struct tally_entry *const *)right;
    return a->count != b->count ? ORDER(b->count, a->count) : (*compare)(a->thing, b->thing);
}

void tally_sort(struct tally *tally, int (*compare)(const void *, const void *))
{
    if (tally->list.count)
        qsort_r(tally->list.items, tally->list.count, sizeof(struct tally_entry *), commonest_first,
                &compare);
}

int tally_compare_strings(const void *one, const void *other)
{
    return strverscmp(one ? one : "", other ? other : "");
}

const void *intern(struct map *pool, const void *bytes, size_t size, struct arena *arena)
{
    void *copy = map_get_bytes(pool, bytes, size);
    if (!copy && (copy = arena_copy(arena, bytes, size)))
        map_put_bytes(pool, arena, bytes, size, copy);
    return copy;
}

const char *intern_string(struct map *pool, const char *string, struct arena *arena)
{
    return string ? intern(pool, string, strlen(string), arena) : NULL;
}
