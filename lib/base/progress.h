/* How the library tells its caller that something slow is under way; it never prints by itself. */
#pragma once

#include <stdint.h>

struct progress {
    /* `total` is 0 when unknown. `task` is NULL once the task has ended. May be NULL. */
    void (*report)(void *context, const char *task, uint64_t done, uint64_t total);
    void *context;
};

static inline void progress_report(const struct progress *progress, const char *task, uint64_t done,
                                   uint64_t total)
{
    if (progress->report)
        progress->report(progress->context, task, done, total);
}
