/* Which threads are alike, and which tell the most. */
#pragma once

#include "model/report.h"

/* Threads that stand at the same place with the same callers. */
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

/* A flag for each of the report's stacks, set for at most `room`: the crashed thread, those in a
 * deadlock, one for each different stack, and then the rest. NULL when out of memory. */
const bool *threads_choose(const struct report *report, size_t room, struct arena *arena);
