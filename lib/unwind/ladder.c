#include "unwind/ladder.h"

#include "unwind/call_fit.h"
#include "unwind/outermost.h"
#include "unwind/probe.h"
#include "unwind/routine.h"
#include "unwind/scan.h"
#include "unwind/stack_words.h"

/* Whether the pc of an interrupted frame is what a return instruction has just taken. */
static bool came_by_return(const struct unwinder *unwinder, const struct position *from,
                           uint64_t *taken)
{
    const struct arch *arch = unwinder->arch;
    bool known = arch->link_slot == NO_SLOT
                     ? memory_read_word(unwinder->memory, from->sp - arch->word_size, taken)
                     : registers_get(&from->registers, arch->link_slot, taken);
    return known && position_code_address(unwinder, from, *taken) ==
                        position_code_address(unwinder, from, from->registers.pc);
}

static struct climb climb_past_smash(struct unwinder *unwinder, const struct position *from,
                                     uint64_t start, uint64_t value, struct position *to)
{
    /* Zero is also how those who make a stack by hand mark its end. */
    bool may_be_end = value == 0 && from->site->landing != LANDS_OUTSIDE_CODE &&
                      !outermost_is_on_main_stack(unwinder, start);
    bool found = scan_past_damage(unwinder, from, start, may_be_end, to);
    if (may_be_end && !found)
        return (struct climb){.stop_reason = STOP_OUTERMOST};
    return (struct climb){found, STOP_BAD_RETURN_ADDRESS, value, .is_smashed = true};
}

/* The pc is no code. A call, or a jump in place of one, leaves things as at a function's entry. */
static struct climb climb_from_nowhere(struct unwinder *unwinder, const struct position *from,
                                       struct position *to)
{
    uint64_t taken;
    bool returned = came_by_return(unwinder, from, &taken);
    struct step step = step_by_row(unwinder, unwinder->entry_row, from, to);
    if (step.outcome == STEP_MEMORY_MISSING && !returned)
        return (struct climb){.stop_reason = STOP_MEMORY_MISSING, .address = step.address};
    if (step.outcome == STEP_DONE &&
        (position_is_verified(to) || to->site->landing == LANDS_UNVERIFIED)) {
        /* Damage further up does not make this any less of a call. */
        struct probe probe = probe_from(unwinder, to);
        bool is_indirect = position_is_verified(to) && to->site->call.kind != BRANCH_DIRECT;
        to->trust = TRUST_BAD_CALL;
        if (probe.verdict != PROBE_REFUTED || (is_indirect && !returned))
            return (struct climb){.has_caller = true};
    }
    if (returned)
        return climb_past_smash(unwinder, from, stack_words_start_for(unwinder, from->sp), taken,
                                to);
    return (struct climb){scan_past_damage(unwinder, from, from->sp, false, to),
                          STOP_NO_UNWIND_INFO, .cfa = 0};
}

/* Some runtimes push return addresses that no call left. So does a partial overwrite, but then the
 * frames above make no sense. */
static bool is_credible(struct unwinder *unwinder, const struct position *to)
{
    if (to->site->landing != LANDS_IN_CODE || to->site->kind != SITE_RETURN || to->is_trampoline)
        return true;
    struct position above;
    struct step step = step_exactly(unwinder, to, &above);
    return step.outcome == STEP_OUTERMOST ||
           (step.outcome == STEP_BAD_RETURN && !step.address &&
            !outermost_is_on_main_stack(unwinder, to->sp)) ||
           (step.outcome == STEP_DONE && position_is_verified(&above)) ||
           (step.outcome == STEP_NO_RULE && !to->site->module);
}

/* Hand-written CFI may leave out a push, which would pass for a smashed stack. */
static void overrule_cfi(struct unwinder *unwinder, const struct position *from,
                         struct position *to, struct step *step)
{
    const struct routine *routine = routine_at(unwinder, from->site->address);
    const struct cfi_row *row = routine && unwinder->effort > 0
                                    ? routine_analyse(unwinder, &routine->code, from->site)
                                    : NULL;
    if (!row)
        return;
    struct step other = step_by_row(unwinder, row, from, to);
    if (other.outcome != STEP_DONE || !position_is_verified(to) ||
        call_fit(unwinder, to->site, from->site) == FIT_NO)
        return;
    *step = other;
    to->trust = from->site->row_trust = TRUST_PROLOGUE;
    from->site->row = row;
}

/* Whether a word above points into code that is not at hand. */
static bool may_have_caller(struct unwinder *unwinder, const struct position *from)
{
    struct stack_words words =
        stack_words_from(unwinder, from->sp, unwinder->initial_sp - from->sp);
    while (stack_words_next(unwinder, from, &words))
        if (words.site->landing == LANDS_UNVERIFIED)
            return true;
    return false;
}

static struct climb climb_without_rule(struct unwinder *unwinder, const struct position *from,
                                       struct position *to)
{
    struct climb climb = {.stop_reason = STOP_NO_UNWIND_INFO};
    const struct segment *stack = core_segment_at(unwinder->core, from->sp);
    if (scan_for_caller(unwinder, from, to, &climb.cfa)) {
        climb.has_caller = true;
    } else if (outermost_is_near_stack_top(unwinder, from->sp) &&
               (outermost_is_near_entry(unwinder, from->site) ||
                !may_have_caller(unwinder, from))) {
        climb.stop_reason = STOP_OUTERMOST;
    } else if (stack && stack->present < stack->dumped) {
        climb.stop_reason = STOP_MEMORY_MISSING;
        climb.address = MAX(from->sp, stack->start + stack->present);
    }
    return climb;
}

struct climb ladder_climb(struct unwinder *unwinder, struct position *from, struct position *to)
{
    if (from->site->landing == LANDS_OUTSIDE_CODE && !from->is_trampoline)
        return climb_from_nowhere(unwinder, from, to);
    struct step step = step_exactly(unwinder, from, to);
    if (step.outcome == STEP_NO_BASE)
        step = probe_for_base(unwinder, from, to);
    if (step.outcome == STEP_DONE && !is_credible(unwinder, to))
        step.outcome = STEP_BAD_RETURN;
    if (step.outcome == STEP_BAD_RETURN && from->site->row_trust == TRUST_CFI)
        overrule_cfi(unwinder, from, to, &step);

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
