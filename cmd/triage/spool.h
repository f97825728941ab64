/* A list of any length in bounded memory: items of one size are added, sorted, then read once.
 * Past a few MiB they lie in a temporary file, and are merged from there. */
#pragma once

#include "base/array.h"

/* Start it with the first three members, and zeros for the rest. */
struct spool {
    struct arena *arena;
    size_t item_size;
    int (*compare)(const void *, const void *); /* first called by spool_sort */

    int failure; /* the errno of the first failure, after which items are dropped */
    bool has_file;
    int fd;
    uint64_t count;
    char *chunk; /* the items after the last whole chunk */
    ARRAY(struct spool_run *) heap;
    bool has_given; /* the item at the top of the heap */
};

void spool_add(struct spool *spool, const void *item);
void spool_sort(struct spool *spool);
/* The next item, which lasts until the next call; NULL after the last. */
const void *spool_next(struct spool *spool);
/* False if anything was lost. */
bool spool_close(struct spool *spool, struct error *error);
