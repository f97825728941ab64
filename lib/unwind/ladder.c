#include "unwind/ladder.h"

#include "unwind/call_fit.h"
#include "unwind/outermost.h"
#include "unwind/probe.h"
#include "unwind/routine.h"
#include "unwind/scan.h"
#include "unwind/stack_words.h"

static enum reason reason_of(const struct step *step)
{
    static const enum reason REASONS[] = {
        [STEP_DONE] = REASON_RULE_APPLIES,
        [STEP_OUTERMOST] = REASON_NO_CALLER,
        [STEP_NO_RULE] = REASON_NO_RULE,
        [STEP_NO_BASE] = REASON_BASE_LOST,
        [STEP_MEMORY_MISSING] = REASON_MEMORY_MISSING,
        [STEP_BAD_RETURN] = REASON_NOT_CODE,
        [STEP_LOOP] = REASON_SAME_FRAME,
    };
    return step->outcome == STEP_NO_RULE && step->address ? REASON_RULE_IN_DOUBT
                                                          : REASONS[step->outcome];
}

static struct climb climb_past_smash(struct unwinder *unwinder, const struct position *from,
                                     uint64_t start, uint64_t value, struct position *to)
{
    /* Code that makes a stack by hand, as for a fiber, marks its end with a return address of 0. */
    bool may_be_end = value == 0 && from->site->landing != LANDS_OUTSIDE_CODE &&
                      !outermost_is_on_main_stack(unwinder, start);
    bool found = scan_past_damage(unwinder, from, start, may_be_end, to);
    if (may_be_end && !found)
        return (struct climb){.stop_reason = STOP_OUTERMOST};
    return (struct climb){found, STOP_BAD_RETURN_ADDRESS, value, .is_smashed = true};
}

/* A bad pointer may have been jumped to by some function that the call had entered, so the caller
 * gets only the registers that calls preserve. But code whose calls have a trailer, as on ppc64le,
 * cannot leave by a jump through a pointer. There nothing has run since the call. */
static void keep_scratch_registers(const struct unwinder *unwinder, const struct position *from,
                                   struct position *to)
{
    to->stands_at_call = to->site->call.kind != BRANCH_DIRECT &&
                         code_call_trailer(unwinder->arch, unwinder->memory, to->site->pc);
    if (to->stands_at_call) {
        to->registers.known = from->registers.known & ~SLOT_BIT(unwinder->arch->link_slot);
        memcpy(to->registers.slots, from->registers.slots, sizeof to->registers.slots);
    }
}

/* The pc is no code. If a call led there, or a jump in place of one, the return address is still
 * where any function finds it on entry. */
static struct climb climb_from_nowhere(struct unwinder *unwinder, const struct position *from,
                                       struct position *to)
{
    enum { COMMON_NUMBERS = 64 << 10 }; /* which may lie on the stack by chance */
    uint64_t taken;
    bool returned = arch_came_by_return(unwinder->arch, unwinder->memory, &from->registers, &taken);
    struct step step = step_by_row(unwinder, unwinder->entry_row, from, to);
    enum reason reason = reason_of(&step);
    if (step.outcome == STEP_DONE && !position_is_verified(to) &&
        to->site->landing != LANDS_UNVERIFIED) {
        reason = REASON_FOLLOWS_NO_CALL;
    } else if (step.outcome == STEP_DONE && returned && unwinder->arch->pops_pc &&
               taken >= COMMON_NUMBERS) {
        reason = REASON_PC_WAS_POPPED;
    } else if (step.outcome == STEP_DONE) {
        /* An indirect call explains the pc so well that damage in older frames does not count. */
        struct probe probe = probe_from(unwinder, to, NULL);
        bool is_indirect = position_is_verified(to) && to->site->call.kind != BRANCH_DIRECT;
        to->trust = TRUST_BAD_CALL;
        reason = probe.verdict != PROBE_REFUTED || (is_indirect && !returned)
                     ? REASON_LEFT_BY_A_CALL
                     : probe.objection;
    }
    if (trace_candidate(unwinder, "bad_call", 0, step.address, reason)) {
        keep_scratch_registers(unwinder, from, to);
        return (struct climb){.has_caller = true};
    }
    if (returned)
        return climb_past_smash(unwinder, from, stack_words_start_for(unwinder, from->sp), taken,
                                to);
    if (step.outcome == STEP_MEMORY_MISSING)
        return (struct climb){.stop_reason = STOP_MEMORY_MISSING, .address = step.address};
    return (struct climb){scan_past_damage(unwinder, from, from->sp, false, to),
                          STOP_NO_UNWIND_INFO, .cfa = 0};
}

/* A return address that follows no call may be one that a runtime pushed by hand, or one that was
 * partly overwritten. Believe it if the next step from it makes sense. */
static bool is_credible(struct unwinder *unwinder, const struct position *to)
{
    if (to->site->landing != LANDS_IN_CODE || to->site->kind != SITE_RETURN || to->is_trampoline)
        return true;
    struct position older;
    unwinder->probe_depth++;
    struct step step = step_exactly(unwinder, to, &older);
    unwinder->probe_depth--;
    return step.outcome == STEP_OUTERMOST ||
           (step.outcome == STEP_BAD_RETURN && !step.address &&
            !outermost_is_on_main_stack(unwinder, to->sp)) ||
           (step.outcome == STEP_DONE && position_is_verified(&older)) ||
           (step.outcome == STEP_NO_RULE && !to->site->module);
}

/* Hand-written CFI may leave out a push, which would pass for a smashed stack. So when CFI gives a
 * bad return address, see whether the function's code gives a good one. */
static void overrule_cfi(struct unwinder *unwinder, const struct position *from,
                         struct position *to, struct step *step)
{
    const struct cfi_row *row = routine_second_opinion(unwinder, from->site);
    if (!row)
        return;
    struct step other = step_by_row(unwinder, row, from, to);
    enum reason reason = other.outcome != STEP_DONE  ? reason_of(&other)
                         : !position_is_verified(to) ? REASON_FOLLOWS_NO_CALL
                         : call_fit(unwinder, to->site, from->site) == FIT_NO
                             ? REASON_CALL_LEADS_ELSEWHERE
                             : REASON_RULE_APPLIES;
    if (trace_candidate(unwinder, "prologue", 0, other.address, reason))
        *step = other;
}

/* Whether any older word on the main stack points into code that is not at hand. */
static bool may_have_caller(struct unwinder *unwinder, const struct position *from)
{
    struct stack_words words =
        stack_words_from(unwinder, from->sp, unwinder->initial_sp - from->sp);
    while (stack_words_next(unwinder, from, &words))
        if (words.site->landing == LANDS_UNVERIFIED)
            return true;
    return false;
}

static bool ends_back_chain(const struct unwinder *unwinder, const struct position *from)
{
    const struct arch *arch = unwinder->arch;
    struct chain_link link;
    return arch->follow_chain && arch->chain_slot == arch->sp_slot &&
           arch->follow_chain(unwinder->memory, from->sp, &link) &&
           outermost_is_made_up_caller(unwinder, link.return_address, link.caller_sp);
}

/* On ARM and RISC-V, LLVM does not save the return address of a function that cannot return, such
 * as a signal handler that ends in abort. The trampoline's pc is then lost, and given as 0. */
static bool climb_to_signal_frame(struct unwinder *unwinder, const struct position *from,
                                  struct position *to, uint64_t *cfa)
{
    uint64_t end;
    if (unwinder->arch->link_slot == NO_SLOT || from->site->kind != SITE_RETURN ||
        !routine_cfa(unwinder, from, &end))
        return false;
    struct chain_link link = {.caller_sp = end - unwinder->arch->cfa_above_sp, .sp_is_exact = true};
    if (!position_from_link(unwinder, from, &link, to) || !to->is_trampoline)
        return false;
    *cfa = end;
    to->trust = TRUST_PROLOGUE;
    return trace_candidate(unwinder, "frame end", end, 0, REASON_SIGNAL_FRAME_ADJOINS);
}

static struct climb climb_without_rule(struct unwinder *unwinder, const struct position *from,
                                       struct position *to)
{
    struct climb climb = {.stop_reason = STOP_NO_UNWIND_INFO};
    climb.has_caller = climb_to_signal_frame(unwinder, from, to, &climb.cfa) ||
                       scan_for_caller(unwinder, from, to, &climb.cfa);
    if (climb.has_caller)
        return climb;
    const struct segment *stack = core_segment_at(unwinder->core, from->sp);
    if (ends_back_chain(unwinder, from) ||
        (outermost_is_near_stack_top(unwinder, from->sp) &&
         (outermost_is_near_entry(unwinder, from->site) || !may_have_caller(unwinder, from)))) {
        climb.stop_reason = STOP_OUTERMOST;
    } else if (stack && stack->present < stack->dumped) {
        climb.stop_reason = STOP_MEMORY_MISSING;
        climb.address = MAX(from->sp, stack->start + stack->present);
    }
    return climb;
}

/* The first rung: the kernel's signal frame, or a row. */
static struct step step_with_checks(struct unwinder *unwinder, struct position *from,
                                    struct position *to)
{
    struct step step = step_exactly(unwinder, from, to);
    if (from->is_trampoline) {
        bool done = step.outcome == STEP_DONE;
        trace_candidate(unwinder, "signal_frame", from->signal.signal_frame,
                        done ? to->registers.pc : 0,
                        done ? REASON_KERNEL_SAVED_IT : reason_of(&step));
        return step;
    }
    const char *method = !step.row ? "rule" : step.row->section ? "cfi" : "prologue";
    if (step.outcome == STEP_NO_BASE) {
        trace_candidate(unwinder, method, 0, 0, REASON_BASE_LOST);
        step = probe_for_base(unwinder, step.row, from, to);
        method = "new base";
    }
    bool is_incredible = step.outcome == STEP_DONE && !is_credible(unwinder, to);
    trace_candidate(unwinder, method, 0, step.address,
                    is_incredible ? REASON_FOLLOWS_NO_CALL : reason_of(&step));
    if (is_incredible)
        step.outcome = STEP_BAD_RETURN;
    if (step.outcome == STEP_BAD_RETURN && step.row->section)
        overrule_cfi(unwinder, from, to, &step);
    return step;
}

static struct climb climb_with_guide(struct unwinder *unwinder, const struct position *from,
                                     struct position *to)
{
    to->registers.known = 0;
    to->registers.origin = (struct register_origin){.notes = from->registers.origin.notes};
    to->sp = from->sp;
    to->record_hint = 0;
    to->stands_at_call = false;
    to->trust = TRUST_CFI;
    struct guided_step step =
        unwinder->guide->step(from->site->guide_rule, &unwinder->walk.guided, &from->registers,
                              from->site->kind != SITE_RETURN, &to->registers);
    struct climb climb = {false, step.stop_reason, step.missing_address, .cfa = step.cfa};
    if (!step.has_caller) {
        trace_candidate(unwinder, "runtime", 0, 0,
                        step.stop_reason == STOP_OUTERMOST        ? REASON_NO_CALLER
                        : step.stop_reason == STOP_MEMORY_MISSING ? REASON_MEMORY_MISSING
                                                                  : REASON_NO_RULE);
        return climb;
    }
    uint64_t pc = to->registers.pc;
    if (!(step.caller_was_interrupted ? position_interrupt(unwinder, to, 0)
                                      : position_return(unwinder, to, pc)))
        return (struct climb){.stop_reason = STOP_NO_UNWIND_INFO};
    const struct site *site = to->site;
    bool is_sound = position_is_verified(to) || site->landing == LANDS_UNVERIFIED ||
                    (step.caller_was_interrupted && site->landing != LANDS_OUTSIDE_CODE) ||
                    (site->guide_rule && site->guide_rule->needs_no_call);
    climb.has_caller = trace_candidate(unwinder, "runtime", 0, pc,
                                       is_sound ? REASON_RULE_APPLIES : REASON_FOLLOWS_NO_CALL);
    climb.stop_reason = STOP_BAD_RETURN_ADDRESS;
    climb.address = pc;
    return climb;
}

struct climb ladder_climb(struct unwinder *unwinder, struct position *from, struct position *to)
{
    if (from->site->guide_rule && !from->is_trampoline)
        return climb_with_guide(unwinder, from, to);
    if (from->site->landing == LANDS_OUTSIDE_CODE && !from->is_trampoline)
        return climb_from_nowhere(unwinder, from, to);
    struct step step = step_with_checks(unwinder, from, to);
    struct climb climb = {0};
    switch (step.outcome) {
    case STEP_DONE:
        climb.has_caller = true;
        break;
    case STEP_OUTERMOST:
        climb.stop_reason = STOP_OUTERMOST;
        break;
    case STEP_LOOP:
        climb.stop_reason = STOP_LOOP;
        break;
    case STEP_MEMORY_MISSING:
        climb = (struct climb){.stop_reason = STOP_MEMORY_MISSING, .address = step.address};
        break;
    case STEP_BAD_RETURN:
        climb = climb_past_smash(unwinder, from, step.cfa - unwinder->arch->cfa_above_sp,
                                 step.address, to);
        break;
    case STEP_NO_RULE:
    case STEP_NO_BASE:
        return climb_without_rule(unwinder, from, to);
    }
    climb.cfa = step.cfa;
    return climb;
}
