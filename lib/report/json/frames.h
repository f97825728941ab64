/* Frames and their variables in JSON, which is nearly all of a large report. Whatever depends only
 * on a place, a variable or a member is serialised once, and those bytes are reused. */
#pragma once

#include "report/json_stream.h"
#include "report/writer.h"

struct json_fragment {
    const char *bytes; /* NULL until it is first needed */
    size_t size;
};

/* A frame from its pc to its column. A place nearly always comes with the same pc. */
struct json_level {
    struct json_fragment whole;
    uint64_t pc;
    size_t address_size; /* of the part that depends on the pc */
};

/* Start it with the writer, and zeros for the rest. */
struct json_frames {
    const struct writer *writer;
    ARRAY(struct json_fragment) labels;     /* by label id */
    ARRAY(struct json_level *) places;      /* by place id, then by level */
    ARRAY(struct json_fragment) invariants; /* by variable id; empty for one that varies */
    size_t invariants_size;
    struct json_fragment natures[8 << 6]; /* by kind, role and trust */
};

/* A thread's "frames", and its "folds" if it has any. */
void json_frames_write(struct json_frames *frames, struct json_stream *json,
                       const struct stack *stack);
/* One value that is no frame's, in the form of a variable. `key` may be NULL. */
void json_value_write(struct json_stream *json, const char *key, const struct value *value);
