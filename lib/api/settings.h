/* Options by name, as the library's users and the command line both give them. */
#pragma once

#include "model/options.h"

struct option_targets {
    struct module_options *files;
    struct report_options *report;
    struct arena *arena; /* for copies of the values */
};

/* `value` is NULL for a flag. */
bool settings_apply(const struct option_targets *settings, const char *name, const char *value,
                    struct error *error);
/* Whether the option says where files are, which cannot change once a core is open. */
bool settings_concern_files(const char *name);
