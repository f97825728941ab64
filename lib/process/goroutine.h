/* A goroutine of a Go program. */
#pragma once

#include "unwind/stack.h"

struct goroutine {
    uint64_t id;
    const char *state;       /* "waiting", as Go's traceback has it */
    const char *wait_reason; /* "chan receive"; or NULL */
    int32_t tid;             /* of the thread that is running it; or 0 */
    bool is_system;          /* the runtime started it for its own work */
    bool is_on_thread_stack; /* that thread's frames lead to it */
    /* The crashed goroutine's is the crashed thread's very own. Any other's `thread` may be NULL.
     */
    const struct stack *stack;
    const struct place *created_at; /* its go statement; or NULL */
    uint64_t parent_id;             /* of the goroutine that ran that statement; 0 if unknown */
};
