/* Who waits for which pthread mutex, who holds it, and the cycles that makes. */
#include "analysis/steps.h"
#include "process/location/regions.h"
#include "process/runtime.h"

#include <inttypes.h>
#include <string.h>

enum { NAMED_LOCK_LIMIT = 64 };

struct waiter {
    struct lock_wait wait; /* its lock is 0 if the thread waits for none */
    size_t visit;          /* which walk along the holders reached it; 0 for none */
};

struct finder {
    struct postmortem *postmortem;
    struct waiter *waiters; /* one for each thread */
    struct map names;
    size_t named_count;
};

static struct lock_wait find_wait(struct postmortem *postmortem, const struct stack *stack)
{
    struct system_call call;
    bool in_call = postmortem->arch->system_call(&stack->thread->notes, postmortem->memory, &call);
    FOR_EACH_RUNTIME_WITH (find_wait, postmortem) {
        struct lock_wait wait = {0};
        if (runtime->find_wait(postmortem, stack, in_call ? &call : NULL, &wait)) {
            wait.tid = stack->thread->tid;
            return wait;
        }
    }
    return (struct lock_wait){0};
}

/* The path to a lock's address ends inside the lock, as in ".mu._M_mutex.__data.__lock". */
static int path_length_to_mutex(const char *path)
{
    static const char *const insides[] = {"._M_mutex", ".__m_",    ".__data",
                                          ".__size",   ".__align", ".__u"};
    size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(insides); i++) {
        const char *inside = strstr(path, insides[i]);
        if (inside)
            length = MIN(length, (size_t)(inside - path));
    }
    return (int)length;
}

static const char *look_up_name(struct postmortem *postmortem, uint64_t lock)
{
    struct location at = {0};
    lock &= postmortem->arch->address_mask;
    /* A global needs no search of the stacks. */
    if (!location_in_module(postmortem, lock, &at) || !at.object)
        location_explain(postmortem, lock, &at);
    if (!at.object || !at.has_size || (uint64_t)at.offset >= at.size)
        return NULL;
    if (at.member && *at.member)
        return arena_printf(&postmortem->arena, "%s%.*s", at.object,
                            path_length_to_mutex(at.member), at.member);
    return at.offset ? arena_printf(&postmortem->arena, "%s+%" PRId64, at.object, at.offset)
                     : at.object;
}

/* Naming may search every stack, so only so many locks outside cycles get a name. */
static void name_lock(struct finder *finder, struct lock_wait *wait, bool in_cycle)
{
    struct lock_wait *named = map_get(&finder->names, wait->lock);
    if (named) {
        wait->lock_name = named->lock_name;
    } else if (in_cycle || finder->named_count++ < NAMED_LOCK_LIMIT) {
        wait->lock_name = look_up_name(finder->postmortem, wait->lock);
        map_put(&finder->names, &finder->postmortem->arena, wait->lock, wait);
    }
}

static struct waiter *holder_of(const struct finder *finder, const struct waiter *waiter)
{
    const struct stack *holder =
        waiter->wait.lock ? postmortem_stack_of(finder->postmortem, waiter->wait.held_by) : NULL;
    return holder ? &finder->waiters[holder - finder->postmortem->stacks] : NULL;
}

static struct lock_wait_list list_cycle(struct finder *finder, struct waiter *start)
{
    ARRAY(struct lock_wait) cycle = {0};
    struct waiter *at = start;
    do {
        name_lock(finder, &at->wait, true);
        (void)ARRAY_PUSH(&finder->postmortem->arena, &cycle, at->wait);
        at = holder_of(finder, at);
    } while (at && at != start);
    return (struct lock_wait_list){cycle.items, cycle.count};
}

/* A thread waits for one holder at most, so a walk that meets its own trail has found a cycle. */
static void find_cycles(struct finder *finder, struct diagnosis *out)
{
    ARRAY(struct lock_wait_list) cycles = {0};
    for (size_t visit = 1; visit <= finder->postmortem->stack_count; visit++) {
        struct waiter *at = &finder->waiters[visit - 1];
        for (; at && !at->visit; at = holder_of(finder, at))
            at->visit = visit;
        if (at && at->visit == visit)
            (void)ARRAY_PUSH(&finder->postmortem->arena, &cycles, list_cycle(finder, at));
    }
    out->deadlocks = cycles.items;
    out->deadlock_count = cycles.count;
}

void deadlocks_find(struct postmortem *postmortem, struct diagnosis *out)
{
    struct arena *arena = &postmortem->arena;
    size_t count = postmortem->stack_count;
    struct finder finder = {postmortem,
                            .waiters = arena_alloc(arena, count, sizeof(struct waiter))};
    if (!finder.waiters)
        return;
    for (size_t i = 0; i < count; i++)
        finder.waiters[i].wait = find_wait(postmortem, &postmortem->stacks[i]);
    find_cycles(&finder, out);

    ARRAY(struct lock_wait) waits = {0};
    for (size_t i = 0; i < count; i++)
        if (finder.waiters[i].wait.lock) {
            name_lock(&finder, &finder.waiters[i].wait, false);
            (void)ARRAY_PUSH(arena, &waits, finder.waiters[i].wait);
        }
    out->lock_waits = (struct lock_wait_list){waits.items, waits.count};
}
