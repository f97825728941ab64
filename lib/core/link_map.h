/* The dynamic linker's list of loaded objects. */
#pragma once

#include "core/core.h"

struct link_map_entry {
    uint64_t address; /* of the struct link_map itself */
    uint64_t bias;
    uint64_t name;    /* the address of its path */
    uint64_t dynamic; /* the address of its dynamic section */
};

struct link_map {
    uint64_t r_debug;                     /* 0 if there is none, as in a static program */
    ARRAY(struct link_map_entry) entries; /* in load order; the program comes first */
};

/* Follows the auxiliary vector to DT_DEBUG and the list, as far as `memory` allows. */
void link_map_read(const struct core *core, const struct memory *memory, struct arena *arena,
                   struct link_map *out);
/* Likewise from the program's dynamic section. The vector is no help after `ld.so PROGRAM`. */
void link_map_read_from(const struct memory *memory, uint64_t dynamic, struct arena *arena,
                        struct link_map *out);
