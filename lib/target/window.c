#include "target/window.h"

enum { WINDOW_SIZE = 128 << 10, GLANCE_SIZE = 4096 };

struct window window_over(const struct memory *memory, struct arena *arena)
{
    return (struct window){memory, arena_grow(arena, NULL, 0, WINDOW_SIZE), 0, 0};
}

/* A reader that leaps is likely to leap again, so it gets less. */
bool window_move(struct window *window, uint64_t address)
{
    size_t wanted =
        address - (window->start + window->size) < GLANCE_SIZE ? WINDOW_SIZE : GLANCE_SIZE;
    window->start = address;
    window->size =
        window->bytes ? memory_read_some(window->memory, address, window->bytes, wanted) : 0;
    return window->size >= window->memory->word_size;
}
