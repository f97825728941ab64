/* Address ranges that may overlap, each with a number, searched by address. */
#pragma once

#include "base/array.h"

struct indexed_range {
    uint64_t start, end;
    uint64_t value;
};

/* All zeros is an empty index. */
struct range_index {
    ARRAY(struct indexed_range) ranges;
    bool sorted;
};

void range_index_add(struct range_index *index, struct arena *arena, uint64_t start, uint64_t end,
                     uint64_t value);
/* A search does this if need be. */
void range_index_sort(struct range_index *index);
/* The range around `address` that starts last, or NULL. */
const struct indexed_range *range_index_find(struct range_index *index, uint64_t address);
