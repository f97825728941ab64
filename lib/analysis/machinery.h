/* What the runtime's frames are doing, judging by their names. */
#pragma once

#include "analysis/postmortem.h"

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
};

/* No abort path is deeper than this. */
enum { MACHINERY_DEPTH = 48 };

/* The kinds in all the levels of one frame. */
unsigned machinery_in_frame(const struct frame *frame);
/* The kinds from frame `first` out to the program's own code or a signal frame. */
unsigned machinery_from(const struct stack *stack, size_t first);
/* The kind of the function through which the program entered the runtime's frames from `first` on.
 * It may have left by a tail call, to a function that has no symbol. */
unsigned machinery_entered(struct postmortem *postmortem, const struct stack *stack, size_t first);
/* The innermost frame from `first` on that has one of `kinds`, whoever's frames lie between. */
bool machinery_find(const struct stack *stack, size_t first, unsigned kinds, size_t *frame);
