/* Names for generated code, from the GDB JIT interface or a perf map. */
#include "runtime/jit/jit.h"

#include "process/evidence.h"
#include "runtime/runtimes.h"

static bool has_unnamed_code(const struct postmortem *postmortem, const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (evidence_is_unnamed_jit(postmortem, &stack->frames[i]))
            return true;
    return false;
}

static bool add_modules(struct postmortem *postmortem)
{
    for (size_t i = 0; i < postmortem->stack_count; i++)
        if (has_unnamed_code(postmortem, &postmortem->stacks[i]))
            return jit_add_objects(postmortem);
    return false;
}

static bool has_named_code(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (stack->frames[i].kind == FRAME_JIT)
            return true;
    return false;
}

static void revise_stack(struct postmortem *postmortem, struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        struct frame *frame = (struct frame *)&stack->frames[i];
        const struct module *module = frame->at.place->module;
        if (module && module->is_generated && frame->kind == FRAME_NORMAL)
            frame->kind = FRAME_JIT;
    }
    if (stack != postmortem->stacks)
        return;
    perf_map_apply(postmortem); /* once, for every stack */
    if (has_unnamed_code(postmortem, stack) && !has_named_code(stack))
        warnings_add(&postmortem->warnings, "jit_unnamed",
                     "the crashed thread ran generated code that nothing names; pass the process's "
                     "/tmp/perf-%d.map with --perf-map (Node writes it with --perf-basic-prof, and "
                     "a JVM after jcmd PID Compiler.perfmap)",
                     postmortem->core->process.pid);
}

const struct runtime JIT_RUNTIME = {
    .name = "jit", .add_modules = add_modules, .revise_stack = revise_stack};
