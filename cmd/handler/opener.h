/* A small process that opens files in the crashed process's root, as that process's user.
 *
 * The crasher chooses its paths and links, so root must not follow them, and the worker may open
 * nothing of the kind. The opener has only what the user had anyway, and hands out nothing but
 * their perf map and ELF files that are no cores. It parses no more of them than their type. */
#pragma once

#include "cmd/handler/account.h"

#include <sys/types.h>

struct opener {
    pid_t pid;  /* 0 if there is none */
    int socket; /* or -1 */
};

struct opener_job {
    int root;
    struct account user;
    int32_t inner_pid; /* as the process knew itself */
    int64_t started;   /* a perf map from before this time is an earlier process's */
};

/* Also gives a copy of the process's /tmp/perf-PID.map in memory, or -1. */
int opener_start(struct opener *opener, const struct opener_job *job);
void opener_stop(struct opener *opener);

/* A descriptor for reading, or -1 with errno. A socket that gives no answer in time is closed. */
int opener_ask(int *socket, const char *path);
