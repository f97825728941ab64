/* What the collector and the worker tell each other. They are built together, so these structures
 * are no stored format. */
#pragma once

#include "api/pipeline.h"
#include "cmd/handler/account.h"

enum { JOB_FORMATS = FORMAT_SENTRY + 1 };

/* A file that the crashed process had mapped as code. */
struct job_file {
    uint64_t address;
    uint64_t path_hash; /* of the path in the core; 0 if the core names none */
    int fd;
};

/* The worker's standard input, followed by the files in address order and the threads' names. Its
 * arguments are the debug folders, and then the frames to ignore. */
struct job {
    char version[32];
    struct account account;
    uint64_t memory_limit, seconds;
    enum report_locals locals;
    bool redact;
    int64_t time;
    uint64_t environment_start, environment_end;
    int core, record;         /* to read */
    int perf_map, opener;     /* or -1 */
    int reports[JOB_FORMATS]; /* to write; -1 for a format that is not wanted */
    int verdict;
    size_t file_count, thread_name_count, folder_count;
};

/* The worker's answer, which the collector trusts no further than any text from a core. */
struct job_verdict {
    char cause[32], signature[32], summary[1024];
};
