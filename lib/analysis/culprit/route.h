/* The instructions that must have run, in order, for a function to get from its entry to one point.
 *
 * These are the point's dominators. Between the last run of one and the last run of the next there
 * may have been branches and loops, whose instructions are only listed as a detour. */
#pragma once

#include "backends/code/graph.h"

struct leg {
    int32_t position;      /* in the graph */
    const int32_t *detour; /* the positions of what may have run since the leg before */
    size_t detour_count;
    bool has_hidden_ways; /* it may include a switch or an exception */
};

struct route {
    const struct leg *legs; /* the last is the point itself, which has yet to run */
    size_t count;
};

/* The route to the instruction that covers `inside`. It is empty if no way there can be seen, or
 * the function is too tangled. `may_catch` is false if the function has no handlers for exceptions.
 */
struct route route_find(struct graph *graph, int32_t inside, bool may_catch, struct arena *arena);

static inline uint64_t graph_address(const struct graph *graph, int32_t position)
{
    return position < graph->body_size ? graph->function.body.start + position
                                       : graph->function.cold.start + (position - graph->body_size);
}
