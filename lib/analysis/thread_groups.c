#include "analysis/thread_groups.h"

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
