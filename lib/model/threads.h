/* Which threads are alike, and which tell the most. */
#pragma once

#include "model/report.h"

/* Threads that stand at the same place with the same callers, behind the same lock if any. */
struct thread_group {
    const struct stack *stack; /* of its first thread */
    struct thread_wait wait;   /* only its kind, unless all of them wait for one object */
    ARRAY(int32_t) tids;
};

struct thread_group_list {
    struct thread_group **items;
    size_t count;
};

/* In the order of each group's first thread. The crashed thread and the lead one are in none, and
 * neither are those that only serve goroutines. */
struct thread_group_list thread_groups_find(const struct report *report, struct arena *arena);

/* A flag for each of the report's stacks, set for at most `room`: the crashed and lead threads,
 * those in a deadlock, one for each different stack, and then the rest. NULL when out of memory. */
const bool *threads_choose(const struct report *report, size_t room, struct arena *arena);

/* Threads that wait for the same object, or that wait for nothing in the same function of the
 * program's. Those behind a held lock come first, and otherwise the largest group. */
struct thread_group_list thread_groups_by_wait(const struct report *report, struct arena *arena);
