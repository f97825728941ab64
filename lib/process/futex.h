/* A thread's wait in the futex system call, which every lock of a C library is built on. */
#pragma once

#include "process/diagnosis.h"

enum { FUTEX_TID = 0x3fffffff, LOCK_INTS = 5 };
#define FUTEX_WAITERS UINT32_C(0x80000000)

struct futex_wait {
    uint64_t address;
    uint32_t expected; /* the value that keeps the thread asleep */
    bool inherits_priority, has_timeout;
};

/* False unless `call`, which may be NULL, waits on a futex that could be a held lock. */
bool futex_wait_for_lock(const struct system_call *call, struct futex_wait *out);
/* The first ints of a lock. */
bool futex_read_ints(const struct postmortem *postmortem, uint64_t address,
                     uint32_t out[LOCK_INTS]);
/* Whether a thread id that was read from a lock can be believed. The holder may have exited, or be
 * in another process: the waiter's frames must then show that this really is a mutex. */
bool futex_holder_is_credible(const struct postmortem *postmortem, const struct stack *waiter,
                              int32_t holder);
