/* Options by name, as the library's users and the command line both give them. */
#pragma once

#include "model/options.h"
#include "process/options.h"

struct option_targets {
    struct analysis_options *analysis;
    struct report_options *report;
    struct arena *arena; /* for copies of the values */
};

/* `value` is NULL for a flag. */
bool settings_apply(const struct option_targets *settings, const char *name, const char *value,
                    struct error *error);
/* Whether the option bears on the analysis, and so cannot change once a core is open. */
bool settings_concern_analysis(const char *name);
