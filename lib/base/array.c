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

struct sorting {
    char *items;
    size_t count, item_size;
};

static inline char *item_at(struct sorting sorting, size_t index)
{
    return sorting.items + index * sorting.item_size;
}

static inline uint64_t key_at(struct sorting sorting, size_t index)
{
    return *(const uint64_t *)item_at(sorting, index);
}

/* One pass of a radix sort: the indexes in `from`, ordered by one byte of their items' keys. */
static void order_by_byte(struct sorting sorting, unsigned shift, const uint32_t *from,
                          uint32_t *to)
{
    uint32_t ends[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < sorting.count; i++)
        ends[(uint8_t)(key_at(sorting, i) >> shift)]++;
    for (size_t byte = 1; byte < COUNT_OF(ends); byte++)
        ends[byte] += ends[byte - 1];
    for (size_t i = sorting.count; i--;)
        to[--ends[(uint8_t)(key_at(sorting, from[i]) >> shift)]] = from[i];
}

/* Brings item order[i] to place i, one cycle of the permutation at a time. */
static void rearrange(struct sorting sorting, uint32_t *order, void *spare_item)
{
    for (size_t first = 0; first < sorting.count; first++) {
        if (order[first] == first)
            continue;
        memcpy(spare_item, item_at(sorting, first), sorting.item_size);
        for (size_t place = first, source; (source = order[place]) != place; place = source) {
            memcpy(item_at(sorting, place), source == first ? spare_item : item_at(sorting, source),
                   sorting.item_size);
            order[place] = place;
        }
    }
}

/* With qsort, ordering libc's symbols is a third of the work on a small core. */
static bool radix_sort(struct sorting sorting)
{
    uint32_t *memory = malloc(2 * sorting.count * sizeof *memory + sorting.item_size);
    if (!memory)
        return false;
    uint32_t *order = memory, *other = memory + sorting.count;
    uint64_t varying_bits = 0;
    for (size_t i = 0; i < sorting.count; i++) {
        order[i] = i;
        varying_bits |= key_at(sorting, i) ^ key_at(sorting, 0);
    }
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (!(uint8_t)(varying_bits >> shift))
            continue;
        uint32_t *previous = order;
        order_by_byte(sorting, shift, previous, other);
        order = other;
        other = previous;
    }
    rearrange(sorting, order, memory + 2 * sorting.count);
    free(memory);
    return true;
}

void array_sort_by_key(void *items, size_t count, size_t item_size)
{
    enum { WORTH_A_RADIX_SORT = 64 };
    bool sorted = count < 2 || (count >= WORTH_A_RADIX_SORT && count <= UINT32_MAX &&
                                radix_sort((struct sorting){items, count, item_size}));
    if (!sorted)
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
