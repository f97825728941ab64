#include "unwind/scan.h"

#include "unwind/call_fit.h"
#include "unwind/outermost.h"
#include "unwind/probe.h"
#include "unwind/routine.h"
#include "unwind/stack_words.h"

enum { SCAN_REACH = 1 << 20, CONFIRMATION_REACH = 64 << 10, CHAIN_LOOKAHEAD = 256 };

struct scan {
    struct unwinder *unwinder;
    const struct position *from;
    const struct site *callee; /* NULL if frames are known to be lost */
    bool needs_proof;
    bool has_fallback; /* `found` holds a candidate that only lacks proof */
    bool awaits_main;  /* `found` holds one that is proven, but gets past main without it */
    bool passed_possible_caller;
    struct position *found;
};

/* For a frame in a module that has only its debug file: whether a call further up leads to it. */
static bool is_confirmed(struct unwinder *unwinder, const struct position *candidate)
{
    const struct routine *routine = routine_at(unwinder, candidate->site->address);
    uint8_t byte;
    if (!routine || memory_read(unwinder->memory, candidate->site->address, &byte, 1))
        return false;
    if (routine_is_main(routine))
        return true; /* libc calls it through a pointer */
    struct stack_words words = stack_words_from(unwinder, candidate->sp, CONFIRMATION_REACH);
    while (stack_words_next(unwinder, candidate, &words))
        if (call_fit(unwinder, words.site, candidate->site) == FIT_YES)
            return true;
    return false;
}

/* Whether a probe got stuck where live frames would and the remains of a finished call would not:
 * far up, past a signal frame, in generated code, or going from the program into a missing library
 * with no known frame above it. */
static bool ends_well(struct unwinder *unwinder, const struct position *candidate,
                      const struct probe *probe)
{
    const struct site *last = probe->last_site;
    if (probe->steps >= DEAD_CHAIN_LIMIT || probe->crossed_signal ||
        (last->landing == LANDS_AFTER_CALL && !last->module))
        return true;
    const struct module *module = candidate->site->module;
    if (last->landing != LANDS_UNVERIFIED || !module || !module->is_executable)
        return false;
    struct stack_words words = stack_words_from(unwinder, probe->last_sp, CONFIRMATION_REACH);
    while (stack_words_next(unwinder, candidate, &words))
        if (words.site->landing == LANDS_AFTER_CALL)
            return false;
    return words.next >= words.end;
}

/* Where a return address does not fix the stack pointer, two kinds of word pass every probe: one
 * from an earlier call of a live function, and a pointer to the function after a noreturn call.
 * Only the call's target can tell them from the real one. */
static bool may_be_leftover(const struct scan *scan, const struct site *site, enum fit fit)
{
    if (fit == FIT_YES || site->landing != LANDS_AFTER_CALL)
        return false;
    const struct routine *next = routine_at(scan->unwinder, site->pc);
    if (next && next->code.body.start == site->pc)
        return true;
    const struct site *callee = scan->callee;
    return fit == FIT_UNKNOWN && callee && callee->module && callee->landing != LANDS_UNVERIFIED &&
           site->call.kind == BRANCH_DIRECT && !routine_at(scan->unwinder, callee->address);
}

/* libc's start-up code leaves dead frames that hang from the very slot that main returns by. So
 * frames that reach the program's entry without main are believed only if none are found with it.
 */
static bool bypasses_main(const struct unwinder *unwinder, const struct probe *probe)
{
    return probe->reached_outermost && !probe->passed_main &&
           outermost_is_on_main_stack(unwinder, probe->last_sp);
}

/* A library that a missing program called, and that calls it in turn, as for a malloc or operator
 * new of its own. Every such call leaves these frames behind, and nothing checks either end. */
static bool is_within_missing_program(const struct scan *scan, const struct probe *probe)
{
    const struct module *module = scan->callee ? scan->callee->module : NULL;
    return module && module->is_executable && probe->steps && probe->last_site->module == module;
}

/* Sets a candidate that nothing refutes against those before it. Returns whether it is final. */
static bool weigh(struct scan *scan, const struct position *candidate, enum fit fit,
                  const struct probe *probe)
{
    struct unwinder *unwinder = scan->unwinder;
    if (scan->awaits_main && !probe->passed_main)
        return false;
    if (probe->verdict == PROBE_PROVEN || fit == FIT_YES) {
        if (!scan->has_fallback || scan->awaits_main || fit == FIT_YES)
            *scan->found = *candidate;
        scan->awaits_main = fit != FIT_YES && !scan->has_fallback && bypasses_main(unwinder, probe);
        scan->has_fallback = true;
        return !scan->awaits_main;
    }
    if (scan->has_fallback || scan->needs_proof)
        return false;
    bool is_likely = fit == FIT_LIKELY && !is_within_missing_program(scan, probe);
    bool is_borne_out = probe->steps ? is_likely || ends_well(unwinder, candidate, probe)
                                     : is_confirmed(unwinder, candidate);
    if (is_borne_out)
        *scan->found = *candidate;
    scan->has_fallback = is_borne_out;
    scan->passed_possible_caller = true;
    return is_borne_out && (is_likely || candidate->is_trampoline);
}

/* Returns whether the scan is over, with its answer in `found`. */
static bool consider(struct scan *scan, const struct chain_link *link)
{
    struct unwinder *unwinder = scan->unwinder;
    struct position candidate;
    if (!position_from_link(unwinder, scan->from, link, &candidate))
        return false;
    if (!position_is_verified(&candidate)) {
        scan->passed_possible_caller |= candidate.site->landing == LANDS_UNVERIFIED;
        return false;
    }
    enum fit fit = scan->callee && !candidate.is_trampoline
                       ? call_fit(unwinder, candidate.site, scan->callee)
                       : FIT_UNKNOWN;
    if (fit == FIT_NO)
        return false;
    if (!link->sp_is_exact && !candidate.is_trampoline &&
        may_be_leftover(scan, candidate.site, fit)) {
        scan->passed_possible_caller = true;
        return false;
    }
    struct probe probe = probe_from(unwinder, &candidate);
    if (probe.verdict == PROBE_REFUTED)
        return false;
    bool is_own_code = candidate.site->module && candidate.site->module->is_executable;
    if (probe.is_unanchored && fit == FIT_UNKNOWN && !(scan->callee && is_own_code)) {
        scan->passed_possible_caller = true;
        return false;
    }
    /* Only the entry code's own stack pointer proves anything about a return into it. */
    if (probe.verdict == PROBE_PROVEN && probe.steps == 0 && scan->needs_proof)
        return false;
    return weigh(scan, &candidate, fit, &probe);
}

/* Any other stack may lie in the heap, with nothing to mark its top. */
static uint64_t reach_from(const struct unwinder *unwinder, uint64_t start)
{
    return outermost_is_on_main_stack(unwinder, start) ? unwinder->initial_sp - start : SCAN_REACH;
}

static bool scan_stack(struct scan *scan, uint64_t start, uint64_t size)
{
    struct unwinder *unwinder = scan->unwinder;
    struct stack_words words = stack_words_from(unwinder, start, size);
    while (stack_words_next(unwinder, scan->from, &words)) {
        struct chain_link link;
        if (unwinder->arch->link_around(unwinder->memory, words.slot, &link) &&
            link.caller_sp >= start && consider(scan, &link))
            return true;
    }
    return scan->has_fallback;
}

/* An interrupted function may have its return address in the link register still, with or without
 * a frame of its own. */
static bool consider_link_register(struct scan *scan, const struct chain_link *chain)
{
    const struct position *from = scan->from;
    const struct arch *arch = scan->unwinder->arch;
    struct chain_link link = {.caller_sp = from->sp, .sp_is_exact = true};
    if (!registers_get(&from->registers, arch->link_slot, &link.return_address) ||
        (chain && position_code_address(scan->unwinder, from, chain->return_address) ==
                      position_code_address(scan->unwinder, from, link.return_address)))
        return false;
    /* After a call of its own, the register points back into the function. */
    const struct routine *function = routine_at(scan->unwinder, from->site->address);
    if (function &&
        routine_contains(function,
                         position_code_address(scan->unwinder, from, link.return_address) - 1))
        return false;
    registers_get(&from->registers, arch->fp_slot, &link.next);
    if (consider(scan, &link) || scan->awaits_main)
        return true;
    link.sp_is_exact = false;
    return consider(scan, &link) || scan->awaits_main;
}

static bool read_link(struct unwinder *unwinder, const struct position *from,
                      struct chain_link *link, struct position *to)
{
    const struct arch *arch = unwinder->arch;
    uint64_t head;
    if (!registers_get(&from->registers, arch->chain_slot, &head))
        head = from->record_hint;
    head &= arch->address_mask;
    struct stack_words stack = stack_words_from(unwinder, from->sp, SCAN_REACH);
    if (head < from->sp || !arch->follow_chain(unwinder->memory, head, link) ||
        link->return_slot >= stack.end || link->caller_sp <= head ||
        !position_from_link(unwinder, from, link, to))
        return false;
    registers_set(&to->registers, arch->chain_slot, link->next);
    return position_is_verified(to) || to->site->landing == LANDS_UNVERIFIED;
}

/* Where the code is missing, a link is believed if the chain goes on to code that is not. */
static bool chain_leads_to_known_code(struct unwinder *unwinder, const struct position *start)
{
    struct position positions[2] = {*start, *start};
    struct chain_link link;
    for (unsigned i = 0; i < CHAIN_LOOKAHEAD; i++) {
        const struct position *from = &positions[i % 2];
        if (position_is_verified(from) || outermost_is_near_stack_top(unwinder, from->sp))
            return true;
        if (!unwinder_spend(unwinder, EFFORT_WORD) ||
            !read_link(unwinder, from, &link, &positions[!(i % 2)]))
            return false;
    }
    return true;
}

static bool find_caller(struct unwinder *unwinder, const struct position *from, struct position *to)
{
    struct scan scan = {unwinder, from, from->site, .found = to};
    struct chain_link link;
    struct position chained;
    enum fit fit = FIT_NO;
    if (read_link(unwinder, from, &link, &chained) && chain_leads_to_known_code(unwinder, &chained))
        fit = call_fit(unwinder, chained.site, from->site);
    if (fit == FIT_NO)
        return consider_link_register(&scan, NULL) ||
               scan_stack(&scan, from->sp, reach_from(unwinder, from->sp));

    /* If this function made no link, the chain's first is its caller's and would skip that. Then
     * the true return address lies before the link. */
    if (fit != FIT_YES && (consider_link_register(&scan, &link) ||
                           scan_stack(&scan, from->sp, link.return_slot - from->sp)))
        return true;
    *to = chained;
    if (!scan.passed_possible_caller)
        to->trust = TRUST_FRAME_POINTER;
    return true;
}

bool scan_for_caller(struct unwinder *unwinder, const struct position *from, struct position *to,
                     uint64_t *cfa)
{
    if (!find_caller(unwinder, from, to))
        return false;
    /* Unless the call leads here, frames may lie between the two. */
    uint64_t sp;
    if (registers_get(&to->registers, unwinder->arch->sp_slot, &sp) &&
        call_fit(unwinder, to->site, from->site) == FIT_YES)
        *cfa = to->sp + unwinder->arch->cfa_above_sp;
    return true;
}

bool scan_past_damage(struct unwinder *unwinder, const struct position *from, uint64_t start,
                      bool needs_proof, struct position *to)
{
    struct scan scan = {unwinder, from, .needs_proof = needs_proof, .found = to};
    return scan_stack(&scan, start, reach_from(unwinder, start));
}
