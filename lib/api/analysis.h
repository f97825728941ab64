/* What stands behind the public header's `corewalk`. */
#pragma once

#include "api/pipeline.h"
#include "corewalk.h"

struct corewalk {
    struct arena arena;
    struct analysis_options options;
    struct progress progress; /* the caller's */
    struct error error;
    int fd;             /* to close; or -1 */
    struct crash crash; /* holds the report's options also before it is open */
    struct corewalk_thread *threads, *goroutines; /* made on first use */
};
