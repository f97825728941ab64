/* Which goroutines are alike. */
#pragma once

#include "model/frames.h"

/* Goroutines in the same state, at the same place with the same callers and the same creator. */
struct goroutine_group {
    const struct goroutine *first;
    ARRAY(uint64_t) ids;
};

struct goroutine_group_list {
    struct goroutine_group **items;
    size_t count;
};

/* In the order of each group's first id, but the runtime's own last. Those of the crashed thread
 * and the lead one are in none. With `merges` false, each of the others is a group by itself. */
struct goroutine_group_list goroutine_groups_find(const struct report *report, bool merges,
                                                  struct arena *arena);

/* The goroutine that a thread is running; or NULL. */
const struct goroutine *goroutine_on_thread(const struct report *report, const struct stack *stack);
/* Whether a thread has nothing to show that the goroutines do not: it runs one of them, or only the
 * scheduler. */
bool thread_only_serves_goroutines(const struct report *report, const struct stack *stack);

/* "chan receive", or the state of one that does not wait. */
static inline const char *goroutine_status(const struct goroutine *goroutine)
{
    return goroutine->wait_reason ? goroutine->wait_reason : goroutine->state;
}
