/* The registers of one frame, each of which is known or not.
 *
 * A slot holds a general register, or the 64 bits of a floating-point register that hold a double.
 * Anything wider never survives a call, so it is read on demand from the register origin.
 */
#pragma once

#include "base/arena.h"
#include "target/notes.h"

enum { REGISTER_SLOTS = 64, NO_SLOT = -1 };
#define SLOT_BIT(slot) (UINT64_C(1) << (slot))
#define SLOT_RANGE(first, last) (2 * SLOT_BIT(last) - SLOT_BIT(first))

struct register_origin {
    const struct thread_notes *notes; /* of the frame's thread; always set */
    /* 0, or the address of the kernel's signal frame that holds this frame's whole context. */
    uint64_t signal_frame;
    uint8_t signal_layout; /* the backend's own number for that frame's layout */
    bool whole_context;    /* frame 0 or an interrupted frame: not the result of a return */
    /* An outer frame, reached by exact steps from the whole context that the fields above name. */
    bool follows_context;
    uint8_t mode; /* the arch's `mode_bit` if this frame's code is of that mode, and else 0 */
};

struct registers {
    uint64_t pc;
    uint64_t known; /* a bit for each slot */
    struct register_origin origin;
    uint64_t slots[REGISTER_SLOTS];
};

static inline bool registers_get(const struct registers *registers, int slot, uint64_t *value)
{
    if (slot <= NO_SLOT || !(registers->known & SLOT_BIT(slot)))
        return false;
    *value = registers->slots[slot];
    return true;
}

static inline void registers_set(struct registers *registers, int slot, uint64_t value)
{
    if (slot <= NO_SLOT)
        return;
    registers->slots[slot] = value;
    registers->known |= SLOT_BIT(slot);
}

/* The known slots alone, which is what a stack of 200,000 frames can afford to keep. */
struct saved_registers {
    uint64_t known;
    struct register_origin origin;
    uint64_t values[];
};

const struct saved_registers *registers_save(const struct registers *registers,
                                             struct arena *arena);

static inline bool saved_registers_get(const struct saved_registers *saved, int slot,
                                       uint64_t *value)
{
    if (slot == NO_SLOT || !(saved->known & SLOT_BIT(slot)))
        return false;
    *value = saved->values[__builtin_popcountll(saved->known & (SLOT_BIT(slot) - 1))];
    return true;
}
