/* The source lines around a frame's own. */
#pragma once

#include "model/frames.h"

struct excerpt {
    uint32_t first_line;
    ARRAY(const char *) lines; /* with tabs expanded, and cut if they are long */
    bool newer_than_program;
};

/* False if the options ask for no source, or its file or that line is not there. */
bool excerpt_read(const struct report *report, const struct source_frame *frame,
                  uint32_t lines_around, struct arena *scratch, struct excerpt *out);
