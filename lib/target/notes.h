/* A thread's raw notes, which only its architecture's backend can interpret. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct note {
    uint32_t type; /* NT_* */
    uint32_t size;
    const uint8_t *bytes;
};

/* NT_PRSTATUS first, then the register notes that followed it. */
struct thread_notes {
    const struct note *items;
    size_t count;
    uint64_t found_thread_pointer; /* where they lack it and it was found in memory; else 0 */
};

static inline const struct note *thread_notes_find(const struct thread_notes *notes, uint32_t type)
{
    for (size_t i = 0; i < notes->count; i++)
        if (notes->items[i].type == type)
            return &notes->items[i];
    return NULL;
}
