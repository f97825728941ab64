/* What must be settled before a core is opened, because it changes what is found. */
#pragma once

#include "unwind/stack.h"

struct analysis_options {
    struct module_options files;
    struct text_list ignored_frames; /* globs for functions that are never blamed */
    struct text_list source_map;     /* "FROM=TO" */
    const char *perf_map;            /* a path, or NULL */
    int perf_map_file;               /* the same, already open; or 0 */
    bool redact;                     /* leave out the contents of strings and buffers */
    struct unwind_trace unwind_trace;
};
