/* Addresses in the threads' live frames. */
#include "process/evidence.h"
#include "process/location/regions.h"
#include "process/runtime.h"

struct local {
    struct extent object;
    const struct frame *frame;
    size_t level;
};

size_t location_reporting_frames(struct postmortem *postmortem, const struct stack *stack)
{
    size_t count = 0;
    FOR_EACH_RUNTIME_WITH (count_reporting_frames, postmortem)
        count += runtime->count_reporting_frames(postmortem, stack);
    return count;
}

static bool frame_holds(const struct postmortem *postmortem, const struct frame *frame,
                        uint64_t address)
{
    if (frame->kind != FRAME_NORMAL || address >= frame->at.cfa)
        return false;
    const struct arch *arch = postmortem->arch;
    uint64_t sp = evidence_sp(postmortem, frame);
    return sp && address + (frame->at.registers->origin.whole_context ? arch->red_zone : 0) >= sp;
}

static void offer_variables(struct postmortem *postmortem, const struct frame *frame,
                            uint64_t address, struct local *best)
{
    struct arena scratch = {0};
    struct scope scope = postmortem_scope(postmortem, &frame->at, &scratch);
    for (size_t level = 0; frame->kind == FRAME_NORMAL && level < frame_level_count(frame);
         level++) {
        struct variable_list list = place_variables(postmortem->debug, frame->at.place, level);
        for (const struct variable *each = list.items; each < list.items + list.count; each++) {
            struct object found;
            struct extent object = {.name = each->name, .variable = each};
            if (object_of_variable(&scope, each, &found) != VALUE_OK ||
                !object_address(&found, &object.start) || !(object.size = found.type->size) ||
                extent_distance(&object, address) > EXTENT_NEARBY)
                continue;
            extent_keep_nearer(&best->object, &object, address);
            if (best->object.variable == each && best->object.start == object.start)
                *best = (struct local){object, frame, level};
        }
    }
    postmortem->arena.failed |= scratch.failed;
    arena_destroy(&scratch);
}

static void describe_local(struct postmortem *postmortem, const struct stack *stack,
                           struct local local, uint64_t address, struct location *out)
{
    out->region = "stack";
    if (local.object.variable)
        extent_set_variable(postmortem, &local.object, local.object.variable);
    if (local.object.name)
        extent_describe(postmortem, &local.object, address, out);
    out->tid = stack->thread->tid;
    out->function = local.frame->at.place->levels[local.level].function;
    out->has_frame = true;
    out->frame = local.frame->index + local.level;
    location_say(postmortem, out, "in frame #%u (%s) of thread %d", out->frame,
                 out->function ? out->function : "??", out->tid);
}

static struct local unnamed_slot(const struct frame *frame)
{
    return (struct local){{0}, frame, frame_level_count(frame) - 1};
}

void location_by_frame(struct postmortem *postmortem, struct live_frame live, struct location *out)
{
    describe_local(postmortem, live.stack, unnamed_slot(live.frame), 0, out);
}

bool location_by_local(struct postmortem *postmortem, struct live_frame live, uint64_t anchor,
                       const struct extent *fallback, uint64_t address, struct location *out)
{
    struct local local = unnamed_slot(live.frame);
    offer_variables(postmortem, live.frame, anchor, &local);
    /* Variables of different scopes can share a slot. */
    if (extent_distance(&local.object, anchor) ||
        (fallback->name &&
         (local.object.start != fallback->start || local.object.size != fallback->size))) {
        local = unnamed_slot(live.frame);
        local.object = *fallback;
    }
    if (local.object.name)
        describe_local(postmortem, live.stack, local, address, out);
    return local.object.name != NULL;
}

bool location_find_frame(struct postmortem *postmortem, uint64_t address, struct live_frame *out)
{
    /* An overflowing frame reaches into memory that is no stack. */
    if (!evidence_is_writable(postmortem, address))
        return false;
    for (size_t i = 0; i < postmortem->stack_count; i++) {
        const struct stack *stack = &postmortem->stacks[i];
        for (size_t k = location_reporting_frames(postmortem, stack); k < stack->count; k++)
            if (frame_holds(postmortem, &stack->frames[k], address)) {
                *out = (struct live_frame){stack, &stack->frames[k]};
                return true;
            }
    }
    return false;
}

bool location_in_frame(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    struct live_frame live;
    if (!location_find_frame(postmortem, address, &live))
        return false;
    struct local local = unnamed_slot(live.frame);
    offer_variables(postmortem, live.frame, address, &local);
    /* Arguments passed on the stack lie in the caller's frame, and an overrun reaches it from the
     * callee, so that one's variables count too. */
    if (live.frame > live.stack->frames + location_reporting_frames(postmortem, live.stack))
        offer_variables(postmortem, live.frame - 1, address, &local);
    describe_local(postmortem, live.stack, local, address, out);
    return true;
}
