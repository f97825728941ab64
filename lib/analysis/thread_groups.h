/* Threads that stand at the same place with the same callers. */
#pragma once

#include "unwind/stack.h"

struct thread_group {
    const struct stack *stack; /* of its first thread */
    ARRAY(int32_t) tids;
};

struct thread_group_list {
    struct thread_group **items;
    size_t count;
};

/* In the order of each group's first thread. */
struct thread_group_list thread_groups_find(const struct stack *stacks, size_t count,
                                            struct arena *arena);
