/* Python's objects as the values of a report. */
#pragma once

#include "runtime/python/locals.h"
#include "value/value.h"

/* Start it with the first two. */
struct python_values {
    struct cpython *python;
    uint32_t *label_count; /* shared with whatever else makes labels for the same writer */
    struct map labels;
};

/* Reads a variable into a tree in `scratch`. False only when out of memory. */
bool python_value_read(struct python_values *values, const struct python_local *local,
                       const struct value_limits *limits, struct arena *scratch, struct value *out);
/* False if the object cannot be read. */
bool python_value_identify(struct python_values *values, const struct python_local *local,
                           struct value_identity *out);
