/* Sharing a loop over many bytes with one more thread. No libdw or libelf handle may be used. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* `work` must take tasks until none are left, so that it also finishes them when it runs alone. */
static inline void two_threads_run(void *(*work)(void *), void *context, uint64_t bytes)
{
    enum { WORTH_A_THREAD = 1 << 20 };
    pthread_t helper;
    bool helped = bytes >= WORTH_A_THREAD && pthread_create(&helper, NULL, work, context) == 0;
    work(context);
    if (helped)
        pthread_join(helper, NULL);
}
