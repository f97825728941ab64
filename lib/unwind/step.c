#include "unwind/step.h"

#include "dwarf/expression.h"
#include "unwind/inference.h"
#include "unwind/outermost.h"
#include "unwind/site.h"

enum { SIGNAL_FRAME_REACH = 64 << 10, SIGNAL_FRAME_ALIGNMENT = 8 };

static bool knows_sp(const struct unwinder *unwinder, const struct position *position)
{
    uint64_t sp;
    return registers_get(&position->registers, unwinder->arch->sp_slot, &sp);
}

static bool find_signal_frame(struct unwinder *unwinder, struct position *position)
{
    const struct site *site = position->site;
    struct register_origin *signal = &position->signal;
    *signal = (struct register_origin){position->registers.origin.notes, position->sp,
                                       .whole_context = true};
    if (knows_sp(unwinder, position)) {
        if (!site->trampoline)
            return unwinder->arch->recognise_signal_frame(unwinder->memory, position->sp, signal);
        signal->signal_frame -= site->trampoline_popped;
        signal->signal_layout = site->trampoline->layout;
        return true;
    }
    /* The frame chain led here, and gives only a lower bound for the stack pointer. So search from
     * there to the next frame record, which the kernel puts just past a signal frame. */
    uint64_t room = position->record_hint - position->sp;
    if (room > SIGNAL_FRAME_REACH)
        room = site->trampoline ? SIGNAL_FRAME_REACH : 0;
    for (uint64_t offset = 0; offset < room && unwinder_spend(unwinder, EFFORT_WORD);
         offset += SIGNAL_FRAME_ALIGNMENT)
        if (unwinder->arch->recognise_signal_frame(unwinder->memory, position->sp + offset,
                                                   signal)) {
            position->sp += offset;
            registers_set(&position->registers, unwinder->arch->sp_slot, position->sp);
            return true;
        }
    return false;
}

static void take_sp(const struct unwinder *unwinder, struct position *position)
{
    if (registers_get(&position->registers, unwinder->arch->sp_slot, &position->sp))
        position->sp &= unwinder->arch->address_mask;
}

bool position_interrupt(struct unwinder *unwinder, struct position *position, int signal)
{
    const struct arch *arch = unwinder->arch;
    uint64_t pc = position->registers.pc, link;
    bool is_late = signal > 0 && signal < 32 && arch->late_signals >> signal & 1 &&
                   module_set_is_code(unwinder->debug->modules, pc - 1);
    position->site = site_at(unwinder, pc | position->registers.origin.mode,
                             is_late ? SITE_PAST_FAULT : SITE_INTERRUPTED);
    if (!position->site)
        return false;
    take_sp(unwinder, position);
    position->record_hint = 0;
    position->stands_at_call = false;
    /* With a signal frame at the stack pointer, the pc may be an unknown trampoline. But where
     * calls push nothing, it may as well be the handler's first instruction. The link register
     * tells: it equals the pc only once the handler has returned. */
    bool may_have_returned = !registers_get(&position->registers, arch->link_slot, &link) ||
                             position_code_address(unwinder, position, link) == pc;
    position->is_trampoline =
        (position->site->trampoline || may_have_returned) && find_signal_frame(unwinder, position);
    return true;
}

bool position_return(struct unwinder *unwinder, struct position *position, uint64_t address)
{
    position->registers.pc = position_code_address(unwinder, position, address);
    const struct site *site = position->site =
        site_at(unwinder, position_code_pointer(unwinder, position, address), SITE_RETURN);
    if (!site)
        return false;
    position->registers.origin.mode = site->mode;
    take_sp(unwinder, position);
    position->is_trampoline = (site->trampoline || site->landing != LANDS_AFTER_CALL) &&
                              find_signal_frame(unwinder, position);
    return true;
}

static void start_caller(const struct position *callee, struct position *caller)
{
    caller->registers.known = 0;
    caller->registers.origin = (struct register_origin){.notes = callee->registers.origin.notes};
    caller->sp = callee->sp;
    caller->stands_at_call = false;
}

bool position_from_link(struct unwinder *unwinder, const struct position *callee,
                        const struct chain_link *link, struct position *out)
{
    start_caller(callee, out);
    out->sp = link->caller_sp;
    out->record_hint = link->next;
    out->trust = TRUST_SCAN;
    if (link->sp_is_exact)
        registers_set(&out->registers, unwinder->arch->sp_slot, link->caller_sp);
    return position_return(unwinder, out, link->return_address);
}

/* Some signal frames have no siginfo to name their signal. Then take the one that the thread
 * blocks, or SIGILL if the instruction before the pc is a trap. */
static int signal_of_frame(const struct unwinder *unwinder, const struct signal_frame *frame)
{
    enum { SIGNAL_ILL = 4 };
    const struct arch *arch = unwinder->arch;
    uint64_t number;
    if (frame->siginfo && memory_read_unsigned(unwinder->memory, frame->siginfo, 4, &number))
        return (int)number;
    if (unwinder->walk.thread->blocked_signal || !arch->late_trap_size)
        return unwinder->walk.thread->blocked_signal;
    struct registers before = frame->interrupted;
    before.pc -= arch->late_trap_size;
    struct instruction_effect effect;
    return code_describe(arch, unwinder->memory, &before, &effect) &&
                   effect.kind == INSTRUCTION_TRAP
               ? SIGNAL_ILL
               : 0;
}

static struct step step_through_signal(struct unwinder *unwinder, const struct position *from,
                                       struct position *to)
{
    struct signal_frame frame;
    if (!unwinder->arch->read_signal_frame(&from->signal, unwinder->memory, &frame))
        return (struct step){STEP_MEMORY_MISSING, .address = from->signal.signal_frame};
    int number = signal_of_frame(unwinder, &frame);
    to->registers = frame.interrupted;
    to->trust = TRUST_SIGNAL_FRAME;
    return (struct step){.outcome =
                             position_interrupt(unwinder, to, number) ? STEP_DONE : STEP_NO_RULE};
}

static enum step_outcome evaluate(const struct unwinder *unwinder, const struct cfi_rule *rule,
                                  const struct registers *registers, uint64_t cfa, uint64_t *value)
{
    return expression_evaluate_cfi(unwinder->arch, unwinder->memory, registers, cfa, rule->ops,
                                   rule->op_count, value) == VALUE_OK
               ? STEP_DONE
               : STEP_NO_RULE;
}

/* After STEP_MEMORY_MISSING, `value` is the address. */
static inline enum step_outcome apply_rule(const struct unwinder *unwinder,
                                           const struct cfi_rule *rule,
                                           const struct registers *registers, uint64_t cfa,
                                           uint64_t *value)
{
    uint64_t address = cfa + rule->offset;
    switch (rule->kind) {
    case CFI_UNDEFINED:
        return STEP_NO_RULE;
    case CFI_SAME_VALUE:
        return registers_get(registers, rule->slot, value) ? STEP_DONE : STEP_NO_RULE;
    case CFI_IN_REGISTER:
        if (!registers_get(registers, rule->source_slot, value))
            return STEP_NO_RULE;
        if (unwinder->float_slots & SLOT_BIT(rule->source_slot))
            *value >>= unwinder->arch->word_shift_in_float;
        *value += rule->offset;
        return STEP_DONE;
    case CFI_VALUE_OFFSET:
        *value = address;
        return STEP_DONE;
    case CFI_VALUE_EXPRESSION:
        return evaluate(unwinder, rule, registers, cfa, value);
    case CFI_AT_EXPRESSION:
        if (evaluate(unwinder, rule, registers, cfa, &address) != STEP_DONE)
            return STEP_NO_RULE;
        break;
    case CFI_AT_OFFSET:
        break;
    }
    bool is_float = rule->slot != NO_SLOT && unwinder->float_slots & SLOT_BIT(rule->slot);
    if (memory_read_unsigned(unwinder->memory, address, is_float ? 8 : unwinder->arch->word_size,
                             value))
        return STEP_DONE;
    *value = address;
    return STEP_MEMORY_MISSING;
}

/* What a callee may clobber is lost to the caller, even if this callee saved it. */
static void restore_registers(const struct unwinder *unwinder, const struct cfi_row *row,
                              const struct registers *from, uint64_t cfa, struct registers *to)
{
    to->known = from->known & row->same_value;
    for (uint64_t rest = to->known; rest; rest &= rest - 1)
        to->slots[__builtin_ctzll(rest)] = from->slots[__builtin_ctzll(rest)];
    uint64_t wanted = row->signal_frame ? UINT64_MAX : unwinder->arch->callee_saved;
    for (const struct cfi_rule *rule = row->rules; rule < row->rules + row->rule_count; rule++) {
        uint64_t value;
        if (wanted & SLOT_BIT(rule->slot) &&
            apply_rule(unwinder, rule, from, cfa, &value) == STEP_DONE)
            registers_set(to, rule->slot, value);
    }
}

static struct step find_return_address(struct unwinder *unwinder, const struct cfi_row *row,
                                       const struct position *from)
{
    struct step step = {.row = row};
    bool has_base = row->cfa.kind == CFI_IN_REGISTER;
    if (apply_rule(unwinder, &row->cfa, &from->registers, 0, &step.cfa) != STEP_DONE)
        return (struct step){.outcome = has_base ? STEP_NO_BASE : STEP_NO_RULE, .row = row};
    step.cfa &= unwinder->arch->address_mask;
    step.outcome =
        apply_rule(unwinder, &row->return_address, &from->registers, step.cfa, &step.address);
    if (step.outcome == STEP_MEMORY_MISSING && has_base &&
        row->cfa.source_slot != unwinder->arch->sp_slot &&
        !module_set_is_mapped(unwinder->debug->modules, step.address))
        return (struct step){STEP_NO_BASE, .row = row};
    return step;
}

struct step step_by_row(struct unwinder *unwinder, const struct cfi_row *row,
                        const struct position *from, struct position *to)
{
    struct step step = find_return_address(unwinder, row, from);
    if (step.outcome != STEP_DONE)
        return step;
    start_caller(from, to);
    to->trust = row->section ? TRUST_CFI : TRUST_PROLOGUE;
    const struct register_origin *origin = &from->registers.origin;
    if ((origin->whole_context || origin->follows_context) && !row->signal_frame) {
        to->registers.origin = *origin;
        to->registers.origin.whole_context = false;
        to->registers.origin.follows_context = true;
    }
    restore_registers(unwinder, row, &from->registers, step.cfa, &to->registers);
    to->sp = step.cfa - unwinder->arch->cfa_above_sp;
    /* An s390 leaf saves the stack pointer in a floating-point register, which a core may lack. */
    if (!knows_sp(unwinder, to))
        registers_set(&to->registers, unwinder->arch->sp_slot, to->sp);
    to->record_hint = row->same_value & SLOT_BIT(unwinder->arch->fp_slot) ? from->record_hint : 0;
    to->registers.pc = position_code_address(unwinder, from, step.address);
    to->registers.origin.mode = step.address & unwinder->arch->mode_bit;
    if (!(row->signal_frame ? position_interrupt(unwinder, to, 0)
                            : position_return(unwinder, to, step.address)))
        return (struct step){.outcome = STEP_NO_RULE};
    bool from_memory =
        row->return_address.kind == CFI_AT_OFFSET || row->return_address.kind == CFI_AT_EXPRESSION;
    if (to->site->landing == LANDS_OUTSIDE_CODE && !to->is_trampoline && !row->signal_frame)
        step.outcome = STEP_BAD_RETURN;
    else if (to->site == from->site && (to->sp == from->sp || !from_memory))
        step.outcome = STEP_LOOP;
    return step;
}

/* Where the entry point jumps to its C code, that code's return address is whatever happened to be
 * there. Such a caller is known by its stack pointer, which is the one the program started with. */
static bool is_older_than_entry(struct unwinder *unwinder, const struct step *step,
                                const struct position *to)
{
    if (step->outcome == STEP_BAD_RETURN &&
        outermost_is_made_up_caller(unwinder, to->registers.pc, to->sp))
        return true;
    return outermost_is_stack_top(unwinder, to->sp) && !to->is_trampoline &&
           !outermost_is_near_entry(unwinder, to->site);
}

struct step step_exactly(struct unwinder *unwinder, const struct position *from,
                         struct position *to)
{
    if (from->is_trampoline)
        return step_through_signal(unwinder, from, to);
    struct site *site = from->site;
    const struct cfi_row *row = site_row(unwinder, site);
    if (site->is_outermost ||
        (site->kind == SITE_RETURN && outermost_is_stack_top(unwinder, from->sp))) {
        uint64_t cfa; /* for the variables of an entry function written in C */
        bool has_cfa =
            row && apply_rule(unwinder, &row->cfa, &from->registers, 0, &cfa) == STEP_DONE;
        return (struct step){STEP_OUTERMOST, .cfa = has_cfa ? cfa : 0};
    }
    bool is_doubtful = !row || site->row_is_doubtful;
    if (!row)
        row = inference_find_row(unwinder, from);
    if (!row && !(row = site->body_row))
        return (struct step){.outcome = STEP_NO_RULE};
    struct step step = step_by_row(unwinder, row, from, to);
    if (step.outcome != STEP_DONE && step.outcome != STEP_BAD_RETURN)
        return step;
    if (is_older_than_entry(unwinder, &step, to))
        step.outcome = STEP_OUTERMOST;
    else if (is_doubtful && !position_is_verified(to))
        step = (struct step){STEP_NO_RULE, .address = step.address};
    return step;
}
