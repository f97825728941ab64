/* Which signal started the trouble: the fatal one, or one that a crash handler caught first. */
#include "analysis/steps.h"
#include "backends/code.h"
#include "process/evidence.h"
#include "process/machinery.h"
#include "process/roles.h"

#include <elf.h>

enum {
    SIGNAL_FRAME_LIMIT = 64,
    SIGNAL_FRAME_REACH = 16 << 10, /* the largest frame, with AMX state, is under 12 KiB */
    LONGEST_ACCESS = 256,          /* by one instruction: s390's MVC */
    LONGEST_TRAP = 6,
};

/* Whether an instruction that can raise SIGFPE or SIGILL ends at the pc. */
static bool describe_previous(const struct postmortem *postmortem, struct strike *strike)
{
    struct registers at = strike->registers;
    struct instruction_effect *effect = &strike->effect;
    for (unsigned size = LONGEST_TRAP; size; size -= 2) {
        at.pc = strike->registers.pc - size;
        if (code_describe(postmortem->arch, postmortem->memory, &at, effect) &&
            effect->size == size &&
            (effect->kind == INSTRUCTION_DIVIDE || effect->kind == INSTRUCTION_TRAP ||
             effect->kind == INSTRUCTION_UNDEFINED))
            return true;
    }
    *effect = (struct instruction_effect){0};
    return false;
}

static void describe(const struct postmortem *postmortem, struct strike *strike)
{
    const struct signal_info *signal = &strike->signal;
    struct registers at = strike->registers;
    bool late =
        (unsigned)signal->number < 32 && postmortem->arch->late_signals >> signal->number & 1;
    if (late && signal->number == SIGNAL_FPE && !signal->has_address) {
        describe_previous(postmortem, strike);
        return;
    }
    if (late && signal->number != SIGNAL_TRAP)
        at.pc = signal->has_address ? signal->address : at.pc - postmortem->arch->late_trap_size;
    if (!code_describe(postmortem->arch, postmortem->memory, &at, &strike->effect))
        strike->effect = (struct instruction_effect){0};
}

static bool set_fault(struct strike *strike, int number, bool has_address, uint64_t address)
{
    strike->signal =
        (struct signal_info){.number = number, .has_address = has_address, .address = address};
    strike->is_fault = true;
    return true;
}

/* For a compare-and-trap instruction, s390 raises SIGFPE with the code 0. That is also SI_USER, but
 * the instruction's address stands where the sender would. */
static bool is_uncoded_fault(const struct arch *arch, const struct signal_info *signal,
                             const struct registers *registers)
{
    return signal->number == SIGNAL_FPE && arch->late_signals >> SIGNAL_FPE & 1 &&
           signal->has_sender && signal->code == 0 && registers->known &&
           distance_between(signal->address, registers->pc) <= LONGEST_TRAP;
}

static struct strike strike_at(const struct inquest *self, size_t frame,
                               const struct registers *registers, struct signal_info signal)
{
    struct strike strike = {.signal = signal, .frame = frame, .registers = *registers};
    strike.is_fault = signal_is_fault_kind(signal.number) && signal.has_code && signal.code > 0;
    if (is_uncoded_fault(self->postmortem->arch, &signal, registers))
        set_fault(&strike, signal.number, true, signal.address);
    if (registers->known)
        describe(self->postmortem, &strike);
    return strike;
}

static bool access_must_fault(const struct postmortem *postmortem,
                              const struct instruction_effect *effect)
{
    if (!effect->has_address || effect->access == ACCESS_UNKNOWN)
        return false;
    uint64_t address = effect->address;
    const struct segment *segment = core_segment_at(postmortem->core, address);
    if (!segment)
        return !module_set_is_mapped(postmortem->modules, address) ||
               (effect->access == ACCESS_WRITE && module_set_find(postmortem->modules, address));
    return !(segment->flags & (effect->access == ACCESS_WRITE ? PF_W : PF_R | PF_W));
}

/* Without a siginfo: whether the instruction at the pc cannot have run. `hint` is the signal that
 * killed the process, which a handler that re-raises has in common with the fault. */
static bool infer_fault(const struct postmortem *postmortem, struct strike *strike, int hint)
{
    const struct instruction_effect *effect = &strike->effect;
    int memory_signal = hint == SIGNAL_BUS ? SIGNAL_BUS : SIGNAL_SEGV;
    if (!strike->registers.known)
        return false;
    if (!module_set_is_code(postmortem->modules, strike->registers.pc))
        return set_fault(strike, signal_is_fault_kind(hint) ? hint : SIGNAL_SEGV, true,
                         strike->registers.pc);
    if (access_must_fault(postmortem, effect))
        return set_fault(strike, memory_signal, true, effect->address);
    if (effect->has_target && !module_set_is_code(postmortem->modules, effect->target))
        return set_fault(strike, memory_signal, false, 0);
    if (hint == SIGNAL_BUS && effect->has_address &&
        core_mapping_at(postmortem->core, effect->address))
        return set_fault(strike, hint, true, effect->address);
    if (effect->kind == INSTRUCTION_TRAP)
        return set_fault(strike, signal_is_fault_kind(hint) ? hint : SIGNAL_TRAP, false, 0);
    if (effect->kind == INSTRUCTION_UNDEFINED &&
        !(postmortem->arch->late_signals >> SIGNAL_ILL & 1))
        return set_fault(strike, SIGNAL_ILL, false, 0);
    return effect->kind == INSTRUCTION_DIVIDE && hint == SIGNAL_FPE &&
           set_fault(strike, hint, false, 0);
}

static bool is_crash_kind(int number)
{
    return signal_is_fault_kind(number) || number == SIGNAL_ABRT || number == SIGNAL_SYS;
}

/* Without SA_SIGINFO the kernel may leave the siginfo's place as it found it, so it has to fit. */
static bool read_siginfo(const struct postmortem *postmortem, const struct signal_frame *frame,
                         struct signal_info *out)
{
    uint8_t bytes[SIGINFO_SIZE];
    if (!frame->siginfo || !memory_read(postmortem->memory, frame->siginfo, bytes, sizeof bytes))
        return false;
    signal_info_parse(bytes, postmortem->memory, out);
    if (!signal_name(out->number) || !signal_code_name(out->number, out->code))
        return false;
    if (!out->has_address)
        return true;
    if (out->number == SIGNAL_SEGV || out->number == SIGNAL_BUS)
        return !frame->has_fault_address ||
               ((out->address ^ frame->fault_address) & postmortem->arch->address_mask) == 0;
    return distance_between(out->address, frame->interrupted.pc) <= LONGEST_TRAP;
}

/* The kernel copies a thread's last fault into every later signal frame, a timer's included. */
static bool instruction_fits_fault(const struct strike *strike, uint64_t address)
{
    const struct instruction_effect *effect = &strike->effect;
    if (distance_between(address, strike->registers.pc) <= LONGEST_ACCESS)
        return true;
    return effect->has_address ? distance_between(address, effect->address) <= LONGEST_ACCESS
                               : effect->access != ACCESS_UNKNOWN;
}

/* An access that a file's mapping permits can fail only for want of the file's page. */
static int signal_for_page_fault(const struct postmortem *postmortem,
                                 const struct signal_frame *frame)
{
    uint64_t address = frame->fault_address;
    const struct segment *segment = core_segment_at(postmortem->core, address);
    uint32_t needed = frame->access == ACCESS_WRITE     ? PF_W
                      : frame->access == ACCESS_EXECUTE ? PF_X
                                                        : PF_R;
    /* gdb leaves out mapped files, which are there to be read. */
    bool permitted = segment ? segment->flags & needed : needed == PF_R;
    return permitted && core_mapping_at(postmortem->core, address) ? SIGNAL_BUS : SIGNAL_SEGV;
}

static int handled_signal(const struct stack *stack)
{
    size_t handlers = 0;
    for (size_t i = 0; i < stack->count; i++)
        handlers += stack->frames[i].kind == FRAME_SIGNAL;
    return handlers == 1 ? stack->thread->blocked_signal : 0;
}

static bool kernel_marked_a_fault(const struct inquest *self, const struct strike *strike)
{
    uint64_t slots = self->postmortem->arch->set_for_faults, given, interrupted;
    const struct saved_registers *on_entry =
        slots && strike->frame ? self->stack->frames[strike->frame - 1].at.registers : NULL;
    return on_entry && saved_registers_get(on_entry, __builtin_ctzll(slots), &given) &&
           registers_get(&strike->registers, __builtin_ctzll(slots), &interrupted) &&
           given != interrupted;
}

/* SIGILL and SIGFPE leave no address to go by. Returns either if it is the one, or else 0. */
static int quiet_fault(const struct inquest *self, const struct signal_frame *frame,
                       struct strike *strike)
{
    const struct postmortem *postmortem = self->postmortem;
    const struct signal_info *last = &postmortem->core->signal;
    int number = frame->last_fault ? frame->last_fault : handled_signal(self->stack);
    /* A handler that blocks no signal, or many, is known by the one that it passes on. */
    if (!number && last->has_sender && last->sender_pid == postmortem->core->process.pid)
        number = last->number;
    if (number == SIGNAL_ILL || (number == SIGNAL_FPE && !frame->last_fault))
        return number;
    if (!kernel_marked_a_fault(self, strike) || !describe_previous(postmortem, strike))
        return 0;
    const struct instruction_effect *effect = &strike->effect;
    return effect->kind == INSTRUCTION_UNDEFINED ||
                   (effect->kind == INSTRUCTION_TRAP &&
                    effect->size == postmortem->arch->late_trap_size)
               ? SIGNAL_ILL
               : SIGNAL_FPE;
}

static bool strike_without_siginfo(const struct inquest *self, const struct signal_frame *frame,
                                   struct strike *strike)
{
    const struct postmortem *postmortem = self->postmortem;
    unsigned machinery = machinery_from(self->postmortem, self->stack, strike->frame);
    if (machinery & (MACHINERY_ABORT | MACHINERY_DIVISION)) {
        strike->signal.number = machinery & MACHINERY_ABORT ? SIGNAL_ABRT : SIGNAL_FPE;
        return true;
    }
    if (frame->has_fault_address && instruction_fits_fault(strike, frame->fault_address))
        return set_fault(strike, signal_for_page_fault(postmortem, frame), true,
                         frame->fault_address);
    int hint = frame->last_fault                           ? frame->last_fault
               : handled_signal(self->stack) == SIGNAL_BUS ? SIGNAL_BUS
                                                           : postmortem->core->signal.number;
    if (infer_fault(postmortem, strike, hint))
        return true;
    /* Other faults would have shown in the instruction at the pc. A trap may lie before it. */
    int number = quiet_fault(self, frame, strike);
    set_fault(strike, number ? number : SIGNAL_ILL, false, 0);
    describe(postmortem, strike);
    return number || strike->effect.kind == INSTRUCTION_TRAP;
}

/* Whether the signal frame that interrupted frame `index` was made for a crash. */
static bool strike_in_signal_frame(struct inquest *self, size_t index,
                                   const struct signal_frame *frame, struct strike *out)
{
    struct signal_info signal;
    bool found;
    if (read_siginfo(self->postmortem, frame, &signal)) {
        *out = strike_at(self, index, &frame->interrupted, signal);
        int last = self->postmortem->core->signal.number;
        found =
            is_crash_kind(signal.number) || (signal.number == SIGNAL_QUIT && last == SIGNAL_QUIT);
    } else {
        *out = strike_at(self, index, &frame->interrupted, (struct signal_info){0});
        found = strike_without_siginfo(self, frame, out);
        self->handled_unknown_signal |=
            !found && !(machinery_from(self->postmortem, self->stack, index) & MACHINERY_RAISE);
    }
    if (!found)
        self->handled_signal =
            out->is_fault || !out->signal.number ? handled_signal(self->stack) : out->signal.number;
    out->access = out->is_fault && out->signal.has_address ? frame->access : ACCESS_UNKNOWN;
    return found;
}

/* The outermost crash wins: a handler that faults in its turn is only a consequence. */
static bool find_caught_strike(struct inquest *self, struct strike *out)
{
    const struct postmortem *postmortem = self->postmortem;
    size_t seen = 0;
    for (size_t i = self->stack->count; i-- > 1 && seen < SIGNAL_FRAME_LIMIT;) {
        const struct saved_registers *registers = self->stack->frames[i].at.registers;
        if (self->stack->frames[i - 1].kind != FRAME_SIGNAL || !registers)
            continue;
        seen++;
        struct signal_frame frame;
        if (postmortem->arch->read_signal_frame(&registers->origin, postmortem->memory, &frame) &&
            strike_in_signal_frame(self, i, &frame, out))
            return true;
    }
    return false;
}

/* A signal is blocked while its handler runs. If the handler raises it again and returns, it
 * arrives at the faulting instruction, and the used signal frame still lies below the stack. */
static bool find_returned_strike(struct inquest *self, struct strike *out)
{
    const struct postmortem *postmortem = self->postmortem;
    const struct arch *arch = postmortem->arch;
    const struct strike *last = &self->strike;
    uint64_t sp, frame_sp;
    if (!registers_get(&last->registers, arch->sp_slot, &sp))
        return false;
    for (uint64_t below = 8; below <= MIN(sp, SIGNAL_FRAME_REACH); below += 8) {
        struct register_origin origin = last->registers.origin;
        struct signal_frame frame;
        if (arch->recognise_signal_frame(postmortem->memory, (sp - below) & ~UINT64_C(7),
                                         &origin) &&
            arch->read_signal_frame(&origin, postmortem->memory, &frame) &&
            frame.interrupted.pc == last->registers.pc &&
            registers_get(&frame.interrupted, arch->sp_slot, &frame_sp) && frame_sp == sp)
            return strike_in_signal_frame(self, 0, &frame, out);
    }
    /* It was on an alternate stack. The program's own code raises nothing by itself. */
    *out = *last;
    struct system_call call;
    return infer_fault(postmortem, out, last->signal.number) ||
           ((last->signal.number == SIGNAL_ILL || last->signal.number == SIGNAL_FPE) &&
            self->stack->count && self->stack->frames[0].at.place->symbol &&
            frame_level_is_own(self->postmortem, &self->stack->frames[0], 0) &&
            !arch->system_call(&self->stack->thread->notes, postmortem->memory, &call) &&
            set_fault(out, last->signal.number, false, 0));
}

static bool may_follow_a_handler(const struct inquest *self)
{
    const struct core *core = self->postmortem->core;
    const struct signal_info *signal = &core->signal;
    return signal->has_sender && signal->sender_pid == core->process.pid &&
           (is_crash_kind(signal->number) || signal->number == SIGNAL_QUIT) &&
           !(machinery_from(self->postmortem, self->stack, 0) & MACHINERY_RAISE);
}

/* Some dumpers write no siginfo, and leave the signal's number alone to go by. */
static void settle_bare_signal(struct inquest *self)
{
    struct strike *strike = &self->strike;
    int number = strike->signal.number;
    if (strike->signal.has_code || !signal_is_fault_kind(number))
        return;
    if (number == SIGNAL_SEGV || number == SIGNAL_BUS)
        infer_fault(self->postmortem, strike, number);
    strike->is_fault |= !(machinery_from(self->postmortem, self->stack, 0) & MACHINERY_RAISE);
}

/* x86_64 reports no address that is not canonical, and s390 only the page. */
static void refine_address(const struct postmortem *postmortem, struct strike *strike)
{
    struct signal_info *signal = &strike->signal;
    const struct instruction_effect *effect = &strike->effect;
    uint64_t page = postmortem->core->page_size;
    if (!strike->is_fault || (signal->number != SIGNAL_SEGV && signal->number != SIGNAL_BUS))
        return;
    if (signal->has_code && signal->code != SIGNAL_CODE_KERNEL && !signal->has_address)
        return;
    if (signal->has_address) {
        if (effect->has_address && effect->address / page * page == signal->address)
            signal->address = effect->address;
    } else if (access_must_fault(postmortem, effect)) {
        signal->has_address = true;
        signal->address = effect->address;
    } else if (effect->has_target && !module_set_is_code(postmortem->modules, effect->target)) {
        signal->has_address = true;
        signal->address = effect->target;
        strike->access = ACCESS_EXECUTE;
    }
}

void origin_find(struct inquest *self)
{
    struct diagnosis *out = self->out;
    struct registers registers;
    if (!self->postmortem->arch->load_registers(&self->stack->thread->notes, &registers))
        registers = (struct registers){0};
    self->strike = strike_at(self, 0, &registers, self->postmortem->core->signal);
    settle_bare_signal(self);
    refine_address(self->postmortem, &self->strike);
    out->signal = self->strike.signal;

    struct strike first;
    if (!find_caught_strike(self, &first) &&
        !(may_follow_a_handler(self) && find_returned_strike(self, &first)))
        return;
    if (first.signal.number == SIGNAL_FPE && first.is_fault)
        describe(self->postmortem, &first);
    refine_address(self->postmortem, &first);
    self->strike = first;
    out->has_original = true;
    out->original = first.signal;
}
