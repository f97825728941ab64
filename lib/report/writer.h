/* What a format's writer is given. Private to this layer. */
#pragma once

#include "base/output.h"
#include "model/frames.h"

struct writer {
    const struct report *report;
    const struct diagnosis *diagnosis;    /* the report's */
    const struct report_options *options; /* likewise */
    struct output *out;
    struct arena *arena;   /* lasts for the report */
    struct arena *scratch; /* reset between frames */
};

#define DECLARE_WRITER(constant, name) void name##_report_write(const struct writer *writer);
REPORT_FORMATS(DECLARE_WRITER)
