#include "unwind/probe.h"

#include "unwind/call_fit.h"
#include "unwind/inference.h"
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

/* Lazy binding leaves many dead frames of the dynamic linker behind. A program enters that code
 * only through its PLT, so they cannot belong to one of its indirect calls. */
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

/* What speaks against a step that a probe has made, or REASON_RULE_APPLIES if nothing does. */
static enum reason find_objection(struct unwinder *unwinder, const struct position *from,
                                  const struct position *to, unsigned steps)
{
    if (from->is_trampoline || to->is_trampoline)
        return REASON_RULE_APPLIES;
    if (to->site->landing == LANDS_IN_CODE && to->site->kind == SITE_RETURN)
        return may_be_planted(unwinder, to) ? REASON_RULE_APPLIES : REASON_OLDER_RETURN_BAD;
    /* Dead frames unwind well until they reach the slot where their first call put its return
     * address. A later call has reused that slot, and gives them away if it leads elsewhere. */
    enum fit fit = call_fit(unwinder, to->site, from->site);
    if (fit == FIT_NO)
        return REASON_OLDER_CALL_ELSEWHERE;
    return fit != FIT_YES && steps < DEAD_CHAIN_LIMIT && from->site->kind == SITE_RETURN &&
                   (is_finished_binding(unwinder, from->site, to->site) ||
                    call_has_rival(unwinder, to->site, inference_routine(unwinder, from->site)))
               ? REASON_FINISHED_CALL
               : REASON_RULE_APPLIES;
}

/* Whether the next older return address is in the code that starts a thread. */
static bool is_called_by_thread_start(struct unwinder *unwinder, const struct position *position)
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
           is_called_by_thread_start(unwinder, position);
}

/* If main ends in a tail call, the function that it jumped to stands in its place. */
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

/* A frame whose size varies, as with alloca, can be stretched to whichever return address comes
 * next. If that one's call is indirect, the step to it is no evidence of anything. */
static bool is_unanchored(struct unwinder *unwinder, const struct cfi_row *row,
                          const struct position *from, const struct position *to)
{
    return to->trust == TRUST_SCAN && row->cfa.source_slot != unwinder->arch->sp_slot &&
           call_fit(unwinder, to->site, from->site) != FIT_YES &&
           !is_in_main(unwinder, from->site, to->site);
}

static struct probe refuted(enum reason objection)
{
    return (struct probe){PROBE_REFUTED, .objection = objection};
}

/* Looking for a base runs probes of its own, which must not look for one in turn. */
static struct probe unwind_from(struct unwinder *unwinder, const struct position *start,
                                const struct chain_link *link, bool may_find_base)
{
    struct position positions[2] = {*start, *start};
    struct probe probe = {.verdict = PROBE_STUCK};
    for (; probe.steps < PROOF_STEPS; probe.steps++) {
        struct position *from = &positions[probe.steps % 2], *to = &positions[!(probe.steps % 2)];
        if (!unwinder_spend(unwinder, EFFORT_STEP))
            return refuted(REASON_EFFORT_SPENT);
        probe.last_site = from->site;
        probe.last_sp = from->sp;
        probe.crossed_signal |= from->is_trampoline;
        struct step step = from->site->landing == LANDS_OUTSIDE_CODE && !from->is_trampoline
                               ? step_by_row(unwinder, unwinder->entry_row, from, to)
                               : step_exactly(unwinder, from, to);
        if (step.outcome == STEP_NO_BASE && may_find_base) {
            step = probe_for_base(unwinder, step.row, from, to);
            probe.is_unanchored |= !probe.steps && step.outcome == STEP_DONE &&
                                   is_unanchored(unwinder, step.row, from, to);
        }
        probe.reached_outermost =
            step.outcome == STEP_OUTERMOST ||
            (step.outcome == STEP_NO_RULE && probe.steps && is_start_up_frame(unwinder, from));
        if (probe.reached_outermost)
            break;
        if (step.outcome == STEP_BAD_RETURN || step.outcome == STEP_LOOP)
            return refuted(REASON_OLDER_RETURN_BAD);
        if (step.outcome != STEP_DONE) {
            /* Without libc's file, main is as far as anything gets. */
            if (probe.passed_main)
                break;
            return probe;
        }
        enum reason objection = find_objection(unwinder, from, to, probe.steps);
        if (objection != REASON_RULE_APPLIES)
            return refuted(objection);
        if (link && !probe.met_link && step.address == link->return_address &&
            to->sp > link->return_slot) {
            /* gcc copies the return address when it realigns the stack, and a dead frame of just
             * the right size can end at the copy. */
            if (link->sp_is_exact && to->sp != link->caller_sp)
                return refuted(REASON_MISSES_CHAIN);
            probe.met_link = true;
        }
        probe.passed_main |= is_in_main(unwinder, from->site, to->site);
    }
    probe.verdict = PROBE_PROVEN;
    return probe;
}

static struct probe run_probe(struct unwinder *unwinder, const struct position *start,
                              const struct chain_link *link, bool may_find_base)
{
    unwinder->probe_depth++;
    struct probe probe = unwind_from(unwinder, start, link, may_find_base);
    unwinder->probe_depth--;
    return probe;
}

struct probe probe_from(struct unwinder *unwinder, const struct position *start,
                        const struct chain_link *link)
{
    return run_probe(unwinder, start, link, true);
}

/* A search for the value of the register that a row counts the CFA from. */
struct base_search {
    struct unwinder *unwinder;
    const struct cfi_row *row;
    struct position *from, *to;
    struct step step; /* the latest that was tried */
};

static void step_with_cfa(struct base_search *search, uint64_t cfa)
{
    const struct cfi_row *row = search->row;
    registers_set(&search->from->registers, row->cfa.source_slot, cfa - row->cfa.offset);
    search->step = step_by_row(search->unwinder, row, search->from, search->to);
    search->step.cfa = cfa;
}

/* Probes from the caller that this CFA gives. REASON_OUT_OF_PLACE means that it gives none. */
static struct probe try_cfa(struct base_search *search, uint64_t cfa)
{
    if (cfa - search->row->cfa.offset < search->from->sp)
        return refuted(REASON_OUT_OF_PLACE);
    step_with_cfa(search, cfa);
    return search->step.outcome == STEP_DONE && position_is_verified(search->to)
               ? run_probe(search->unwinder, search->to, NULL, false)
               : refuted(REASON_OUT_OF_PLACE);
}

/* The frame chain may have left a hint of the frame pointer. That points to where the function
 * saved its caller's, and the row says how far from the CFA that is. */
static bool try_frame_record(struct base_search *search)
{
    const struct cfi_row *row = search->row;
    uint64_t record = search->from->record_hint;
    for (const struct cfi_rule *rule = row->rules; rule < row->rules + row->rule_count; rule++)
        if (rule->slot == search->unwinder->arch->fp_slot && rule->kind == CFI_AT_OFFSET)
            return record && try_cfa(search, record - rule->offset).verdict != PROBE_REFUTED &&
                   call_fit(search->unwinder, search->to->site, search->from->site) != FIT_NO;
    return false;
}

/* Tries each older return address as the frame's own. The CFA can be made to suit any of them, so
 * take one whose call leads here, or else the first from which unwinding reaches the start. Where
 * only the stack pointer is lost, the frame's size is fixed, and none may be passed over for that.
 */
static bool search_for_cfa(struct base_search *search)
{
    struct unwinder *unwinder = search->unwinder;
    const struct cfi_row *row = search->row;
    const struct position *from = search->from;
    bool size_is_known = row->cfa.source_slot == unwinder->arch->sp_slot;
    bool is_first = true;
    struct stack_words words = stack_words_from(
        unwinder, from->sp + row->cfa.offset + row->return_address.offset, FRAME_REACH);
    while (stack_words_next(unwinder, from, &words)) {
        if (words.site->landing != LANDS_AFTER_CALL && !words.site->trampoline)
            continue;
        struct probe probe = try_cfa(search, words.slot - row->return_address.offset);
        bool is_refuted = probe.verdict == PROBE_REFUTED;
        enum fit fit = is_refuted && probe.objection == REASON_OUT_OF_PLACE
                           ? FIT_UNKNOWN
                           : call_fit(unwinder, words.site, from->site);
        enum reason reason = is_refuted                      ? probe.objection
                             : fit == FIT_YES                ? REASON_CALL_LEADS_HERE
                             : fit == FIT_NO                 ? REASON_CALL_LEADS_ELSEWHERE
                             : probe.verdict != PROBE_PROVEN ? REASON_UNPROVEN
                             : is_first || !size_is_known    ? REASON_UNWINDS_TO_START
                                                             : REASON_FRAME_STRETCHED;
        if (trace_candidate(unwinder, "frame end", words.slot, words.site->pc, reason))
            return true;
        /* The frame ends before any live caller's, and is dead if its own caller is. */
        if (probe.verdict == PROBE_PROVEN || fit == FIT_YES)
            return false;
        is_first = false;
    }
    return false;
}

/* Most functions with a frame pointer have a frame of fixed size all the same, which their code
 * shows. */
static bool try_frame_size(struct base_search *search)
{
    int sp_slot = search->unwinder->arch->sp_slot;
    uint64_t sp;
    if (!registers_get(&search->from->registers, sp_slot, &sp))
        return false;
    const struct cfi_row *row = routine_second_opinion(search->unwinder, search->from->site);
    if (!row || row->cfa.source_slot != sp_slot || !row->cfa.offset)
        return false;
    step_with_cfa(search, sp + row->cfa.offset);
    search->to->trust = TRUST_PROLOGUE;
    return true;
}

struct step probe_for_base(struct unwinder *unwinder, const struct cfi_row *row,
                           struct position *from, struct position *to)
{
    if (row->cfa.source_slot == NO_SLOT)
        return (struct step){.outcome = STEP_NO_RULE};
    const struct registers original = from->registers;
    struct base_search search = {unwinder, row, .from = from, .to = to};
    bool found = try_frame_size(&search) || try_frame_record(&search);
    if (!found && row->return_address.kind == CFI_AT_OFFSET && search_for_cfa(&search)) {
        found = true;
        to->registers.origin.follows_context = false;
        to->trust = TRUST_SCAN;
    }
    /* An interrupted frame's registers are facts, garbage or not. */
    if (!found || original.origin.whole_context)
        from->registers = original;
    return found ? search.step : (struct step){.outcome = STEP_NO_RULE};
}
