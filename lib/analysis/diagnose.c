#include "analysis/diagnose.h"

#include "analysis/culprit/culprit.h"
#include "analysis/steps.h"
#include "backends/code.h"
#include "process/machinery.h"
#include "process/roles.h"

static bool dumps_core(int number)
{
    return signal_is_fault_kind(number) || number == SIGNAL_QUIT || number == SIGNAL_ABRT ||
           number == SIGNAL_XCPU || number == SIGNAL_XFSZ || number == SIGNAL_SYS;
}

/* A debugger takes its breakpoint out before it dumps. The program's own trap is still there: at
 * the pc, or one or two bytes before it. */
static bool is_at_debugger_stop(const struct inquest *self)
{
    const struct postmortem *postmortem = self->postmortem;
    const struct strike *strike = &self->strike;
    if (postmortem->core->writer != CORE_BY_GDB || strike->signal.number != SIGNAL_TRAP ||
        !strike->is_fault || self->out->has_original)
        return false;
    struct registers at = strike->registers;
    for (int back = 0; back <= 2; back++, at.pc--) {
        struct instruction_effect effect;
        /* What precedes a function is padding, which some linkers fill with traps. */
        const struct place *place = place_at(postmortem->debug, at.pc + 1);
        if (back && place && place->function_entry == at.pc + 1)
            break;
        if (code_describe(postmortem->arch, postmortem->memory, &at, &effect) &&
            effect.kind == INSTRUCTION_TRAP)
            return false;
    }
    return true;
}

static bool diagnose_snapshot(struct inquest *self)
{
    if (self->out->has_original ||
        (dumps_core(self->strike.signal.number) && !is_at_debugger_stop(self)))
        return false;
    return inquest_conclude(self, CAUSE_SNAPSHOT, "snapshot of a live process");
}

static bool diagnose_sent_signal(struct inquest *self)
{
    const struct signal_info *signal = &self->strike.signal;
    const struct core_process *process = &self->postmortem->core->process;
    const char *name = signal_name(signal->number);
    if (signal->number == SIGNAL_QUIT && signal->code == SIGNAL_CODE_KERNEL)
        return inquest_conclude(self, CAUSE_KILLED, "killed by SIGQUIT from the terminal");
    if (!signal->has_sender || !process->known || signal->sender_pid == process->pid)
        return false;
    /* A sender outside the process's pid namespace has no pid in it. */
    if (signal->sender_pid == 0)
        return inquest_conclude(self, CAUSE_KILLED,
                                "killed by %s from outside its pid namespace (uid %u)", name,
                                signal->sender_uid);
    return inquest_conclude(self, CAUSE_KILLED, "killed by %s from pid %d (uid %u)", name,
                            signal->sender_pid, signal->sender_uid);
}

static bool diagnose_by_runtime(struct inquest *self)
{
    FOR_EACH_RUNTIME_WITH (explain_ending, self->postmortem)
        if (runtime->explain_ending(self))
            return true;
    return false;
}

/* A watchdog thread's signal may find this one anywhere, such as in a healthy malloc or throw. If
 * the innermost frame's module has symbols, a call of abort would show. */
static bool was_interrupted(const struct inquest *self)
{
    size_t first = self->strike.frame;
    if (first >= self->stack->count || inquest_frames_are_nameless(self))
        return false;
    const struct module *module = self->stack->frames[first].at.place->module;
    return module && module->symbols != SYMBOLS_NONE &&
           !(machinery_from(self->postmortem, self->stack, first) &
             (MACHINERY_RAISE | MACHINERY_ABORT));
}

/* False if the program called abort itself, or nothing can be told. */
static bool diagnose_abort(struct inquest *self)
{
    if (was_interrupted(self))
        return inquest_conclude(self, CAUSE_ABORT, "interrupted by SIGABRT");
    FOR_EACH_RUNTIME_WITH (explain_abort, self->postmortem)
        if (runtime->explain_abort(self))
            return true;
    return inquest_conclude_check(self, inquest_failed_check(self), NULL);
}

static void diagnose_raised_signal(struct inquest *self)
{
    const struct signal_info *signal = &self->strike.signal;
    const char *name = signal_name(signal->number);
    unsigned machinery = machinery_from(self->postmortem, self->stack, self->strike.frame);
    bool raised = signal->has_sender || machinery & (MACHINERY_RAISE | MACHINERY_ABORT);
    if (signal->number == SIGNAL_FPE && machinery & MACHINERY_DIVISION)
        inquest_conclude(self, CAUSE_ARITHMETIC, "integer division by zero");
    else if (signal->number == SIGNAL_XCPU)
        inquest_conclude(self, CAUSE_UNKNOWN, "CPU time limit exceeded");
    else if (signal->number == SIGNAL_XFSZ)
        inquest_conclude(self, CAUSE_UNKNOWN, "file size limit exceeded");
    else if (signal->number == SIGNAL_SYS && !signal->has_sender)
        inquest_conclude(self, CAUSE_UNKNOWN, "forbidden system call");
    else if (signal->number == SIGNAL_ABRT)
        inquest_conclude(self, CAUSE_ABORT, "abort");
    else if (raised && self->handled_unknown_signal)
        inquest_conclude(self, CAUSE_UNKNOWN, "%s raised by a signal handler", name);
    else if (raised)
        inquest_conclude(self, signal->number == SIGNAL_TRAP ? CAUSE_TRAP : CAUSE_ABORT,
                         "%s raised by the program", name);
}

static void diagnose(struct inquest *self)
{
    if (diagnose_snapshot(self) || diagnose_sent_signal(self) || diagnose_by_runtime(self))
        return;
    int number = self->strike.signal.number;
    if (!self->strike.is_fault) {
        if (number != SIGNAL_ABRT || !diagnose_abort(self))
            diagnose_raised_signal(self);
        if (self->handled_signal == SIGNAL_ALRM && !self->detail)
            self->detail = "a timer ran out";
        else if (self->handled_unknown_signal && !self->detail)
            self->detail = "it follows a signal that may have come from another process";
    } else {
        fault_diagnose(self);
    }
}

void diagnosis_make(struct postmortem *postmortem, struct diagnosis *out)
{
    *out = (struct diagnosis){0};
    struct inquest self = {postmortem, &postmortem->stacks[0], .out = out};
    origin_find(&self);
    FOR_EACH_RUNTIME_WITH (revise_strike, postmortem)
        runtime->revise_strike(&self);
    self.first_frame = self.strike.frame;
    diagnose(&self);
    culprit_find(&self);
    heap_diagnose(&self);
    if (self.has_bad_address)
        location_explain(postmortem, self.bad_address, &out->location);
    FOR_EACH_RUNTIME_WITH (find_error_number, postmortem)
        if (runtime->find_error_number(postmortem, self.stack, &out->error_number))
            break;
    waits_find(postmortem, out);
    out->hang = hang_find(&self);
    struct blame blame = blame_find(&self);
    if (postmortem->options.redact)
        redact_findings(&self);
    summary_make(&self, &blame);
    signature_make(&self, &blame, &out->signature);
    signature_make_version_1(&self, &out->previous_signature);
    if (postmortem->options.redact)
        redact_signature(&self, &out->signature);
}
