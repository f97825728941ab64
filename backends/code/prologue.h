/* Prologue analysis: the frame at any instruction of a function, from its code alone.
 * docs/prologue-analysis.md explains the method. */
#pragma once

#include "backends/code/graph.h"

/* Works out the state of every block that it can. NULL if nothing can be said of the function. */
struct graph *prologue_analyze(const struct instruction_set *set, const struct memory *memory,
                               const struct function_code *function, void *scratch);
/* As frame_layout in target/code.h. */
bool prologue_layout_at(struct graph *graph, uint64_t pc, bool in_call, struct frame_layout *out);
