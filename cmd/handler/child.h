/* Running a program without a shell, for a limited time. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct child {
    const char *name; /* as messages call it */
    const char *const *arguments, *const *environment;
    int input;
    uint64_t seconds;
    /* Runs in the new process, before the program does. May be NULL. */
    bool (*prepare)(const void *context, struct error *error);
    const void *context;
    char output[512]; /* filled in: the start of what it wrote, as one line */
};

/* True if it exited with 0. Whatever remains of its process group is killed. */
bool child_run(struct child *child, struct error *error);
