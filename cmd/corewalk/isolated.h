/* Running a command's analysis in isolation, with its output held back for as long as is cheap. */
#pragma once

#include "api/pipeline.h"
#include "cmd/corewalk/operands.h"

#include <stdio.h>

struct isolated_job {
    const struct invocation *invocation;
    const char *path;            /* of the core or ELF file */
    struct module_options files; /* the invocation's, with this attempt's guard */
    struct crash *crash;         /* the open core; NULL for an ELF file */
    FILE *out;                   /* stands for standard output */
    bool *fell_short; /* for work that has told of a failure itself, but whose output stands */
};

typedef bool isolated_work(const struct isolated_job *job, struct error *error);

/* The core is unpacked first, so that a pipe can be read more than once. It is checked after the
 * work, before any output that was held back is released. */
enum exit_status isolated_run_on_core(const struct invocation *invocation, const char *path,
                                      isolated_work *work);
enum exit_status isolated_run_on_file(const struct invocation *invocation, const char *path,
                                      isolated_work *work);
