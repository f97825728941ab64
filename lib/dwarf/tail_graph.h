/* Functions, joined by the jumps that leave them. Private to this layer. */
#pragma once

#include "dwarf/site_index.h"

struct tail_edge {
    uint64_t pc; /* as a return address; 0 in a function that records no call sites */
    struct destination destination;
    bool is_on_path; /* of the search under way */
};

struct tail_node {
    uint64_t entry;
    bool is_opaque; /* it may have jumps other than these */
    ARRAY(struct tail_edge) edges;
};

/* The function that holds `address`; NULL if nothing describes one. */
struct tail_node *tail_graph_node(struct debug_info *debug, uint64_t address);
