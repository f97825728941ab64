/* Finding a sanitizer's runtime, and reading its data. Its cores are sparse and gigabytes long, so
 * only a module's own data is ever searched. */
#pragma once

#include "process/postmortem.h"

/* The module that holds the runtime called `name`, "asan" or "hwasan": a library, or the executable
 * that it was linked into. NULL if the process had none. */
struct module *sanitizer_runtime(struct postmortem *postmortem, const char *name);

enum { DATA_WINDOW_WORDS = 8 };

/* Calls `visit` with every run of DATA_WINDOW_WORDS words in the module's writable data whose first
 * is not zero, until it returns true. With `initialised`, the bss is left out. */
bool sanitizer_search_data(struct postmortem *postmortem, const struct module *module,
                           bool initialised, bool (*visit)(void *context, const uint64_t *words),
                           void *context);
