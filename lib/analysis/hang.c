/* Whether a process was stopped because it hung, and which lock is to blame. */
#include "analysis/steps.h"

/* For each thread, the last wait for a lock on the way from it to a thread that waits for none. */
static const struct thread_wait **find_roots(struct postmortem *postmortem,
                                             const struct thread_wait *waits)
{
    struct arena *arena = &postmortem->arena;
    const struct thread_wait **roots =
        arena_alloc(arena, postmortem->stack_count, sizeof(const struct thread_wait *));
    for (size_t i = 0; roots && i < postmortem->stack_count; i++) {
        const struct thread_wait *root = NULL, *at;
        for (at = &waits[i]; at && wait_is_for_held_lock(at) && !roots[at - waits];
             at = wait_of_holder(postmortem, waits, at))
            root = at;
        root = at && roots[at - waits] ? roots[at - waits] : root;
        for (at = &waits[i]; at && wait_is_for_held_lock(at) && !roots[at - waits];
             at = wait_of_holder(postmortem, waits, at))
            roots[at - waits] = root;
    }
    return roots;
}

/* There must be no cycle. */
static struct wait_list find_longest_queue(struct postmortem *postmortem,
                                           const struct thread_wait *waits)
{
    struct arena *arena = &postmortem->arena;
    const struct thread_wait **roots = find_roots(postmortem, waits);
    typedef ARRAY(const struct thread_wait *) queue;
    struct map queues = {0};
    queue *longest = NULL;
    for (int is_direct = 1; roots && is_direct >= 0; is_direct--)
        for (size_t i = 0; i < postmortem->stack_count; i++) {
            if (!roots[i] || (roots[i] == &waits[i]) != is_direct)
                continue;
            queue *own = map_get(&queues, roots[i]->address);
            if (!own && (!(own = ARENA_NEW(arena, queue)) ||
                         !map_put(&queues, arena, roots[i]->address, own)))
                return (struct wait_list){0};
            if (ARRAY_PUSH(arena, own, &waits[i]) && (!longest || own->count > longest->count))
                longest = own;
        }
    return longest ? (struct wait_list){longest->items, longest->count} : (struct wait_list){0};
}

/* A timer's handler that aborts is a watchdog, and so is a function that says it is. */
static bool was_aborted_by_watchdog(const struct inquest *self)
{
    enum { OWN_FRAMES = 3 };
    if (self->out->cause != CAUSE_ABORT || self->out->message || self->out->has_original)
        return false;
    struct stack_position at = {self->strike.frame, 0};
    for (int i = 0; i < OWN_FRAMES && stack_find_own(self->postmortem, self->stack, at.frame, &at);
         i++, at.frame++) {
        const struct place *place = self->stack->frames[at.frame].at.place;
        const char *function = place->levels[place->level_count - 1].function;
        if (function && strcasestr(function, "watchdog") && self->postmortem->stack_count > 1)
            return true;
    }
    return self->handled_signal == SIGNAL_ALRM || self->handled_signal == SIGNAL_VTALRM ||
           self->handled_signal == SIGNAL_XCPU;
}

const struct hang *hang_find(const struct inquest *self)
{
    struct postmortem *postmortem = self->postmortem;
    const struct diagnosis *diagnosis = self->out;
    bool was_stopped = diagnosis->cause == CAUSE_SNAPSHOT || diagnosis->cause == CAUSE_KILLED ||
                       was_aborted_by_watchdog(self);
    struct hang *hang = ARENA_NEW(&postmortem->arena, struct hang);
    if (!hang || !diagnosis->waits || (!was_stopped && diagnosis->cause != CAUSE_ABORT))
        return NULL;
    if (diagnosis->deadlock_count) {
        hang->cycle = diagnosis->deadlocks;
        return hang;
    }
    hang->waiters = find_longest_queue(postmortem, diagnosis->waits);
    if (hang->waiters.count)
        hang->holder = postmortem_stack_of(postmortem, hang->waiters.items[0]->held_by);
    if (was_stopped)
        return hang;
    /* Any other abort may be a watchdog's too. But locks are also contended while a program aborts
     * over something else, and even a holder that sleeps may be about to let go. */
    return hang->waiters.count && !hang->holder && !diagnosis->message ? hang : NULL;
}
