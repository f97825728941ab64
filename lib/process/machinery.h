/* What a runtime's frames are doing, as its table of names says. */
#pragma once

#include "process/postmortem.h"

enum machinery {
    MACHINERY_RAISE = 1 << 0,
    MACHINERY_ABORT = 1 << 1,
    MACHINERY_ASSERT = 1 << 2,
    MACHINERY_STACK_PROTECTOR = 1 << 3,
    MACHINERY_FORTIFY = 1 << 4,
    MACHINERY_ALLOCATOR = 1 << 5,
    MACHINERY_TERMINATE = 1 << 6,
    MACHINERY_THROW = 1 << 7,
    MACHINERY_PURE_CALL = 1 << 8,
    MACHINERY_PANIC = 1 << 9,
    MACHINERY_MUTEX = 1 << 10,
    MACHINERY_THREAD_DESTRUCTOR = 1 << 11,
    MACHINERY_RWLOCK = 1 << 12,
    MACHINERY_CONDITION = 1 << 13,
    MACHINERY_SEMAPHORE = 1 << 14,
    MACHINERY_JOIN = 1 << 15,
    MACHINERY_OUT_OF_MEMORY = 1 << 16,
    MACHINERY_DIVISION = 1 << 17,    /* in software, which raises SIGFPE for a divisor of zero */
    MACHINERY_UNREAD_CODE = 1 << 24, /* an interpreter whose script frames are not shown */
};

/* No abort path is deeper than this. */
enum { MACHINERY_DEPTH = 48 };

/* The kinds in all the levels of one frame. */
unsigned machinery_in_frame(const struct postmortem *postmortem, const struct frame *frame);
/* The kinds in frame `first` and its callers, up to the program's own code or a signal frame. */
unsigned machinery_from(const struct postmortem *postmortem, const struct stack *stack,
                        size_t first);
/* The kind of the function through which the program entered the runtime's frames from `first` on.
 * That function is on no frame if it left by a tail call, so this reads the call instruction. */
unsigned machinery_entered(struct postmortem *postmortem, const struct stack *stack, size_t first);
/* The innermost frame from `first` on that has one of `kinds`, whoever's frames lie between. */
bool machinery_find(const struct postmortem *postmortem, const struct stack *stack, size_t first,
                    unsigned kinds, size_t *frame);
