/* What the worker may still do once it reads a core: compute, and read the debug folders.
 *
 * - Its user is `corewalk` or `nobody`, never the crashed process's, with no groups and no new
 *   privileges. It is not dumpable, so that user's other processes cannot trace it or reach its
 *   descriptors.
 * - Its descriptors are the core and the mapped files, read-only, files in memory for its output,
 *   and the opener's socket for debug files. Nothing in the store is writable.
 * - seccomp allows a list of calls for memory and reading: no new sockets or processes, signals to
 *   others, or opening for writing.
 * - Landlock, where the kernel has it, allows no path but the debug folders.
 * - Address space, processor and wall time are limited, and any file in memory to 256 MiB.
 *
 * The analysis runs in a child, so that it can be repeated. Its parent has every layer but
 * seccomp, and reads no core: only the child's error, and which module it was reading. Workers
 * share no cache, so one that is taken over can lie only in its own report.
 */
#pragma once

#include "cmd/handler/account.h"

#include <stddef.h>

struct sandbox {
    struct account account;
    uint64_t memory_limit, seconds;
    const char *const *readable; /* folders, besides /usr/lib/debug */
    size_t readable_count;
    bool has_landlock; /* filled in */
};

/* There is no way back. After a failure the process must not go on. */
bool sandbox_enter(struct sandbox *sandbox, struct error *error);

/* Its two halves: the limits, the account and the paths; and then the system calls. */
bool sandbox_prepare(struct sandbox *sandbox, struct error *error);
bool sandbox_seal(struct error *error);
