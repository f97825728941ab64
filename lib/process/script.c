#include "process/script.h"

#include "process/evidence.h"

const struct place *script_place_create(struct postmortem *postmortem, struct place_level level,
                                        bool is_standard_library)
{
    struct place *place = place_create(postmortem->debug, 0, 1);
    if (!place)
        return NULL;
    place->levels[0] = level;
    place->script = is_standard_library ? SCRIPT_OF_RUNTIME : SCRIPT_OF_PROGRAM;
    return place;
}

static bool frame_has_address(const struct postmortem *postmortem, const struct stack *stack,
                              size_t index, uint64_t address)
{
    const struct frame *frame = &stack->frames[index];
    uint64_t start = frame->kind == FRAME_NORMAL ? evidence_sp(postmortem, frame) : 0;
    uint64_t end = frame->at.cfa;
    if (!end && index + 1 < stack->count)
        end = evidence_sp(postmortem, frame + 1);
    return start && start <= address && address < end;
}

/* The end of the run of calls from `first` on that share an anchor. */
static size_t end_of_group(const struct script_call *calls, size_t count, size_t first)
{
    while (first + 1 < count && !calls[first].anchor)
        first++;
    return MIN(first + 1, count);
}

static struct frame frame_of(const struct script_call *call, uint64_t pc)
{
    return (struct frame){.at = {.pc = pc, .place = call->place},
                          .script = call->record,
                          .kind = FRAME_INTERPRETED,
                          .trust = TRUST_INTERPRETER};
}

void script_splice(struct postmortem *postmortem, struct stack *stack,
                   const struct script_call *calls, size_t count)
{
    struct frame *frames = count && stack->count ? arena_alloc(&postmortem->arena,
                                                               stack->count + count, sizeof *frames)
                                                 : NULL;
    if (!frames)
        return;
    size_t total = 0, next = 0, end = end_of_group(calls, count, 0);
    size_t smashed = stack->smashed_return.frame;
    for (size_t i = 0; i < stack->count; i++) {
        if (i == smashed)
            stack->smashed_return.frame = total;
        frames[total++] = stack->frames[i];
        while (next < count && frame_has_address(postmortem, stack, i, calls[end - 1].anchor)) {
            while (next < end)
                frames[total++] = frame_of(&calls[next++], stack->frames[i].at.pc);
            end = end_of_group(calls, count, next);
        }
    }
    while (next < count)
        frames[total++] = frame_of(&calls[next++], 0);
    stack_set_frames(stack, frames, total);
    stack->script_count += count;
}

struct stack script_remove(struct postmortem *postmortem, const struct stack *stack,
                           size_t *position)
{
    struct stack native = *stack;
    struct frame *frames =
        stack->script_count ? arena_alloc(&postmortem->arena, stack->count, sizeof *frames) : NULL;
    if (!frames)
        return native;
    size_t count = 0, wanted = *position;
    for (size_t i = 0; i < stack->count; i++) {
        if (stack->frames[i].kind != FRAME_INTERPRETED)
            frames[count++] = stack->frames[i];
        else if (i < wanted)
            --*position;
    }
    stack_set_frames(&native, frames, count);
    native.script_count = 0;
    return native;
}
