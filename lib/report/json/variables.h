/* Variables and their values in JSON, which are nearly all of a large report. */
#pragma once

#include "report/json/fragment.h"

struct json_variable {
    struct json_fragment invariant; /* empty if its value depends on the frame */
    uint8_t misses; /* frames in a row in which its value was not among the recent ones */
};

/* Start it with the writer, and zeros for the rest. */
struct json_variables {
    const struct writer *writer;
    ARRAY(struct json_fragment) labels; /* by label id */
    ARRAY(struct json_variable) known;  /* by variable id */
    size_t invariants_size;
    struct {
        struct map by_target; /* a fragment for each value_identity's target */
        struct arena arena;
        size_t size;
        struct output draft;
    } recent;
};

/* A frame's "variables". */
void json_variables_write(struct json_variables *self, const struct source_frame *frame);
void json_variables_end(struct json_variables *self);

/* One value that is no frame's, in the form of a variable. `key` may be NULL. */
void json_value_write(struct json_stream *json, const char *key, const struct value *value);
