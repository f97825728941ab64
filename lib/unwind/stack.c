/* The thread walker: climbs the ladder, and records each frame with the tail calls between. */
#include "unwind/ladder.h"
#include "unwind/outermost.h"
#include "unwind/trace.h"

#include <string.h>

enum {
    THREAD_FRAME_LIMIT = 1 << 22,
    CORE_FRAME_LIMIT = 1 << 23,
    FRAMES_PAST_CORE_LIMIT = 32, /* what each further thread still gets */
    DESCENT_LIMIT = 256,         /* steps in which the stack pointer does not rise */
    COPIED_FRAME_LIMIT = 4096,

    THREAD_EFFORT = 1 << 22,
    CORE_EFFORT = 1 << 25,
    EFFORT_PAST_CORE_LIMIT = 1 << 12,
    EFFORT_PER_FRAME = 512, /* earned, so that a long frame chain can be checked to its end */
};

struct unwinder *unwinder_create(const struct core *core, struct debug_info *debug)
{
    struct unwinder *unwinder = ARENA_NEW(debug->arena, struct unwinder);
    if (!unwinder)
        return NULL;
    *unwinder = (struct unwinder){
        .core = core,
        .arch = core->arch,
        .memory = debug->memory,
        .debug = debug,
        .arena = debug->arena,
        .shared_effort = CORE_EFFORT,
        .frames_left = CORE_FRAME_LIMIT,
    };
    for (unsigned number = 0; number < core->arch->register_count; number++)
        if (arch_slot(core->arch, number) != NO_SLOT && core->arch->registers[number].floating)
            unwinder->float_slots |= SLOT_BIT(arch_slot(core->arch, number));
    unwinder->initial_sp = outermost_find_initial_sp(unwinder);
    unwinder->entry_row = cfi_row_at_entry(debug);
    return unwinder->entry_row ? unwinder : NULL;
}

void unwinder_set_trace(struct unwinder *unwinder, struct unwind_trace trace)
{
    unwinder->trace = trace;
}

void unwinder_set_guide(struct unwinder *unwinder, const struct unwind_guide *guide, void *context)
{
    unwinder->guide = guide;
    unwinder->guide_context = context;
}

static const struct place *place_of(struct unwinder *unwinder, const struct position *position)
{
    struct site *site = position->site;
    if (position->is_trampoline || site->is_planted)
        return place_at(unwinder->debug, site->pc);
    if (position->stands_at_call)
        return place_at(unwinder->debug, site->pc - 4);
    if (!site->place)
        site->place = place_at(unwinder->debug, site->address);
    return site->place;
}

static bool add_frame(struct unwinder *unwinder, struct stack *stack, struct frame frame)
{
    frame.index = stack->level_count;
    if (!frame.at.place || !frame.at.registers ||
        !ARRAY_PUSH(unwinder->arena, &unwinder->frames, frame))
        return false;
    stack->level_count += frame_level_count(&frame);
    return true;
}

/* A function that left by a jump has given up its frame, so it gets no CFA and no register that
 * could point there. It had restored the others to what its caller has. */
static bool add_tail_calls(struct unwinder *unwinder, struct stack *stack,
                           const struct tail_calls *calls, const struct position *caller)
{
    const struct arch *arch = unwinder->arch;
    struct registers registers = caller->registers;
    registers.known &=
        ~(SLOT_BIT(arch->sp_slot) | SLOT_BIT(arch->fp_slot) | arch->other_frame_pointers);
    const struct saved_registers *saved = registers_save(&registers, unwinder->arena);
    for (size_t i = 0; i < calls->count; i++) {
        struct frame frame = {
            .at = {calls->pcs[i], 0, place_at(unwinder->debug, calls->pcs[i] - 1), saved, NULL},
            .kind = FRAME_TAIL_CALL,
            .trust = caller->trust,
            .entered_by_next = calls->complete,
        };
        if (!add_frame(unwinder, stack, frame))
            return false;
    }
    return true;
}

/* Called with the callee as the last frame so far. */
static bool join_to_caller(struct unwinder *unwinder, struct stack *stack,
                           const struct position *callee, const struct position *caller)
{
    struct site *site = caller->site;
    if (callee->is_trampoline || caller->is_trampoline || site->kind != SITE_RETURN ||
        site->landing == LANDS_IN_CODE || caller->trust == TRUST_SCAN ||
        caller->trust == TRUST_BAD_CALL || site->guide_rule)
        return true;
    if (site->tail_calls_callee != callee->site) {
        if (!place_of(unwinder, caller))
            return false;
        site->tail_calls_callee = callee->site;
        site->tail_calls =
            tail_calls_between(unwinder->debug, site->place, place_of(unwinder, callee));
    }
    unwinder->frames.items[unwinder->frames.count - 1].entered_by_next = site->tail_calls.complete;
    return !site->tail_calls.count || add_tail_calls(unwinder, stack, &site->tail_calls, caller);
}

/* Frames can only come round again by a step in which the stack pointer does not rise. The step out
 * of a leaf that has no frame is such a step too, but a harmless one. */
static bool may_loop(const struct position *from, const struct position *to)
{
    bool leaves_leaf = from->site->kind != SITE_RETURN && to->site->kind == SITE_RETURN;
    return to->sp < from->sp || (to->sp == from->sp && !leaves_leaf);
}

static bool was_visited(const struct unwinder *unwinder, const struct position *position)
{
    const struct arch *arch = unwinder->arch;
    for (size_t i = 0; i < unwinder->frames.count; i++) {
        const struct activation *at = &unwinder->frames.items[i].at;
        uint64_t sp;
        if (at->pc == position->registers.pc &&
            saved_registers_get(at->registers, arch->sp_slot, &sp) &&
            (sp & arch->address_mask) == position->sp)
            return true;
    }
    return false;
}

static bool record(struct unwinder *unwinder, struct stack *stack, const struct position *position,
                   const struct climb *climb)
{
    if (climb->is_smashed && !stack->smashed_return.found) {
        stack->smashed_return.found = true;
        stack->smashed_return.frame = unwinder->frames.count;
        stack->smashed_return.value = climb->address;
    }
    if (!climb->has_caller)
        stack->stop_address = climb->address;
    struct frame frame = {
        .at = {position->registers.pc, climb->cfa, place_of(unwinder, position),
               registers_save(&position->registers, unwinder->arena), NULL},
        .kind = position->is_trampoline ? FRAME_SIGNAL : FRAME_NORMAL,
        .trust = position->trust,
    };
    return add_frame(unwinder, stack, frame);
}

static enum stop_reason walk(struct unwinder *unwinder, struct stack *stack, struct position *from)
{
    struct position other = {0}, *to = &other;
    size_t limit = MAX(MIN(unwinder->frames_left, THREAD_FRAME_LIMIT), FRAMES_PAST_CORE_LIMIT);
    for (unsigned descents = 0; unwinder->frames.count < limit;) {
        if (unwinder->trace.write_line)
            trace_frame(unwinder, stack, from);
        struct climb climb = ladder_climb(unwinder, from, to);
        if (!record(unwinder, stack, from, &climb))
            return STOP_NO_UNWIND_INFO;
        if (!climb.has_caller)
            return climb.stop_reason;
        if (may_loop(from, to) && (++descents > DESCENT_LIMIT || was_visited(unwinder, to)))
            return STOP_LOOP;
        if (!join_to_caller(unwinder, stack, from, to))
            return STOP_NO_UNWIND_INFO;
        unwinder->walk.effort += EFFORT_PER_FRAME;
        struct position *finished = from;
        from = to;
        to = finished;
    }
    return STOP_FRAME_LIMIT;
}

/* A short stack is copied out of the shared array, and a long one takes the array with it. */
static void keep_frames(struct unwinder *unwinder, struct stack *stack)
{
    struct frame *frames = unwinder->frames.items;
    size_t count = unwinder->frames.count;
    unwinder->frames.count = 0;
    if (count > COPIED_FRAME_LIMIT)
        memset(&unwinder->frames, 0, sizeof unwinder->frames);
    else if (count)
        frames = (struct frame *)arena_copy(unwinder->arena, frames, count * sizeof *frames);
    if (!frames) {
        *stack = (struct stack){stack->thread, .stop_reason = STOP_NO_UNWIND_INFO};
        return;
    }
    for (size_t i = 0; i + 1 < count; i++)
        if (frames[i].entered_by_next)
            frames[i].at.caller = &frames[i + 1].at;
    stack->frames = frames;
    stack->count = count;
}

/* `start` is NULL if the registers are unreadable. */
static void walk_from(struct unwinder *unwinder, struct position *start, struct stack *out)
{
    int64_t granted = unwinder->walk.effort;
    out->stop_reason = start ? walk(unwinder, out, start) : STOP_MEMORY_MISSING;
    if (unwinder->trace.write_line)
        trace_end(unwinder, out);
    unwinder->shared_effort -= MAX(granted - unwinder->walk.effort, 0);
    unwinder->frames_left -= MIN(unwinder->frames_left, unwinder->frames.count);
    keep_frames(unwinder, out);
}

static void begin_walk(struct unwinder *unwinder, const struct core_thread *thread)
{
    int64_t granted = MAX(MIN(unwinder->shared_effort, THREAD_EFFORT), EFFORT_PAST_CORE_LIMIT);
    unwinder->walk = (struct thread_walk){thread, .effort = granted, .guided.thread = thread};
    if (!arch_thread_pointer(unwinder->arch, &thread->notes, &unwinder->walk.thread_pointer))
        unwinder->walk.thread_pointer = 0;
}

void unwinder_walk(struct unwinder *unwinder, const struct core_thread *thread, struct stack *out)
{
    const struct core *core = unwinder->core;
    struct position start = {.trust = TRUST_CONTEXT};
    int signal = thread == core->threads.items ? core->signal.number : 0;
    *out = (struct stack){.thread = thread};
    begin_walk(unwinder, thread);
    bool can_start = core->arch->load_registers(&thread->notes, &start.registers) &&
                     position_interrupt(unwinder, &start, signal);
    walk_from(unwinder, can_start ? &start : NULL, out);
}

void unwinder_walk_saved(struct unwinder *unwinder, const struct core_thread *thread,
                         const struct registers *registers, bool was_interrupted, struct stack *out)
{
    static const struct core_thread NO_THREAD;
    struct position start = {*registers, .trust = TRUST_CONTEXT};
    *out = (struct stack){.thread = thread ? thread : &NO_THREAD};
    start.registers.origin = (struct register_origin){.notes = &out->thread->notes};
    begin_walk(unwinder, out->thread);
    unwinder->walk.guided.thread = thread;
    bool can_start = was_interrupted ? position_interrupt(unwinder, &start, 0)
                                     : position_return(unwinder, &start, registers->pc);
    struct unwind_trace trace = unwinder->trace; /* which tells of threads alone */
    unwinder->trace.write_line = NULL;
    walk_from(unwinder, can_start ? &start : NULL, out);
    unwinder->trace = trace;
}

void stack_set_frames(struct stack *stack, struct frame *frames, size_t count)
{
    stack->frames = frames;
    stack->count = count;
    stack->level_count = 0;
    for (size_t i = 0; i < count; stack->level_count += frame_level_count(&frames[i++]))
        frames[i].index = stack->level_count;
}
