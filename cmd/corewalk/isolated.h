/* Running a command's analysis in isolation, with its output held back for as long as is cheap. */
#pragma once

#include "cmd/corewalk/operands.h"

#include <stdio.h>

struct isolated_job {
    const struct invocation *invocation;
    struct core_operand core; /* without a core only `files` is set, and `name` is the ELF file */
    FILE *out;                /* stands for standard output */
};

typedef bool isolated_work(const struct isolated_job *job, struct error *error);

/* The core is unpacked first, so that a pipe can be read more than once. */
enum exit_status isolated_run_on_core(const struct invocation *invocation, const char *path,
                                      isolated_work *work);
enum exit_status isolated_run_on_file(const struct invocation *invocation, const char *path,
                                      isolated_work *work);
