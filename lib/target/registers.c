#include "target/registers.h"

const struct saved_registers *registers_save(const struct registers *registers, struct arena *arena)
{
    size_t count = __builtin_popcountll(registers->known);
    struct saved_registers *saved = arena_alloc(arena, 1, sizeof *saved + count * sizeof(uint64_t));
    if (!saved)
        return NULL;
    saved->known = registers->known;
    saved->origin = registers->origin;
    uint64_t *value = saved->values;
    for (uint64_t rest = registers->known; rest; rest &= rest - 1)
        *value++ = registers->slots[__builtin_ctzll(rest)];
    return saved;
}
