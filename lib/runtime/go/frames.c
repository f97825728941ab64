/* A thread of Go's has three stacks: that of the goroutine it is running, its own, on which the
 * scheduler and C run, and one for signals. A few assembly functions change between the first two.
 * Everywhere else the function table gives the frame's size, and no register survives a call. */
#include "runtime/go/frames.h"

#include "runtime/go/functions.h"
#include "runtime/go/scheduler.h"

enum frame_nature {
    PLAIN,
    SIGNAL_ENTRY, /* Go's own unwinder ends here, but the kernel's frame follows */
    FAKED_CALL,   /* a signal handler made it look as if the interrupted code had called it */
    SCHEDULER,    /* once this runs, the thread's goroutine need not be the one that it came from */
    PLANTED,      /* return addresses in it follow no call */
    FROM_C,       /* the first Go function of a callback */
    /* The rest change stacks. */
    TO_SCHEDULER,  /* leaves a goroutine for good */
    TO_OWN_STACK,  /* calls a function on the thread's own stack */
    TO_GROW_STACK, /* likewise, from a function's prologue */
    TO_C,
    TO_CALLBACK,
};

static const struct {
    const char *name;
    enum frame_nature nature;
} NATURES[] = {
    {"runtime.sigtramp", SIGNAL_ENTRY},
    {"runtime.sigpanic", FAKED_CALL},
    {"runtime.sigpanic0", FAKED_CALL},
    {"runtime.asyncPreempt", FAKED_CALL},
    {"runtime.debugCallV2", FAKED_CALL},
    {"runtime.schedule", SCHEDULER},
    {"runtime.mcall", TO_SCHEDULER},
    {"runtime.systemstack", TO_OWN_STACK},
    {"runtime.morestack", TO_GROW_STACK},
    {"runtime.asmcgocall", TO_C},
    {"crosscall2", FROM_C},
    {"runtime.cgocallback", TO_CALLBACK},
    {"runtime.goexit", PLANTED},
    {"runtime.systemstack_switch", PLANTED},
};

struct rule {
    struct guide_rule shared;
    struct go_image *image;
    struct go_function function;
    uint32_t frame_size;
    enum frame_nature nature;
};

/* The notes of a walk. */
enum { CALLBACK_SP, HAS_LEFT_GOROUTINE, HAS_LEFT_VDSO };

static enum frame_nature nature_of(const struct go_function *function)
{
    for (size_t i = 0; i < COUNT_OF(NATURES); i++)
        if (strcmp(function->name, NATURES[i].name) == 0)
            /* Assembly may have a plain wrapper of the same name, for calls from Go. */
            return NATURES[i].nature >= TO_SCHEDULER && !function->moves_sp ? PLAIN
                                                                            : NATURES[i].nature;
    return PLAIN;
}

static const struct guide_rule *find_rule(void *context, struct module *module, uint64_t address)
{
    struct postmortem *postmortem = context;
    struct rule found = {.image = go_image_of(postmortem, module)}, *rule;
    if (!found.image || !go_function_at(found.image, address, &found.function) ||
        !go_function_frame_size(&found.function, address, &found.frame_size) ||
        !(rule = ARENA_NEW(&postmortem->arena, struct rule)))
        return NULL;
    found.nature = nature_of(&found.function);
    found.shared.needs_no_call = found.nature == PLANTED;
    found.image->runs_threads |= found.function.is_outermost || found.nature == TO_SCHEDULER;
    *rule = found;
    return &rule->shared;
}

struct step {
    const struct rule *rule;
    struct go_image *image;
    const struct arch *arch;
    struct guided_walk *walk;
    const struct registers *from;
    struct registers *caller;
    uint64_t sp;
};

static struct guided_step stop(enum stop_reason reason)
{
    return (struct guided_step){.stop_reason = reason};
}

static struct guided_step lack(uint64_t address)
{
    return (struct guided_step){.stop_reason = STOP_MEMORY_MISSING, .missing_address = address};
}

static bool read_word(const struct step *step, uint64_t address, uint64_t *out)
{
    return memory_read_word(step->image->postmortem->memory, address, out);
}

static struct guided_step go_to(const struct step *step, uint64_t pc, uint64_t sp)
{
    step->caller->pc = pc;
    registers_set(step->caller, step->arch->sp_slot, sp);
    return (struct guided_step){.has_caller = true, .cfa = sp};
}

static bool calls_push(const struct step *step)
{
    return step->arch->link_slot == NO_SLOT;
}

static uint64_t cfa_of(const struct step *step, uint64_t sp)
{
    return sp + step->rule->frame_size + (calls_push(step) ? GO_WORD : 0);
}

/* Leaves a frame that lies at `sp`. A function with a link register saves it at its frame's low
 * end, if it has a frame. */
static struct guided_step leave(const struct step *step, uint64_t sp)
{
    uint64_t cfa = cfa_of(step, sp), slot = calls_push(step) ? cfa - GO_WORD : sp, pc;
    if (cfa == sp)
        return registers_get(step->from, step->arch->link_slot, &pc) ? go_to(step, pc, cfa)
                                                                     : stop(STOP_NO_UNWIND_INFO);
    return read_word(step, slot, &pc) ? go_to(step, pc, cfa) : lack(slot);
}

static uint64_t current_goroutine(const struct step *step)
{
    return go_current_goroutine(step->image, step->walk->thread);
}

/* After a jump to a bad address there is no instruction to come back to. The handler then fakes
 * nothing, and the jump's own return address is the next. */
static bool follows_bad_jump(const struct step *step, uint64_t return_address)
{
    uint64_t goroutine = go_faulted_goroutine(step->image, step->walk->thread, step->sp);
    uint64_t pc = go_word(step->image, goroutine, step->image->layout.g.sigpc);
    return goroutine && strstr(step->rule->function.name, "sigpanic") && pc != return_address &&
           !module_set_is_code(step->image->postmortem->modules, pc);
}

static struct guided_step leave_faked_call(const struct step *step)
{
    struct guided_step result = leave(step, step->sp);
    if (!result.has_caller)
        return result;
    uint64_t saved;
    if (!calls_push(step) && read_word(step, result.cfa, &saved))
        registers_set(step->caller, step->arch->link_slot, saved);
    /* Up to Go 1.20 the interrupted code may be C, which needs its frame pointer. */
    if (read_word(step, (calls_push(step) ? result.cfa - GO_WORD : step->sp) - GO_WORD, &saved))
        registers_set(step->caller, step->arch->fp_slot, saved);
    registers_set(step->caller, step->arch->sp_slot,
                  result.cfa + step->arch->go_abi->faked_frame_size);
    result.caller_was_interrupted = !follows_bad_jump(step, step->caller->pc);
    return result;
}

static struct guided_step leave_own_stack(const struct step *step)
{
    uint64_t goroutine = current_goroutine(step), sp = go_word(step->image, goroutine, G_SAVED_SP);
    if (step->walk->notes[HAS_LEFT_GOROUTINE])
        return stop(STOP_OUTERMOST);
    if (!go_stack_holds(step->image, goroutine, sp))
        return stop(STOP_NO_UNWIND_INFO);
    step->walk->notes[HAS_LEFT_GOROUTINE] = true;
    if (step->rule->nature == TO_OWN_STACK)
        return leave(step, sp);
    registers_set(step->caller, step->arch->link_slot,
                  go_word(step->image, goroutine, step->image->layout.g.saved_lr));
    return go_to(step, go_word(step->image, goroutine, G_SAVED_PC), sp);
}

/* A callback may have moved the goroutine's stack, which is why the way back is a depth. */
static struct guided_step leave_call_to_c(const struct step *step)
{
    const struct go_call_to_c *call = step->arch->go_abi->calls_to_c;
    while (call->since_version > step->image->version)
        call++;
    uint64_t goroutine, depth, top;
    if (!read_word(step, step->sp + call->goroutine, &goroutine) ||
        !read_word(step, step->sp + call->depth, &depth))
        return lack(step->sp);
    if (!goroutine)
        return leave(step, depth);
    return read_word(step, goroutine + G_STACK_HIGH, &top) ? leave(step, top - depth)
                                                           : lack(goroutine + G_STACK_HIGH);
}

/* The function has a frame on either stack, and the one on the thread's own leads back to C. Its
 * second argument, which it passes on, tells whether two such frames belong together.
 *
 * A panic drops the frames of C, and is then printed where they were. What remains is the way down
 * the goroutine's stack, to the call into C. */
static struct guided_step leave_callback(const struct step *step)
{
    struct go_image *image = step->image;
    uint64_t machine = go_machine_of(image, step->walk->thread);
    uint64_t *noted = &step->walk->notes[CALLBACK_SP];
    uint64_t sp =
        *noted ? *noted : go_word(image, go_word(image, machine, image->layout.m.g0), G_SAVED_SP);
    uint32_t argument = calls_push(step) ? GO_WORD : 2 * GO_WORD;
    uint64_t passed = go_word(image, step->sp, argument);
    if (!passed || passed != go_word(image, cfa_of(step, sp), argument)) {
        struct guided_step result = leave(step, step->sp);
        result.caller_was_interrupted = true; /* the planted address may be a function's first */
        return result;
    }
    *noted = go_word(image, sp, step->arch->go_abi->older_callback);
    return leave(step, sp);
}

static struct guided_step return_to_c(const struct step *step)
{
    const struct go_abi *abi = step->arch->go_abi;
    uint64_t cfa = cfa_of(step, step->sp), value;
    for (const struct go_saved_register *saved = abi->saved_for_c; saved->offset; saved++)
        if (read_word(step, (saved->offset < 0 ? cfa : step->sp) + saved->offset, &value))
            registers_set(step->caller, saved->slot, value);
    uint64_t slot = (abi->return_to_c < 0 ? cfa : step->sp) + abi->return_to_c;
    return read_word(step, slot, &value) ? go_to(step, value, cfa) : lack(slot);
}

/* What is left calls the vDSO on the thread's own stack, and notes the way back for the profiler.
 * Or it only aligns the stack for C, and its frame pointer then leads to where the frame was. */
static struct guided_step leave_moved_frame(const struct step *step, bool was_interrupted)
{
    enum { LARGEST_SHIFT = 32 };
    struct go_image *image = step->image;
    uint64_t machine = go_machine_of(image, step->walk->thread), fp;
    uint64_t sp = go_word(image, machine, image->layout.m.vdsoSP);
    if (calls_push(step) && step->rule->frame_size &&
        registers_get(step->from, step->arch->fp_slot, &fp) &&
        fp + GO_WORD - step->rule->frame_size - step->sp <= LARGEST_SHIFT)
        return leave(step, fp + GO_WORD - step->rule->frame_size);
    if (sp && !step->walk->notes[HAS_LEFT_VDSO]++)
        return go_to(step, go_word(image, machine, image->layout.m.vdsoPC), sp);
    return was_interrupted && go_stack_holds(image, current_goroutine(step), step->sp)
               ? leave(step, step->sp)
               : stop(STOP_NO_UNWIND_INFO);
}

/* Caught in the act of changing stacks. Nothing has happened yet, or all has been undone, if it
 * stands on the stack from which it was called. */
static struct guided_step leave_in_mid_change(const struct step *step)
{
    bool is_on_goroutine = go_stack_holds(step->image, current_goroutine(step), step->sp);
    if (step->rule->nature == TO_CALLBACK ? !is_on_goroutine : is_on_goroutine)
        return leave(step, step->sp);
    return stop(step->rule->nature == TO_SCHEDULER ? STOP_OUTERMOST : STOP_NO_UNWIND_INFO);
}

static struct guided_step take_step(const struct guide_rule *shared, struct guided_walk *walk,
                                    const struct registers *from, bool was_interrupted,
                                    struct registers *caller)
{
    const struct rule *rule = (const struct rule *)shared;
    struct step step = {rule, rule->image, rule->image->postmortem->arch, walk, from, caller, 0};
    if (!registers_get(from, step.arch->sp_slot, &step.sp))
        return stop(STOP_NO_UNWIND_INFO);
    if (was_interrupted && rule->nature >= TO_SCHEDULER)
        return leave_in_mid_change(&step);
    switch (rule->nature) {
    case SIGNAL_ENTRY:
        return leave(&step, step.sp);
    case FAKED_CALL:
        return leave_faked_call(&step);
    case TO_SCHEDULER:
        return stop(STOP_OUTERMOST);
    case TO_OWN_STACK:
    case TO_GROW_STACK:
        return leave_own_stack(&step);
    case TO_C:
        return leave_call_to_c(&step);
    case FROM_C:
        return was_interrupted ? stop(STOP_NO_UNWIND_INFO) : return_to_c(&step);
    case TO_CALLBACK:
        return leave_callback(&step);
    default:
        walk->notes[HAS_LEFT_GOROUTINE] |= rule->nature == SCHEDULER;
        if (rule->function.is_outermost)
            return stop(STOP_OUTERMOST);
        return rule->function.moves_sp ? leave_moved_frame(&step, was_interrupted)
                                       : leave(&step, step.sp);
    }
}

const struct unwind_guide GO_GUIDE = {find_rule, take_step};
