#include "dwarf/range_index.h"

/* Real ranges overlap only where the linker has merged copies of one function. */
enum { MAX_OVERLAPS = 16 };

void range_index_add(struct range_index *index, struct arena *arena, uint64_t start, uint64_t end,
                     uint64_t value)
{
    if (start >= end)
        return;
    size_t count = index->ranges.count;
    index->sorted = !count || (index->sorted && index->ranges.items[count - 1].start <= start);
    (void)ARRAY_PUSH(arena, &index->ranges, (struct indexed_range){start, end, value});
}

void range_index_sort(struct range_index *index)
{
    if (!index->sorted)
        array_sort_by_key(index->ranges.items, index->ranges.count, sizeof *index->ranges.items);
    index->sorted = true;
}

const struct indexed_range *range_index_find(struct range_index *index, uint64_t address)
{
    range_index_sort(index);
    const struct indexed_range *first = index->ranges.items;
    const struct indexed_range *range =
        array_find_at_or_before(first, index->ranges.count, sizeof *first, address);
    for (int i = 0; range && i < MAX_OVERLAPS; i++) {
        if (address < range->end)
            return range;
        range = range == first ? NULL : range - 1;
    }
    return NULL;
}
