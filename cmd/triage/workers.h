/* Examining files in parallel, each in a process of its own. A file that crashes or hangs its
 * worker costs nothing but itself, and the memory of each analysis goes with its process. */
#pragma once

#include "base/progress.h"
#include "cmd/triage/examine.h"
#include "cmd/triage/inputs.h"

struct workers {
    unsigned count;
    unsigned timeout; /* seconds for one file */
    const struct analysis_options *analysis;
    const struct report_options *report;
    int reports; /* gets each report as a whole line; or -1 */
    void (*take)(void *context, const struct sighting *sighting);
    void *context;
};

bool workers_run(const struct workers *workers, const triage_inputs *inputs, struct arena *arena,
                 struct error *error);
