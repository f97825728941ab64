/* Writing one crash's report, in any format. */
#pragma once

#include "analysis/diagnosis.h"
#include "base/output.h"
#include "report/options.h"

enum { REPORT_SCHEMA_VERSION = 1 };

/* What the core_pattern handler knew at the time of the crash. Any string may be NULL. */
struct crash_context {
    const char *id;
    int64_t time; /* seconds since the epoch */
    const char *host;
    uint32_t uid;
    const char *command_line;
    const char *cgroup, *unit, *container_id;
};

struct report {
    struct postmortem *postmortem;
    const struct diagnosis *diagnosis;
    const struct report_options *options;
    const struct crash_context *context; /* or NULL */
};

/* JSON formats are written as one line. False if the report could not be written whole. */
bool report_write(const struct report *report, FILE *stream, struct error *error);
