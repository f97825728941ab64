/* A function's code, cut into blocks, and the frame states that flow between them.
 *
 * A position is an offset into the body's bytes, which the cold part's bytes follow. The graph
 * lives in the caller's scratch arena, until the next one is built there.
 */
#pragma once

#include "backends/code/frame_state.h"
#include "base/arena.h"

enum {
    GRAPH_MAX_CODE = 256 << 10,
    GRAPH_MAX_BLOCKS = 16 << 10,
    GRAPH_MAX_SOURCES = 16,
    NO_POSITION = -1,
};

enum { TRAIT_DATA = 1, TRAIT_CONDITIONAL = 2 };

/* Runs from `start` to the next block, or to the first instruction that may not go on. Conditional
 * jumps leave it on the way. */
struct block {
    int32_t start;
    bool jumped_to;  /* by a direct jump, reachable or not */
    bool after_call; /* with at most padding between */
    bool dirty;      /* its state changed since it was last run */
    enum { CALL_NONE, CALL_DOUBTED, CALL_RETURNS, CALL_NEVER_RETURNS } final_call;
    uint16_t sources;         /* a bit for each hidden source that leads here */
    struct slot_state *state; /* at its start; NULL until it is reached */
};

/* The merged state of the jumps with one frame whose targets the code does not show. */
struct hidden_source {
    struct slot_state *state;
    bool dirty;
};

struct graph {
    const struct instruction_set *set;
    const struct memory *memory;
    struct arena *arena;
    struct function_code function;
    struct registers constants; /* those that the function sets once and then leaves alone */
    uint64_t written;           /* the registers that it sets at all */
    int32_t body_size, size;
    int32_t budget; /* instructions that may still be decoded */
    bool failed;    /* past a limit, or the code contradicts what was concluded */
    bool sp_varies; /* somewhere the stack pointer is at no fixed distance from the CFA */
    bool calls_misaligned;

    unsigned block_count, first_dirty, source_count;
    struct block *blocks;    /* in order of position */
    uint16_t *block_numbers; /* by position: 1 + the block's index, or 0 */
    uint8_t *code;
    uint8_t *traits; /* by position: what earlier instructions say of it */
    struct hidden_source sources[GRAPH_MAX_SOURCES];
};

/* NULL if the code cannot be read or is too large. `scratch` is reset. */
struct graph *graph_build(const struct instruction_set *set, const struct memory *memory,
                          const struct function_code *function, struct arena *scratch);

int32_t graph_position(const struct graph *graph, uint64_t address);
/* Where a direct jump lands, if that is inside the function. */
int32_t graph_jump_position(const struct graph *graph, const struct instruction *jump);
/* The position after an instruction, unless data follows or its part of the function ends. */
int32_t graph_next(const struct graph *graph, int32_t position,
                   const struct instruction *instruction);
/* The first position from this one on that is jumped to or holds more than padding. */
int32_t graph_skip_padding(struct graph *graph, int32_t position);
bool graph_decode(struct graph *graph, int32_t position, struct instruction *out);

static inline struct block *graph_block_at(struct graph *graph, int32_t position)
{
    unsigned number = position == NO_POSITION ? 0 : graph->block_numbers[position];
    return number ? &graph->blocks[number - 1] : NULL;
}

/* A copy in the graph's arena. NULL, and the graph has failed, if there is no memory. */
struct slot_state *graph_copy_state(struct graph *graph, const struct slot_state *state);
/* Merges a state into a block's, and marks the block dirty if that changes it. */
void graph_flow_into(struct graph *graph, struct block *block, const struct slot_state *state);
