/* A frame in JSON. Whatever depends only on its place is serialised once. */
#pragma once

#include "report/json/variables.h"

/* A frame from its pc to its column. A place nearly always comes with the same pc. */
struct json_level {
    struct json_fragment whole;
    uint64_t pc;
    size_t address_size; /* of the part that depends on the pc */
};

/* Start it with the writer in both places, and zeros for the rest. */
struct json_frames {
    const struct writer *writer;
    struct json_variables variables;
    ARRAY(struct json_level *) places;    /* by place id, then by level */
    struct json_fragment natures[8 << 6]; /* by kind, role and trust */
};

void json_frame_write(struct json_frames *frames, struct json_stream *json,
                      const struct source_frame *frame, bool with_variables);
