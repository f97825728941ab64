/* What is known at one point of a function, in terms of the registers that it was entered with.
 *
 * A state is an array with an item for each of the instruction set's slots. Stack positions count
 * from the stack pointer at entry.
 */
#pragma once

#include "backends/code/instruction.h"

enum { ORIGIN_UNKNOWN = -1, ORIGIN_CONSTANT = -2, NOT_SAVED = INT32_MIN };

struct slot_state {
    int8_t origin;    /* the register now holds the entry value of this slot... */
    int32_t offset;   /* ...plus this */
    int32_t saved_at; /* where the register's own entry value lies on the stack */
};

static inline size_t frame_state_size(const struct instruction_set *set)
{
    return set->slot_count * sizeof(struct slot_state);
}

static inline bool frame_state_on_stack(const struct instruction_set *set,
                                        const struct slot_state *state, int slot)
{
    return state[slot].origin == set->sp_slot;
}

void frame_state_enter(const struct instruction_set *set, struct slot_state *state);
/* A call is taken as far as its return. */
void frame_state_execute(const struct instruction_set *set, struct slot_state *state,
                         const struct instruction *instruction);
/* Keeps what holds in both. Returns whether `state` changed. */
bool frame_state_merge(const struct instruction_set *set, struct slot_state *state,
                       const struct slot_state *other);

/* Whether paths with these states could meet in compiled code: merging loses nothing of the
 * caller's. */
bool frame_state_compatible(const struct instruction_set *set, const struct slot_state *one,
                            const struct slot_state *other);
/* The caller's registers that are nowhere to be found. The stack pointer stands for the CFA. */
uint64_t frame_state_lost(const struct instruction_set *set, const struct slot_state *state);

/* False if the CFA or the return address is lost. */
bool frame_state_layout(const struct instruction_set *set, const struct slot_state *state,
                        bool prefer_fp, struct frame_layout *out);
