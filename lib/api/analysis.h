/* What stands behind the public header's `corewalk`. */
#pragma once

#include "core/input.h"
#include "corewalk.h"
#include "report/report.h"

struct corewalk {
    struct arena arena;
    struct module_options files;
    struct report_options report;
    struct progress progress; /* the caller's */
    struct error error;
    int fd;                        /* to close; or -1 */
    struct postmortem *postmortem; /* NULL until a core is open */
    struct diagnosis diagnosis;
    struct corewalk_thread *threads; /* made on first use */
};

/* corewalk_open for a core that is unpacked already, as the program's is, so that it can repeat an
 * analysis that crashed. The descriptor stays the caller's. */
bool analysis_open_input(corewalk *analysis, const struct input *input);
