#include "process/machinery.h"

#include "process/evidence.h"
#include "process/roles.h"

static unsigned machinery_in_level(const struct postmortem *postmortem, const struct place *place,
                                   size_t level)
{
    return roles_judge(postmortem->roles, place, level).machinery;
}

unsigned machinery_in_frame(const struct postmortem *postmortem, const struct frame *frame)
{
    unsigned kinds = 0;
    for (size_t level = 0; level < frame_level_count(frame); level++)
        kinds |= machinery_in_level(postmortem, frame->at.place, level);
    return kinds;
}

static bool is_in_reach(const struct stack *stack, size_t first, size_t index)
{
    return index < MIN(stack->count, first + MACHINERY_DEPTH) &&
           stack->frames[index].kind != FRAME_SIGNAL;
}

unsigned machinery_from(const struct postmortem *postmortem, const struct stack *stack,
                        size_t first)
{
    unsigned kinds = 0;
    for (size_t i = first; is_in_reach(stack, first, i); i++)
        for (size_t level = 0; level < frame_level_count(&stack->frames[i]); level++) {
            if (frame_level_is_own(postmortem, &stack->frames[i], level))
                return kinds;
            kinds |= machinery_in_level(postmortem, stack->frames[i].at.place, level);
        }
    return kinds;
}

unsigned machinery_entered(struct postmortem *postmortem, const struct stack *stack, size_t first)
{
    struct stack_position own;
    if (!stack_find_own(postmortem, stack, first, &own) || own.frame == first ||
        own.frame - first > MACHINERY_DEPTH)
        return 0;
    uint64_t callee = evidence_callee(postmortem, &stack->frames[own.frame]);
    const struct place *place = callee ? place_at(postmortem->debug, callee) : NULL;
    return place ? machinery_in_level(postmortem, place, place->level_count - 1) : 0;
}

bool machinery_find(const struct postmortem *postmortem, const struct stack *stack, size_t first,
                    unsigned kinds, size_t *frame)
{
    for (size_t i = first; is_in_reach(stack, first, i); i++)
        if (stack->frames[i].trust != TRUST_SCAN &&
            machinery_in_frame(postmortem, &stack->frames[i]) & kinds) {
            *frame = i;
            return true;
        }
    return false;
}
