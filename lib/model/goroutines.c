#include "model/goroutines.h"

#include "base/output.h"

static void put_key(struct output *key, const struct goroutine *goroutine)
{
    const struct stack *stack = goroutine->stack;
    const uintptr_t facts[] = {(uintptr_t)goroutine->state, (uintptr_t)goroutine->wait_reason,
                               (uintptr_t)goroutine->created_at, stack->stop_reason};
    key->size = 0;
    output_bytes(key, facts, sizeof facts);
    for (size_t i = 0; i < stack->count; i++)
        output_bytes(key, &stack->frames[i].at.place->id, sizeof stack->frames[i].at.place->id);
}

struct goroutine_group_list goroutine_groups_find(const struct report *report, bool merges,
                                                  struct arena *arena)
{
    ARRAY(struct goroutine_group *) groups = {0};
    struct output key = output_to_string(arena);
    struct map by_key = {0};
    for (int is_system = 0; is_system <= 1; is_system++)
        for (size_t i = 0; i < report->goroutine_count; i++) {
            const struct goroutine *goroutine = &report->goroutines[i];
            if (goroutine->is_system != is_system || goroutine->stack == report->stacks ||
                goroutine == goroutine_on_thread(report, report->diagnosis->lead_stack))
                continue;
            put_key(&key, goroutine);
            struct goroutine_group *group = map_get_bytes(&by_key, key.bytes, key.size);
            if (!group) {
                if (key.failure || !(group = ARENA_NEW(arena, struct goroutine_group)) ||
                    !ARRAY_PUSH(arena, &groups, group) ||
                    (merges && !map_put_bytes(&by_key, arena, key.bytes, key.size, group)))
                    return (struct goroutine_group_list){0};
                group->first = goroutine;
            }
            (void)ARRAY_PUSH(arena, &group->ids, goroutine->id);
        }
    return (struct goroutine_group_list){groups.items, groups.count};
}

const struct goroutine *goroutine_on_thread(const struct report *report, const struct stack *stack)
{
    return stack->goroutine_number ? &report->goroutines[stack->goroutine_number - 1] : NULL;
}

bool thread_only_serves_goroutines(const struct report *report, const struct stack *stack)
{
    struct source_frame own;
    return stack->goroutine_number ||
           (report->goroutine_count && source_frame_own(report, stack, &own) && !own.is_own &&
            stack->frames[stack->count - 1].at.place->levels->language == LANGUAGE_GO);
}
