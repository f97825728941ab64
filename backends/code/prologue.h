/* Prologue analysis: the frame at any instruction of a function, from its code alone.
 * docs/prologue-analysis.md explains the method. */
#pragma once

#include "backends/code/graph.h"

/* Works out the state of every block that it can. NULL if nothing can be said of the function. */
struct graph *prologue_analyze(const struct instruction_set *set, const struct memory *memory,
                               const struct function_code *function, void *scratch);
/* The state before the instruction at `pc` or, with `in_call`, as the call before it returns. */
bool prologue_state_at(struct graph *graph, uint64_t pc, bool in_call, struct slot_state *state);

/* The two together: the `frame_layout` hook of target/code.h. */
bool prologue_frame_layout(const struct instruction_set *set, const struct memory *memory,
                           const struct function_code *function, uint64_t pc, bool in_call,
                           void *scratch, struct frame_layout *out);
