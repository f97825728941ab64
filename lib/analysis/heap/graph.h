/* The blocks in use and the pointers between them. The heap is read twice from end to end, since
 * following pointers through the core would read it at random. Private to this folder. */
#pragma once

#include "process/heap.h"
#include "target/window.h"

enum { TYPE_INDEX_BITS = 19, SMALL_SIZE_BITS = 12 };
enum { NO_BLOCK = UINT32_MAX, NOT_TO_START = UINT32_MAX };

struct graph_block {
    uint64_t address, size;
};

struct edge {
    uint32_t target;
    uint32_t
        offset; /* of the pointer in its block; NOT_TO_START unless it is to the target's start */
};

/* Following a list is one cache miss for each block, since the first edge lies here. */
struct graph_node {
    struct edge first;   /* its target is NO_BLOCK if there is none */
    uint32_t more_edges; /* where its others start; they end where the next node's start */
    uint32_t type : TYPE_INDEX_BITS;       /* an index of `types`; 0 if unknown */
    uint32_t small_size : SMALL_SIZE_BITS; /* the block's size, if it fits; or 0 */
    uint32_t is_reached : 1;
};

/* A span of the allocator's, with the first block of each of its equal slices. */
struct graph_span {
    uint64_t start, end;
    unsigned slice_shift;
    uint32_t *firsts;
};

struct block_type {
    const char *name;
    struct field *field;   /* of the object, or of each element; NULL if DWARF has none */
    struct vtable *vtable; /* or NULL */
    enum { SHAPE_OF_ARRAY, SHAPE_OF_START, SHAPE_OF_ONE } shape; /* the surer, the later */
};

struct heap_graph {
    struct postmortem *postmortem;
    struct arena arena; /* for all that is as large as the heap */
    struct window window;
    ARRAY(struct graph_block) blocks; /* in order */
    struct graph_node *nodes;         /* one for each, and one that only ends the edges */
    ARRAY(struct edge) edges;
    ARRAY(struct graph_span) spans;
    const struct graph_span *last_span;
    ARRAY(struct block_type) types;
};

/* Once `blocks` is filled. Finds the edges, and gives blocks that have a vtable their type. */
void graph_link(struct heap_graph *graph, const struct heap_survey *survey);
/* Returns its index, or 0 if there is no room. */
uint32_t graph_add_type(struct heap_graph *graph, struct block_type type);
uint32_t graph_block_at(struct heap_graph *graph, uint64_t address);
void graph_report_progress(const struct heap_graph *graph, const char *task, uint64_t done,
                           uint64_t total);

/* Visits each pointer to a block that lies in a register or outside the heap. `address` is where,
 * or 0 for a register. */
typedef void root_visitor(void *context, uint64_t address, uint64_t pointer, uint32_t block);
void graph_visit_roots(struct heap_graph *graph, const struct heap_survey *survey,
                       root_visitor *visit, void *context);

/* Marks what the roots lead to, and spreads types as far as typed pointers lead. */
void graph_traverse(struct heap_graph *graph, const struct heap_survey *survey);
