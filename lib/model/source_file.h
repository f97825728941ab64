/* Finding the source file of a place on this machine. */
#pragma once

#include "process/postmortem.h"

struct source_file {
    const char *text; /* in the arena, and not terminated */
    size_t size;
    bool newer_than_program;
};

bool source_file_read(const struct postmortem *postmortem, const struct place *place,
                      const struct place_level *level, struct arena *arena,
                      struct source_file *out);
