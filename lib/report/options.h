/* What a report shows, whatever its format. */
#pragma once

#include "value/value.h"

enum report_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_SENTRY };
#define REPORT_FORMAT_NAMES                                                                        \
    {                                                                                              \
        [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_SENTRY] = "sentry"                 \
    }

enum report_locals { LOCALS_NONE, LOCALS_CRASHED, LOCALS_ALL };
#define REPORT_LOCALS_NAMES                                                                        \
    {                                                                                              \
        [LOCALS_NONE] = "none", [LOCALS_CRASHED] = "crashed", [LOCALS_ALL] = "all"                 \
    }

struct report_options {
    enum report_format format;
    enum report_locals locals;
    bool fold;
    bool color;
    bool source;    /* show the source lines around the crash, in text */
    bool registers; /* show the crashed thread's registers, in text */
    struct value_limits limits;
};

#define REPORT_DEFAULT_OPTIONS                                                                     \
    ((struct report_options){                                                                      \
        .locals = LOCALS_CRASHED, .fold = true, .source = true, .limits = VALUE_DEFAULT_LIMITS})
