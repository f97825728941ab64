/* What a format's writer is given. Private to this layer. */
#pragma once

#include "base/map.h"
#include "base/output.h"
#include "model/frames.h"

struct writer {
    const struct report *report;
    const struct diagnosis *diagnosis;    /* the report's */
    const struct report_options *options; /* likewise */
    struct output *out;
    struct arena *arena;   /* lasts for the report */
    struct arena *scratch; /* reset between frames */
    struct map *made;      /* what the format has made once, to use again; lasts for the report */
};

#define DECLARE_WRITER(constant, name) void name##_report_write(const struct writer *writer);
REPORT_FORMATS(DECLARE_WRITER)
