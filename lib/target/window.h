/* Reading much memory in rising order, without a call for each word. */
#pragma once

#include "base/cursor.h"
#include "target/memory.h"

/* Start it with window_over. */
struct window {
    const struct memory *memory;
    uint8_t *bytes;
    uint64_t start;
    size_t size;
};

/* If there is no memory for it, the arena says so and nothing can be read. */
struct window window_over(const struct memory *memory, struct arena *arena);
/* False if no whole word is known at `address`. */
bool window_move(struct window *window, uint64_t address);

static inline bool window_word(struct window *window, uint64_t address, uint64_t *word)
{
    size_t size = window->memory->word_size;
    uint64_t offset = address - window->start;
    if (offset >= window->size || window->size - offset < size) {
        if (!window_move(window, address))
            return false;
        offset = 0;
    }
    *word = bytes_load(window->bytes + offset, size, window->memory->big_endian);
    return true;
}
