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
    const struct site *callee;     /* NULL if frames are known to be lost */
    const struct chain_link *link; /* the frame chain's candidate, if it has one */
    bool needs_proof;
    bool is_holding;  /* `found` holds a candidate that stands unless a better one turns up */
    bool awaits_main; /* it is held for REASON_BYPASSES_MAIN */
    bool passed_possible_caller;
    struct position *found;
};

/* With only a debug file there is no code, and often no CFI, to unwind a candidate by. Believe it
 * if an older return address on the stack follows a call to its function. */
static bool is_called_by_older_frame(struct unwinder *unwinder, const struct position *candidate)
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

/* Dead frames soon run into a live one that refutes them. So a probe that merely got stuck speaks
 * for its candidate if it went far, crossed a signal frame, or stopped in generated code. So does
 * one that went from the program into a missing library, if no older word could be a known frame.
 */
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

/* On some targets a return address may lie anywhere in its frame, so a probe has to search for the
 * frame's end, and two kinds of false word pass. One is a function pointer, where the function
 * before it ends in a call that never returns. The other is left from an earlier call by a function
 * that is still live. Only the call's target tells them from the real one. */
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

/* libc runs constructors from the same frame as main, so their dead frames unwind to the program's
 * entry as well as live ones. Believe frames that get there without main only if none do with it.
 */
static bool bypasses_main(const struct unwinder *unwinder, const struct probe *probe)
{
    return probe->reached_outermost && !probe->passed_main &&
           outermost_is_on_main_stack(unwinder, probe->last_sp);
}

/* A missing program may call a library that calls back into it, as to its own malloc. Every such
 * call leaves dead frames behind, and without the program's code neither of their ends can be
 * checked. */
static bool is_within_missing_program(const struct scan *scan, const struct probe *probe)
{
    const struct module *module = scan->callee ? scan->callee->module : NULL;
    return module && module->is_executable && probe->steps && probe->last_site->module == module;
}

/* Sets a candidate that nothing refutes against the one that is held, if any. */
static enum reason weigh(struct scan *scan, const struct position *candidate, enum fit fit,
                         const struct probe *probe)
{
    struct unwinder *unwinder = scan->unwinder;
    if (scan->awaits_main && !probe->passed_main)
        return REASON_WORSE_THAN_HELD;
    if (fit == FIT_YES)
        return REASON_CALL_LEADS_HERE;
    if (probe->verdict == PROBE_PROVEN) {
        if (scan->is_holding)
            return scan->awaits_main ? REASON_UNWINDS_TO_START : REASON_BEARS_OUT_HELD;
        if (!bypasses_main(unwinder, probe))
            return REASON_UNWINDS_TO_START;
        return scan->link && !probe->met_link ? REASON_MISSES_CHAIN : REASON_BYPASSES_MAIN;
    }
    if (scan->is_holding || scan->needs_proof)
        return scan->is_holding ? REASON_WORSE_THAN_HELD : REASON_NEEDS_PROOF;
    bool is_likely = fit == FIT_LIKELY && !is_within_missing_program(scan, probe);
    if (probe->steps ? !is_likely && !ends_well(unwinder, candidate, probe)
                     : !is_called_by_older_frame(unwinder, candidate))
        return REASON_UNPROVEN;
    return is_likely                  ? REASON_CALL_ENTERS_MODULE
           : candidate->is_trampoline ? REASON_SIGNAL_FRAME_FOLLOWS
           : probe->steps             ? REASON_STUCK_WHERE_LIVE
                                      : REASON_CALLED_BY_OLDER_FRAME;
}

static enum reason judge(struct scan *scan, const struct chain_link *link,
                         const struct position *candidate)
{
    struct unwinder *unwinder = scan->unwinder;
    struct site *site = candidate->site;
    if (!position_is_verified(candidate))
        return site->landing == LANDS_UNVERIFIED ? REASON_CODE_MISSING : REASON_FOLLOWS_NO_CALL;
    /* On s390 and ppc64le a frame holds the return address of its function's own latest call. */
    if (scan->callee && scan->callee->kind == SITE_RETURN && link->sp_is_exact &&
        link->caller_sp == scan->from->sp)
        return REASON_OWN_CALL;
    enum fit fit = scan->callee && !candidate->is_trampoline
                       ? call_fit(unwinder, site, scan->callee)
                       : FIT_UNKNOWN;
    if (fit == FIT_NO)
        return REASON_CALL_LEADS_ELSEWHERE;
    if (!link->sp_is_exact && !candidate->is_trampoline && may_be_leftover(scan, site, fit))
        return REASON_MAY_BE_LEFT_OVER;
    struct probe probe = probe_from(unwinder, candidate, scan->link);
    if (probe.verdict == PROBE_REFUTED)
        return probe.objection;
    bool is_own_code = site->module && site->module->is_executable;
    if (probe.is_unanchored && fit == FIT_UNKNOWN && !(scan->callee && is_own_code))
        return REASON_FRAME_STRETCHED;
    /* Any return address into the entry code is outermost at once, which proves nothing. */
    if (probe.verdict == PROBE_PROVEN && probe.steps == 0 && scan->needs_proof)
        return REASON_NEEDS_PROOF;
    return weigh(scan, candidate, fit, &probe);
}

/* Returns whether the scan is over, with its answer in `found`. */
static bool consider(struct scan *scan, const char *method, const struct chain_link *link)
{
    struct position candidate;
    if (!position_from_link(scan->unwinder, scan->from, link, &candidate))
        return false;
    enum reason reason = judge(scan, link, &candidate);
    enum decision decision = reason_decision(reason);
    scan->passed_possible_caller |= decision == DECISION_DOUBTED;
    if (decision >= DECISION_HELD && reason != REASON_BEARS_OUT_HELD) {
        *scan->found = candidate;
        scan->is_holding = true;
        scan->awaits_main = reason == REASON_BYPASSES_MAIN;
    }
    return trace_candidate(scan->unwinder, method, link->return_slot, candidate.registers.pc,
                           reason);
}

/* Only the main stack has a known end. Any other may lie in the heap, with nothing to mark it. */
static uint64_t reach_from(const struct unwinder *unwinder, uint64_t start)
{
    return outermost_is_on_main_stack(unwinder, start) ? unwinder->initial_sp - start : SCAN_REACH;
}

static bool link_around(const struct unwinder *unwinder, uint64_t slot, struct chain_link *out)
{
    if (unwinder->arch->link_around)
        return unwinder->arch->link_around(unwinder->memory, slot, out);
    *out = (struct chain_link){.return_slot = slot, .caller_sp = slot + unwinder->arch->word_size};
    return memory_read_word(unwinder->memory, slot, &out->return_address);
}

static bool scan_stack(struct scan *scan, uint64_t start, uint64_t size)
{
    struct unwinder *unwinder = scan->unwinder;
    struct stack_words words = stack_words_from(unwinder, start, size);
    while (stack_words_next(unwinder, scan->from, &words)) {
        struct chain_link link;
        if (!link_around(unwinder, words.slot, &link) || link.caller_sp < start)
            trace_candidate(unwinder, "scan", words.slot, words.site->pc, REASON_OUT_OF_PLACE);
        else if (consider(scan, "scan", &link))
            return true;
    }
    if (unwinder->walk.effort < 0)
        trace_candidate(unwinder, "scan", words.next, 0, REASON_EFFORT_SPENT);
    return scan->is_holding;
}

/* On s390 and ppc64le a function that makes no call may have a frame, and so a link, and yet leave
 * the place for its return address as some earlier function wrote it. */
static bool is_in_callers_frame(const struct chain_link *link)
{
    return link->return_slot >= link->caller_sp;
}

/* An interrupted function may have its return address in the link register still, with or without
 * a frame of its own. */
static bool consider_link_register(struct scan *scan)
{
    const struct chain_link *chain = scan->link;
    const struct position *from = scan->from;
    const struct arch *arch = scan->unwinder->arch;
    struct chain_link link = {.caller_sp = from->sp, .sp_is_exact = true};
    if (!registers_get(&from->registers, arch->link_slot, &link.return_address))
        return false;
    uint64_t pc = position_code_address(scan->unwinder, from, link.return_address);
    if (chain && position_code_address(scan->unwinder, from, chain->return_address) == pc)
        return false;
    const struct routine *function = routine_at(scan->unwinder, from->site->address);
    if (function && routine_contains(function, pc - 1))
        return trace_candidate(scan->unwinder, "link register", 0, pc, REASON_OWN_CALL);
    registers_get(&from->registers, arch->fp_slot, &link.next);
    if (consider(scan, "link register, no frame", &link) || scan->awaits_main)
        return true;
    link.sp_is_exact = chain && is_in_callers_frame(chain);
    link.caller_sp = link.sp_is_exact ? chain->caller_sp : from->sp;
    return consider(scan, "link register", &link) || scan->awaits_main;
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
    if (head < from->sp || !arch->follow_chain ||
        !arch->follow_chain(unwinder->memory, head, link) || link->return_slot >= stack.end ||
        link->caller_sp <= from->sp || !position_from_link(unwinder, from, link, to))
        return false;
    registers_set(&to->registers, arch->chain_slot, link->next);
    return true;
}

static bool may_follow_call(const struct position *position)
{
    return position_is_verified(position) || position->site->landing == LANDS_UNVERIFIED;
}

/* Where the code is missing, a link is believed if the chain goes on to code that is not, or for
 * CHAIN_LOOKAHEAD links. Looking twice as far settles that for as many of the next links too, which
 * keeps a long chain's cost linear. */
static bool chain_leads_to_known_code(struct unwinder *unwinder, const struct position *from,
                                      const struct position *start)
{
    struct thread_walk *walk = &unwinder->walk;
    bool is_settled = walk->believed_links && from->record_hint == walk->next_head;
    walk->next_head = start->record_hint;
    if (is_settled) {
        walk->believed_links--;
        return true;
    }
    struct position positions[2];
    struct chain_link link;
    unsigned count = 0;
    for (const struct position *at = start; count < 2 * CHAIN_LOOKAHEAD;
         at = &positions[count++ % 2]) {
        if (position_is_verified(at) || outermost_is_near_stack_top(unwinder, at->sp)) {
            count += CHAIN_LOOKAHEAD;
            break;
        }
        struct position *next = &positions[count % 2];
        if (!unwinder_spend(unwinder, EFFORT_WORD) || !read_link(unwinder, at, &link, next) ||
            !may_follow_call(next))
            break;
    }
    walk->believed_links = count - MIN(count, CHAIN_LOOKAHEAD);
    return count >= CHAIN_LOOKAHEAD;
}

static enum reason judge_link(struct unwinder *unwinder, const struct position *from,
                              const struct position *chained)
{
    if (!may_follow_call(chained))
        return REASON_FOLLOWS_NO_CALL;
    if (!chain_leads_to_known_code(unwinder, from, chained))
        return REASON_CHAIN_BREAKS;
    enum fit fit = call_fit(unwinder, chained->site, from->site);
    return fit == FIT_NO    ? REASON_CALL_LEADS_ELSEWHERE
           : fit == FIT_YES ? REASON_CALL_LEADS_HERE
                            : REASON_NEXT_IN_CHAIN;
}

static bool find_caller(struct unwinder *unwinder, const struct position *from, struct position *to)
{
    struct scan scan = {unwinder, from, from->site, .found = to};
    struct chain_link link;
    struct position chained;
    enum reason reason = REASON_OUT_OF_PLACE;
    if (read_link(unwinder, from, &link, &chained)) {
        reason = judge_link(unwinder, from, &chained);
        trace_candidate(unwinder, "frame_pointer", link.return_slot, chained.registers.pc, reason);
    }
    if (reason_decision(reason) == DECISION_REJECTED)
        return consider_link_register(&scan) ||
               scan_stack(&scan, from->sp, reach_from(unwinder, from->sp));

    /* If this function made no link of its own, the chain's first is its caller's, and following it
     * would skip that caller. The true return address is then newer than the link, so look there.
     */
    if (reason == REASON_NEXT_IN_CHAIN) {
        scan.link = &link;
        if (consider_link_register(&scan))
            return true;
        bool may_be_stale = scan.passed_possible_caller && is_in_callers_frame(&link);
        if (scan_stack(&scan, from->sp, link.return_slot - from->sp))
            return true;
        if (may_be_stale) {
            trace_candidate(unwinder, "frame_pointer", link.return_slot, chained.registers.pc,
                            REASON_MAY_BE_STALE);
            return read_link(unwinder, &chained, &link, to) && may_follow_call(to);
        }
    }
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
