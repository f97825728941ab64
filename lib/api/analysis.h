/* What stands behind the public header's `corewalk`. */
#pragma once

#include "corewalk.h"
#include "report/report.h"

struct corewalk {
    struct arena arena;
    struct module_options files;
    struct report_options report;
    struct error error;
    int fd;
    struct postmortem *postmortem; /* NULL until a core is open */
    struct diagnosis diagnosis;
    struct corewalk_thread *threads; /* made on first use */
};
