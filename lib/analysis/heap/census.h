/* What fills the heap, by type and by size, and what nothing points to. */
#pragma once

#include "process/heap.h"

struct heap_total {
    uint64_t count, bytes; /* usable ones */
};

struct census_row {
    const char *type; /* in a row of types */
    uint64_t size;    /* in a row of sizes */
    struct heap_total all, leaked;
    uint64_t example; /* a block's address; a leaked one's if there is any */
};

typedef ARRAY(struct census_row) census_rows;

struct census {
    const char *allocator;        /* whose heap this is; NULL if none can be read */
    const char *unread_allocator; /* another that the process has; or NULL */
    struct heap_survey survey;
    struct heap_total allocated, free;
    struct heap_total mapped, cached; /* parts of those two */
    bool knows_leaks;                 /* only if no memory that could point anywhere is missing */
    struct heap_total leaked, untyped;
    census_rows types, sizes; /* the most bytes first */
};

/* The result lives in the postmortem's arena, which also tells of a want of memory. */
void census_take(struct postmortem *postmortem, struct census *out);
