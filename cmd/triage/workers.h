/* Examining files in parallel, in processes that take one file after another. A file that crashes
 * or hangs its worker costs nothing but itself. */
#pragma once

#include "cmd/triage/examine.h"

struct finding {
    const struct triage_input *input;
    struct sighting sighting;
    const char *report; /* as a line of JSON, if reports are wanted and this crash counts */
    size_t report_size;
};

struct workers {
    unsigned count;
    unsigned timeout;       /* seconds in which a file must yield something */
    struct examination job; /* without its input, arena and `found` */
    bool wants_reports;
    /* False ends the work. */
    bool (*take)(void *context, const struct finding *finding, struct error *error);
    void *context;
};

bool workers_run(const struct workers *workers, const triage_inputs *inputs, struct arena *arena,
                 struct error *error);
