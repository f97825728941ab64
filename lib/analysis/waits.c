/* What each thread waits for, who holds that, and the cycles and queues that it makes. */
#include "analysis/steps.h"
#include "process/futex.h"

/* Naming a lock that is no global searches stacks and variables, so only so many get that. */
enum { SEARCHED_NAME_LIMIT = 64 };

/* pthread_join sleeps on a word in the control block of the thread that it waits for. */
static int32_t find_joined(const struct postmortem *postmortem, const struct futex_wait *futex,
                           uint64_t *handle)
{
    const struct stack *named = postmortem_stack_of(postmortem, (int32_t)futex->expected);
    if (futex->shown != WAIT_JOIN && (futex->shown != WAIT_FUTEX || !named))
        return 0;
    bool block_is_lower = postmortem->arch->tls_layout == TLS_ABOVE_POINTER;
    /* Up to glibc 2.42 that word is the thread's id, which saves the search. */
    for (size_t i = 0; i <= (futex->shown == WAIT_JOIN ? postmortem->stack_count : 0); i++) {
        const struct stack *stack = i ? &postmortem->stacks[i - 1] : named;
        if (stack && arch_thread_pointer(postmortem->arch, &stack->thread->notes, handle) &&
            (block_is_lower ? *handle - futex->address : futex->address - *handle) <
                THREAD_CONTROL_BLOCK_SIZE)
            return stack->thread->tid;
    }
    return 0;
}

static struct thread_wait find_wait(struct postmortem *postmortem, const struct stack *stack)
{
    struct futex_wait futex = {0};
    bool sleeps = futex_wait_of(postmortem, stack, &futex);
    const struct thread_wait known = {.tid = stack->thread->tid,
                                      .has_timeout = sleeps && futex.has_timeout};
    struct thread_wait wait = known;
    FOR_EACH_RUNTIME_WITH (find_wait, postmortem) {
        if (runtime->find_wait(postmortem, stack, sleeps ? &futex : NULL, &wait))
            return wait;
        wait = known;
    }
    if (!sleeps)
        return wait;
    uint64_t handle;
    wait.held_by = find_joined(postmortem, &futex, &handle);
    wait.kind = wait.held_by ? WAIT_JOIN : futex.shown;
    wait.futex = futex.address;
    if (wait.kind == WAIT_JOIN || wait.kind == WAIT_FUTEX)
        wait.address = futex.address;
    else if (wait.kind == WAIT_SEMAPHORE) /* its value is the low half of its first word */
        wait.address = futex.address & -(uint64_t)postmortem->arch->word_size;
    return wait;
}

/* A thread waits for one holder at most, so a walk that meets its own trail has found a cycle. */
static void find_cycles(struct postmortem *postmortem, struct diagnosis *out)
{
    struct arena *arena = &postmortem->arena;
    size_t *visits = arena_alloc(arena, postmortem->stack_count, sizeof *visits);
    ARRAY(struct wait_list) cycles = {0};
    for (size_t visit = 1; visits && visit <= postmortem->stack_count; visit++) {
        const struct thread_wait *at = &out->waits[visit - 1];
        for (; at && !visits[at - out->waits]; at = wait_of_holder(postmortem, out->waits, at))
            visits[at - out->waits] = visit;
        if (!at || visits[at - out->waits] != visit)
            continue;
        ARRAY(const struct thread_wait *) cycle = {0};
        for (const struct thread_wait *start = at; at && ARRAY_PUSH(arena, &cycle, at);)
            if ((at = wait_of_holder(postmortem, out->waits, at)) == start)
                break;
        (void)ARRAY_PUSH(arena, &cycles, (struct wait_list){cycle.items, cycle.count});
    }
    out->deadlocks = cycles.items;
    out->deadlock_count = cycles.count;
}

struct namer {
    struct postmortem *postmortem;
    struct thread_wait *waits;
    struct map named; /* the first wait for each address */
    size_t searches;
};

static void name_wait(struct namer *namer, size_t index, bool must_search)
{
    struct postmortem *postmortem = namer->postmortem;
    struct thread_wait *wait = &namer->waits[index];
    uint64_t key = wait->address ? wait->address : wait->futex;
    if (!key || wait->name || wait->kind == WAIT_JOIN)
        return;
    const struct thread_wait *first = map_get(&namer->named, key);
    if (first) {
        wait->name = first->name;
        wait->address = first->address;
    } else if (module_set_find(postmortem->modules, key) || must_search ||
               namer->searches++ < SEARCHED_NAME_LIMIT) {
        wait_find_name(postmortem, &postmortem->stacks[index], wait);
        map_put(&namer->named, &postmortem->arena, key, wait);
    }
}

void waits_find(struct postmortem *postmortem, struct diagnosis *out)
{
    size_t count = postmortem->stack_count;
    struct namer namer = {.postmortem = postmortem,
                          .waits = arena_alloc(&postmortem->arena, count, sizeof *namer.waits)};
    if (!(out->waits = namer.waits))
        return;
    for (size_t i = 0; i < count; i++)
        namer.waits[i] = find_wait(postmortem, &postmortem->stacks[i]);
    find_cycles(postmortem, out);
    for (size_t i = 0; i < out->deadlock_count; i++)
        for (size_t k = 0; k < out->deadlocks[i].count; k++)
            name_wait(&namer, out->deadlocks[i].items[k] - out->waits, true);
    for (int has_holder = 1; has_holder >= 0; has_holder--)
        for (size_t i = 0; i < count; i++)
            if ((out->waits[i].held_by != 0) == has_holder)
                name_wait(&namer, i, false);
}
