/* A long stretch of output, cut into batches so that several processes can share the work. */
#pragma once

#include "base/output.h"

struct batches {
    struct output *out;
    void *context;
    /* Adds about `size` items to `out`, or passes over the same ones. False if none are left. */
    bool (*write)(void *context, size_t size);
    bool (*skip)(void *context, size_t size);
    /* While this number stays the same, a batch changes nothing that a later one depends on. */
    uint64_t (*knowledge)(void *context);
};

/* Writes them all, in order. */
typedef void batch_runner(const struct batches *batches);
