/* A worker's job: finding the crashes in one file, which is a core or holds JSON reports. */
#pragma once

#include "cmd/triage/sighting.h"
#include "model/options.h"
#include "process/options.h"

struct examination {
    const char *path;
    bool was_named; /* by the user, rather than found in a folder */
    const struct analysis_options *analysis;
    const struct report_options *report;
    struct arena *arena;
    struct output *sightings;
    FILE *reports; /* gets each report as a line; or NULL */
};

/* A failure is a sighting too, so this cannot fail. */
void examine_file(const struct examination *job);

/* Whether the file starts as a JSON object does. */
bool examine_is_json(int fd);
/* Whether it is JSON Lines with a damaged start: a report begins a later line, or follows zeros. */
bool examine_has_later_report(int fd, struct arena *arena);
/* Reads the reports of `fd`, which may be compressed, one after another as in JSON Lines. `time`
 * stands in for a report that has none. */
void examine_reports(const struct examination *job, int fd, int64_t time);
