/* What a report shows, whatever its format. */
#pragma once

#include "base/batches.h"
#include "value/value.h"

/* A row for each format. Its writer is NAME_report_write, in lib/report/NAME/. */
#define REPORT_FORMATS(ROW)                                                                        \
    ROW(FORMAT_TEXT, text) ROW(FORMAT_JSON, json) ROW(FORMAT_SENTRY, sentry) ROW(FORMAT_HTML, html)

#define FORMAT_CONSTANT(constant, name) constant,
enum report_format { REPORT_FORMATS(FORMAT_CONSTANT) FORMAT_COUNT };
#define FORMAT_NAME(constant, name) #name,
#define REPORT_FORMAT_NAMES                                                                        \
    {                                                                                              \
        REPORT_FORMATS(FORMAT_NAME)                                                                \
    }

enum report_locals { LOCALS_NONE, LOCALS_CRASHED, LOCALS_ALL };
#define REPORT_LOCALS_NAMES                                                                        \
    {                                                                                              \
        [LOCALS_NONE] = "none", [LOCALS_CRASHED] = "crashed", [LOCALS_ALL] = "all"                 \
    }

enum { BRIEF_FRAMES = 4 };

struct report_options {
    enum report_format format;
    enum report_locals locals;
    bool fold;
    bool color;
    bool source;         /* show the source lines around the crash, in text */
    bool registers;      /* show the crashed thread's registers, in text */
    bool source_in_json; /* which a page is made from */
    /* Only what triage needs: the lead thread, with the arguments of BRIEF_FRAMES from its lead on.
     */
    bool is_brief;
    struct value_limits limits;
    batch_runner *run_batches; /* for the stacks of a long JSON report; or NULL */
};

#define REPORT_DEFAULT_OPTIONS                                                                     \
    ((struct report_options){                                                                      \
        .locals = LOCALS_CRASHED, .fold = true, .source = true, .limits = VALUE_DEFAULT_LIMITS})
