/* Trying out a frame state on code that no certain path has reached. */
#pragma once

#include "backends/code/graph.h"

enum verdict { VERDICT_REFUTED, VERDICT_OPEN, VERDICT_CONFIRMED };

/* Follows the code from `position` until it returns or joins a block that was reached. Only the
 * right state can do either with the stack in balance. */
enum verdict trial_run(struct graph *graph, int32_t position, const struct slot_state *assumed);

/* Whether an instruction that is about to run returns to the caller, by whichever register. */
bool trial_is_return(const struct instruction_set *set, const struct slot_state *state,
                     const struct instruction *instruction);
/* What leaving the function with this stack pointer says about the state. */
enum verdict trial_leave(const struct instruction_set *set, const struct slot_state *state);
/* Whether a call breaks the 16-byte alignment that ABIs with a pushed return address ask for. */
bool trial_call_misaligned(const struct instruction_set *set, const struct slot_state *state);
