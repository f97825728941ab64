#include "unwind/probe.h"

#include "unwind/call_fit.h"
#include "unwind/outermost.h"
#include "unwind/routine.h"
#include "unwind/site.h"
#include "unwind/stack_words.h"

#include <elf.h>

enum { PROOF_STEPS = 64, FRAME_REACH = 256 << 10, START_UP_REACH = 256 };

/* makecontext plants a function's start as a return address, on a stack that the program made. On
 * the system's own stacks such a word is far more often a function pointer. */
static bool may_be_planted(struct unwinder *unwinder, const struct position *position)
{
    const struct segment *stack = core_segment_at(unwinder->core, position->sp);
    return outermost_is_planted_return(unwinder, position->site) &&
           stack != stack_words_own_stack(unwinder);
}

/* Lazy binding leaves many frames behind. A program gets into that code only through a PLT. */
static bool is_finished_binding(const struct unwinder *unwinder, const struct site *site,
                                const struct site *caller)
{
    uint64_t linker;
    if (caller->call.kind != BRANCH_UNKNOWN || !caller->module || !caller->module->is_executable ||
        !site->module || !core_auxv(unwinder->core, AT_BASE, &linker) ||
        site->module->start != linker)
        return false;
    /* musl's dynamic linker is its libc too. */
    const struct symbol *symbol = module_symbol_at(site->module, site->address);
    return !symbol || symbol->binding == STB_LOCAL;
}

static bool is_refuted(struct unwinder *unwinder, const struct position *from,
                       const struct position *to, unsigned steps)
{
    if (from->is_trampoline || to->is_trampoline)
        return false;
    if (to->site->landing == LANDS_IN_CODE && to->site->kind == SITE_RETURN)
        return !may_be_planted(unwinder, to);
    /* The frames of a finished call lead up to a slot that a later call has reused. */
    enum fit fit = call_fit(unwinder, to->site, from->site);
    return fit == FIT_NO ||
           (fit != FIT_YES && steps < DEAD_CHAIN_LIMIT && from->site->kind == SITE_RETURN &&
            (is_finished_binding(unwinder, from->site, to->site) ||
             call_has_rival(unwinder, to->site, from->site)));
}

/* Whether the next return address above is that of the code that starts a thread. */
static bool is_below_thread_start(struct unwinder *unwinder, const struct position *position)
{
    struct stack_words words = stack_words_from(unwinder, position->sp,
                                                START_UP_REACH + 2U * unwinder->arch->cfa_above_sp);
    while (stack_words_next(unwinder, position, &words))
        if (words.site->landing == LANDS_AFTER_CALL) {
            site_row(unwinder, words.site);
            return words.site->is_outermost;
        }
    return false;
}

/* A stripped musl has neither rules nor symbols for the functions that call main or a thread's. */
static bool is_start_up_frame(struct unwinder *unwinder, const struct position *position)
{
    const struct site *site = position->site;
    if (outermost_is_near_stack_top(unwinder, position->sp))
        return position_is_verified(position) || outermost_is_near_entry(unwinder, site);
    return site->landing == LANDS_AFTER_CALL && site->call.kind == BRANCH_UNKNOWN &&
           is_below_thread_start(unwinder, position);
}

/* A function that main left for by a jump stands in its place, below libc's indirect call. */
static bool is_in_main(struct unwinder *unwinder, const struct site *site,
                       const struct site *caller)
{
    const struct routine *routine = routine_at(unwinder, site->address);
    if (routine_is_main(routine))
        return true;
    struct module *module = site->module;
    if (!routine || !module->is_executable || caller->call.kind == BRANCH_DIRECT)
        return false;
    const struct symbol *main = module_symbol_named(module, "main");
    return main &&
           call_leads_to(unwinder, &(struct branch_target){BRANCH_DIRECT, .address = main->start},
                         routine);
}

/* A frame of any size, as with alloca, can be stretched to reach whichever indirect call is next.
 */
static bool is_unanchored(struct unwinder *unwinder, const struct position *from,
                          const struct position *to)
{
    return to->trust == TRUST_SCAN && from->site->row->cfa.source_slot != unwinder->arch->sp_slot &&
           call_fit(unwinder, to->site, from->site) != FIT_YES &&
           !is_in_main(unwinder, from->site, to->site);
}

/* Looking for a base runs probes of its own, which must not look for one in turn. */
static struct probe run_probe(struct unwinder *unwinder, const struct position *start,
                              bool may_find_base)
{
    struct position positions[2] = {*start, *start};
    struct probe probe = {.verdict = PROBE_STUCK};
    for (; probe.steps < PROOF_STEPS; probe.steps++) {
        struct position *from = &positions[probe.steps % 2], *to = &positions[!(probe.steps % 2)];
        if (!unwinder_spend(unwinder, EFFORT_STEP))
            return (struct probe){.verdict = PROBE_REFUTED};
        probe.last_site = from->site;
        probe.last_sp = from->sp;
        probe.crossed_signal |= from->is_trampoline;
        struct step step = from->site->landing == LANDS_OUTSIDE_CODE && !from->is_trampoline
                               ? step_by_row(unwinder, unwinder->entry_row, from, to)
                               : step_exactly(unwinder, from, to);
        if (step.outcome == STEP_NO_BASE && may_find_base) {
            step = probe_for_base(unwinder, from, to);
            probe.is_unanchored |=
                !probe.steps && step.outcome == STEP_DONE && is_unanchored(unwinder, from, to);
        }
        probe.reached_outermost =
            step.outcome == STEP_OUTERMOST ||
            (step.outcome == STEP_NO_RULE && probe.steps && is_start_up_frame(unwinder, from));
        if (probe.reached_outermost)
            break;
        if (step.outcome == STEP_BAD_RETURN || step.outcome == STEP_LOOP ||
            (step.outcome == STEP_DONE && is_refuted(unwinder, from, to, probe.steps)))
            probe.verdict = PROBE_REFUTED;
        if (probe.verdict == PROBE_REFUTED)
            return probe;
        if (step.outcome != STEP_DONE) {
            /* Without libc's file, main is as far as anything gets. */
            if (probe.passed_main)
                break;
            return probe;
        }
        probe.passed_main |= is_in_main(unwinder, from->site, to->site);
    }
    probe.verdict = PROBE_PROVEN;
    return probe;
}

struct probe probe_from(struct unwinder *unwinder, const struct position *start)
{
    return run_probe(unwinder, start, true);
}

/* Returns false unless the CFA gives a real return address that the frames above bear out. */
static bool try_cfa(struct unwinder *unwinder, struct position *from, uint64_t cfa,
                    struct position *to, struct probe *probe)
{
    const struct cfi_row *row = from->site->row;
    uint64_t base = cfa - row->cfa.offset;
    registers_set(&from->registers, row->cfa.source_slot, base);
    *probe = (struct probe){.verdict = PROBE_STUCK};
    if (base < from->sp || step_by_row(unwinder, row, from, to).outcome != STEP_DONE ||
        !position_is_verified(to))
        return false;
    *probe = run_probe(unwinder, to, false);
    return probe->verdict != PROBE_REFUTED;
}

/* A frame pointer points to where its function saved the one before. */
static bool try_frame_record(struct unwinder *unwinder, struct position *from, uint64_t record,
                             struct position *to)
{
    const struct cfi_row *row = from->site->row;
    struct probe probe;
    for (const struct cfi_rule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->slot == unwinder->arch->fp_slot && rule->kind == CFI_AT_OFFSET)
            return record && try_cfa(unwinder, from, record - rule->offset, to, &probe) &&
                   call_fit(unwinder, to->site, from->site) != FIT_NO;
    return false;
}

/* With the frame's size known but not its place, any return address above can be made to suit. So
 * the call has to lead here, or be the first that comes. */
static bool search_for_cfa(struct unwinder *unwinder, struct position *from, struct position *to)
{
    const struct cfi_row *row = from->site->row;
    bool size_is_known = row->cfa.source_slot == unwinder->arch->sp_slot;
    bool is_first = true;
    struct stack_words words = stack_words_from(
        unwinder, from->sp + row->cfa.offset + row->return_address.offset, FRAME_REACH);
    while (stack_words_next(unwinder, from, &words)) {
        if (words.site->landing != LANDS_AFTER_CALL && !words.site->trampoline)
            continue;
        struct probe probe;
        if (try_cfa(unwinder, from, words.slot - row->return_address.offset, to, &probe)) {
            enum fit fit = call_fit(unwinder, to->site, from->site);
            if (fit == FIT_YES)
                return true;
            if (probe.verdict == PROBE_PROVEN)
                return fit != FIT_NO && (is_first || !size_is_known);
        }
        /* Its own caller is there, and is dead. */
        if (probe.verdict == PROBE_REFUTED && call_fit(unwinder, words.site, from->site) == FIT_YES)
            return false;
        is_first = false;
    }
    return false;
}

/* Most functions with a frame pointer have a frame of one size all the same. */
static bool find_cfa_by_size(struct unwinder *unwinder, const struct position *from, uint64_t *cfa)
{
    struct site *site = from->site;
    int sp_slot = unwinder->arch->sp_slot;
    if (!registers_get(&from->registers, sp_slot, cfa))
        return false;
    if (!site->has_looked_for_frame_size && unwinder->effort > 0) {
        site->has_looked_for_frame_size = true;
        const struct routine *routine = routine_at(unwinder, site->address);
        const struct cfi_row *row =
            routine ? routine_analyse(unwinder, &routine->code, site) : NULL;
        if (row && row->cfa.source_slot == sp_slot)
            site->frame_size = row->cfa.offset;
    }
    *cfa += site->frame_size;
    return site->frame_size;
}

static struct step step_with_base(struct unwinder *unwinder, struct position *from,
                                  struct position *to)
{
    const struct cfi_row *row = from->site->row;
    uint64_t cfa;
    struct step step = {.outcome = STEP_DONE};
    enum frame_trust trust = from->site->row_trust;
    if (find_cfa_by_size(unwinder, from, &cfa)) {
        registers_set(&from->registers, row->cfa.source_slot, cfa - row->cfa.offset);
        step = step_by_row(unwinder, row, from, to);
        trust = TRUST_PROLOGUE;
    } else if (!try_frame_record(unwinder, from, from->record_hint, to)) {
        if (row->return_address.kind != CFI_AT_OFFSET || !search_for_cfa(unwinder, from, to))
            return (struct step){.outcome = STEP_NO_RULE};
        to->registers.origin.follows_context = false;
        trust = TRUST_SCAN;
    }
    to->trust = trust;
    step.cfa = from->registers.slots[row->cfa.source_slot] + row->cfa.offset;
    return step;
}

struct step probe_for_base(struct unwinder *unwinder, struct position *from, struct position *to)
{
    if (from->site->row->cfa.source_slot == NO_SLOT)
        return (struct step){.outcome = STEP_NO_RULE};
    const struct registers original = from->registers;
    struct step step = step_with_base(unwinder, from, to);
    /* An interrupted frame's registers are facts, garbage or not. */
    if (!step.cfa || original.origin.whole_context)
        from->registers = original;
    return step;
}
