/* A thread's wait in the futex system call, which every lock of a C library is built on. */
#pragma once

#include "process/diagnosis.h"

enum { FUTEX_TID = 0x3fffffff, LOCK_INTS = 5 };
#define FUTEX_WAITERS UINT32_C(0x80000000)

struct futex_wait {
    uint64_t address;
    uint32_t expected; /* the value that keeps the thread asleep */
    bool inherits_priority, has_timeout;
    bool has_bitset; /* glibc's waits have one, except for a mutex without a timeout */
    enum wait_kind
        shown; /* by the functions that the thread is in; WAIT_FUTEX if they tell nothing */
};

/* False unless the thread sleeps on a futex. */
bool futex_wait_of(struct postmortem *postmortem, const struct stack *stack,
                   struct futex_wait *out);
/* The first ints of a lock. */
bool futex_read_ints(const struct postmortem *postmortem, uint64_t address,
                     uint32_t out[LOCK_INTS]);
/* Whether a thread id that was read from a lock can be believed. The holder may have exited, or be
 * in another process: the waiter's frames must then show that this really is a mutex. */
bool futex_holder_is_credible(const struct postmortem *postmortem, const struct futex_wait *futex,
                              int32_t holder);

/* How far the control block of a thread reaches from its thread pointer: glibc's struct pthread. */
enum { THREAD_CONTROL_BLOCK_SIZE = 2304 };
