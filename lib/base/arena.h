/* Allocation that is freed all at once.
 *
 * A failed allocation returns NULL and sets `failed` for good. Code may therefore treat NULL as
 * "not available" and carry on: whoever owns the arena checks the flag before trusting the result.
 */
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* All zeros is an empty arena. */
struct arena {
    char *next, *end;
    struct arena_block *blocks;
    struct arena_block *current; /* the block that `next` points into */
    size_t block_changes;
    bool failed;
};

/* Zeroed memory for `count` items, aligned for any type. The sizes are wide enough that one from
 * a file fails on a 32-bit host, instead of wrapping round. */
void *arena_alloc(struct arena *arena, uint64_t count, uint64_t size);
#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))

/* Grows an allocation of `old_size` bytes, which may move. The added bytes are not zeroed. */
void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t new_size);

/* A copy of `size` bytes with a NUL after them. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_strdup(struct arena *arena, const char *string);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);

/* A number that rises with each allocation, until a reset. */
uint64_t arena_growth(const struct arena *arena);

/* Frees every allocation but keeps a block for reuse: for scratch arenas. `failed` stays. */
void arena_reset(struct arena *arena);
void arena_destroy(struct arena *arena);
