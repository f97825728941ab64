#include "model/threads.h"

#include "base/output.h"

static void put_key(struct output *key, const struct stack *stack)
{
    key->size = 0;
    output_char(key, (char)stack->stop_reason);
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        output_bytes(key, &frame->at.place->id, sizeof frame->at.place->id);
        output_char(key, (char)(frame->kind << 4 | frame->trust));
    }
}

struct thread_group_list thread_groups_find(const struct stack *stacks, size_t count,
                                            struct arena *arena)
{
    ARRAY(struct thread_group *) groups = {0};
    struct map by_key = {0};
    struct output key = output_to_string(arena);
    for (const struct stack *stack = stacks; stack < stacks + count; stack++) {
        put_key(&key, stack);
        if (key.failure)
            break;
        struct thread_group *group = map_get_bytes(&by_key, key.bytes, key.size);
        if (!group) {
            group = ARENA_NEW(arena, struct thread_group);
            if (!group || !map_put_bytes(&by_key, arena, key.bytes, key.size, group) ||
                !ARRAY_PUSH(arena, &groups, group))
                break;
            group->stack = stack;
        }
        (void)ARRAY_PUSH(arena, &group->tids, stack->thread->tid);
    }
    return (struct thread_group_list){groups.items, groups.count};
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

static void choose_waiters(struct choice *choice, const struct lock_wait_list *waits)
{
    const struct report *report = choice->report;
    for (size_t i = 0; i < waits->count && choice->room; i++)
        for (size_t j = 0; j < report->stack_count; j++)
            if (report->stacks[j].thread->tid == waits->items[i].tid)
                choose(choice, &report->stacks[j]);
}

const bool *threads_choose(const struct report *report, size_t room, struct arena *arena)
{
    const struct diagnosis *diagnosis = report->diagnosis;
    struct choice choice = {report, arena_alloc(arena, report->stack_count, sizeof(bool)), room};
    if (!choice.chosen)
        return NULL;
    choose(&choice, report->stacks);
    for (size_t i = 0; i < diagnosis->deadlock_count; i++)
        choose_waiters(&choice, &diagnosis->deadlocks[i]);
    struct thread_group_list groups =
        thread_groups_find(report->stacks, report->stack_count, arena);
    for (size_t i = 0; i < groups.count; i++)
        choose(&choice, groups.items[i]->stack);
    for (size_t i = 0; i < report->stack_count; i++)
        choose(&choice, &report->stacks[i]);
    return choice.chosen;
}
