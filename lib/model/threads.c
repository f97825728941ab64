#include "model/threads.h"

#include "base/output.h"
#include "model/goroutines.h"

#include <stdlib.h>

static void put_key(struct output *key, const struct stack *stack, const struct thread_wait *wait)
{
    key->size = 0;
    output_char(key, (char)stack->stop_reason);
    uint64_t lock = wait_is_for_held_lock(wait) ? wait->address : 0;
    output_bytes(key, &lock, sizeof lock);
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        output_bytes(key, &frame->at.place->id, sizeof frame->at.place->id);
        output_char(key, (char)(frame->kind << 4 | frame->trust));
    }
}

struct grouping {
    struct arena *arena;
    struct output key;
    struct map by_key;
    ARRAY(struct thread_group *) groups;
};

static void add_by_key(struct grouping *grouping, const struct stack *stack,
                       const struct thread_wait *wait)
{
    struct arena *arena = grouping->arena;
    const struct output *key = &grouping->key;
    struct thread_group *group =
        key->failure ? NULL : map_get_bytes(&grouping->by_key, key->bytes, key->size);
    if (!group) {
        if (key->failure || !(group = ARENA_NEW(arena, struct thread_group)) ||
            !map_put_bytes(&grouping->by_key, arena, key->bytes, key->size, group) ||
            !ARRAY_PUSH(arena, &grouping->groups, group))
            return;
        *group = (struct thread_group){.stack = stack, .wait = *wait};
    }
    if (group->wait.address != wait->address || group->wait.kind != wait->kind)
        group->wait =
            (struct thread_wait){.kind = group->wait.kind == wait->kind ? wait->kind : WAIT_NONE};
    (void)ARRAY_PUSH(arena, &group->tids, stack->thread->tid);
}

struct thread_group_list thread_groups_find(const struct report *report, struct arena *arena)
{
    struct grouping grouping = {.arena = arena, .key = output_to_string(arena)};
    for (const struct stack *stack = report->stacks + 1;
         stack < report->stacks + report->stack_count; stack++) {
        put_key(&grouping.key, stack, report_wait_of(report, stack));
        if (stack != report->diagnosis->lead_stack && !thread_only_serves_goroutines(report, stack))
            add_by_key(&grouping, stack, report_wait_of(report, stack));
    }
    return (struct thread_group_list){grouping.groups.items, grouping.groups.count};
}

static int compare_by_wait(const void *one, const void *other)
{
    const struct thread_group *a = *(struct thread_group *const *)one,
                              *b = *(struct thread_group *const *)other;
    int by_lock = wait_is_for_held_lock(&b->wait) - wait_is_for_held_lock(&a->wait);
    if (by_lock || a->tids.count != b->tids.count)
        return by_lock ? by_lock : a->tids.count < b->tids.count ? 1 : -1;
    return (a->stack > b->stack) - (a->stack < b->stack);
}

struct thread_group_list thread_groups_by_wait(const struct report *report, struct arena *arena)
{
    struct grouping grouping = {.arena = arena, .key = output_to_string(arena)};
    for (const struct stack *stack = report->stacks; stack < report->stacks + report->stack_count;
         stack++) {
        const struct thread_wait *wait = report_wait_of(report, stack);
        struct source_frame own;
        if (!source_frame_own(report, stack, &own))
            continue;
        uint64_t key[] = {wait->kind, wait->name || wait->held_by ? wait->address : 0,
                          own.place->id};
        grouping.key.size = 0;
        output_bytes(&grouping.key, key, sizeof key);
        add_by_key(&grouping, stack, wait);
    }
    if (grouping.groups.count)
        qsort(grouping.groups.items, grouping.groups.count, sizeof(struct thread_group *),
              compare_by_wait);
    return (struct thread_group_list){grouping.groups.items, grouping.groups.count};
}

struct choice {
    const struct report *report;
    bool *chosen; /* by the stack's index */
    size_t room;
};

static void choose(struct choice *choice, const struct stack *stack)
{
    bool *chosen = &choice->chosen[stack - choice->report->stacks];
    if (choice->room && !*chosen) {
        *chosen = true;
        choice->room--;
    }
}

const bool *threads_choose(const struct report *report, size_t room, struct arena *arena)
{
    const struct diagnosis *diagnosis = report->diagnosis;
    struct choice choice = {report, arena_alloc(arena, report->stack_count, sizeof(bool)), room};
    if (!choice.chosen)
        return NULL;
    choose(&choice, report->stacks);
    choose(&choice, diagnosis->lead_stack);
    for (size_t i = 0; i < diagnosis->deadlock_count; i++)
        for (size_t k = 0; k < diagnosis->deadlocks[i].count; k++)
            choose(&choice, &report->stacks[diagnosis->deadlocks[i].items[k] - diagnosis->waits]);
    struct thread_group_list groups = thread_groups_find(report, arena);
    for (size_t i = 0; i < groups.count; i++)
        choose(&choice, groups.items[i]->stack);
    for (size_t i = 0; i < report->stack_count; i++)
        choose(&choice, &report->stacks[i]);
    return choice.chosen;
}
