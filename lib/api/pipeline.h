/* The one way from a core to its report. The program, triage, the handler's worker and the public
 * interface all go through it. */
#pragma once

#include "core/input.h"
#include "model/report.h"

#include <stdio.h>

struct thread_name {
    int32_t tid;
    char name[16];
};

struct crash_request {
    struct input core; /* its descriptor stays the caller's, and must stay open */
    struct analysis_options options;
    const struct crash_context *context;    /* or NULL */
    const struct thread_name *thread_names; /* for those that no runtime names */
    size_t thread_name_count;
    uint64_t withheld_start, withheld_end; /* memory that no report may show */
    struct warning known_trouble;          /* if it has a code, the report starts with it */
};

struct crash {
    struct postmortem *postmortem; /* NULL unless the crash is open */
    struct diagnosis diagnosis;
    struct crash_context context;  /* what the core's file tells, if no handler does */
    struct report_options options; /* may be changed between reports */
    struct report report;
};

/* Walks every thread and finds the cause. What the request points to must outlive the crash, which
 * must not move. */
bool crash_open(struct crash *crash, const struct crash_request *request,
                const struct report_options *options, struct error *error);
void crash_close(struct crash *crash);

/* False if what has been read so far cannot be trusted: memory ran out, the core could not be
 * read, or a file changed under the analysis. */
bool crash_check(const struct crash *crash, struct error *error);
/* Writes a report, and checks. */
bool crash_write(const struct crash *crash, FILE *stream, struct error *error);
/* Walks the whole heap, and writes what fills it: in JSON if that is the format, and else in text.
 */
bool crash_write_census(const struct crash *crash, FILE *stream, struct error *error);
