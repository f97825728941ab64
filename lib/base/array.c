#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool array_grow(struct arena *arena, void *items_pointer, size_t *capacity, size_t item_size)
{
    size_t doubled = *capacity ? *capacity * 2 : 8;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = arena_grow(arena, items, *capacity * item_size, doubled * item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = doubled;
    return true;
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void array_sort_by_key(void *items, size_t count, size_t item_size)
{
    if (count)
        qsort(items, count, item_size, compare_keys);
}

const void *array_find_at_or_before(const void *items, size_t count, size_t item_size, uint64_t key)
{
    const char *bytes = items;
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)(bytes + middle * item_size) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? bytes + (low - 1) * item_size : NULL;
}
