/* Growing arrays in an arena, and helpers for plain ones. */
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, as a comparison function returns. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* All zeros is an empty array. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

/* Appends an item, which may be a compound literal; false when out of memory. Items may move. */
#define ARRAY_PUSH(arena, array, ...)                                                              \
    (((array)->count < (array)->capacity ||                                                        \
      array_grow(arena, &(array)->items, &(array)->capacity, sizeof *(array)->items)) &&           \
     array_stored(((array)->items[(array)->count] = (__VA_ARGS__), &(array)->count)))

bool array_grow(struct arena *arena, void *items_pointer, size_t *capacity, size_t item_size);

static inline bool array_stored(size_t *count)
{
    ++*count;
    return true;
}

struct text_list {
    const char *const *items;
    size_t count;
};

/* The two functions below work on items whose first member is their uint64_t key. */
void array_sort_by_key(void *items, size_t count, size_t item_size);
/* The last item of a sorted array whose key is at most `key`, or NULL. */
const void *array_find_at_or_before(const void *items, size_t count, size_t item_size,
                                    uint64_t key);
