/* A worker's job: finding the crashes in one file, which is a core or holds JSON reports. */
#pragma once

#include "cmd/triage/inputs.h"
#include "cmd/triage/sighting.h"
#include "model/options.h"
#include "process/options.h"

struct examination {
    const struct triage_input *input;
    const struct analysis_options *analysis;
    const struct report_options *report; /* for the JSON that is made of a core */
    int64_t since;
    struct arena *arena;
    /* Gets each crash with its report, and each problem with none. */
    void (*found)(void *context, const struct sighting *sighting, struct json_view report);
    void *context;
};

/* A failure is a sighting too, so this cannot fail. */
void examine_file(const struct examination *job);
/* The same for a descriptor, which is read from where it stands. */
void examine_descriptor(const struct examination *job, int fd);
