#include "unwind/inference.h"

#include "unwind/call_fit.h"
#include "unwind/routine.h"
#include "unwind/site.h"
#include "unwind/stack_words.h"
#include "unwind/step.h"

enum {
    FRAME_REACH = 64 << 10,
    CODE_BEFORE = 64 << 10, /* how far from the pc a function may start */
    CODE_AFTER = 4 << 10,   /* and how much of what follows is taken for part of it */
    LONGEST_INSTRUCTION = 16,
    CANDIDATE_LIMIT = 32,
    FAILURE_LIMIT = 4, /* for each site and thread */
};

struct inference {
    const struct cfi_row *row;
    struct routine routine; /* from the start that gave the row, to the site */
    unsigned failures;
};

/* The code around a site that belongs to no known function. */
static struct code_range unnamed_code(const struct unwinder *unwinder, const struct site *site)
{
    struct code_range range = {site->address - MIN(site->address, CODE_BEFORE),
                               site->address + CODE_AFTER};
    uint8_t byte;
    if (!module_set_is_code(unwinder->debug->modules, range.end - 1) ||
        !memory_read(unwinder->memory, range.end - 1, &byte, 1))
        range.end -= range.end % CODE_AFTER;
    if (!site->module)
        return range;
    const struct symbol *before = module_symbol_before(site->module, site->address);
    const struct symbol *after = module_symbol_after(site->module, site->address);
    range.start = MAX(range.start, before ? before->start + before->size : site->module->start);
    range.end = MIN(range.end, after ? after->start : site->module->end);
    return range;
}

static struct inference *inference_of(const struct unwinder *unwinder, const struct site *site)
{
    return map_get(&unwinder->walk.inferences, (uintptr_t)site);
}

/* Notes the start, in case it is the one that is believed. */
static const struct cfi_row *analyse(struct unwinder *unwinder, const struct site *site,
                                     struct code_range bounds)
{
    inference_of(unwinder, site)->routine.code.body =
        (struct code_range){bounds.start, site->address + 1};
    return routine_analyse(unwinder, &(struct function_code){.body = bounds}, site);
}

static const struct cfi_row *try_bounds(struct unwinder *unwinder, const struct position *from,
                                        const struct site *caller, uint64_t start, uint64_t end)
{
    if (unwinder->walk.effort < 0)
        return NULL;
    const struct cfi_row *row = analyse(unwinder, from->site, (struct code_range){start, end});
    struct position to;
    return row && step_by_row(unwinder, row, from, &to).outcome == STEP_DONE && to.site == caller
               ? row
               : NULL;
}

static const struct cfi_row *try_caller(struct unwinder *unwinder, const struct position *from,
                                        const struct site *caller, uint64_t slot)
{
    const struct site *site = from->site;
    if (!caller || caller->landing != LANDS_AFTER_CALL)
        return NULL;
    struct reach reach;
    call_reach(unwinder, &caller->call, &reach);
    struct code_range range = unnamed_code(unwinder, site);
    /* What follows the pc may be data or other functions, which can make the analysis give up. */
    uint64_t early_end = site->pc + (site->kind == SITE_RETURN ? 0 : LONGEST_INSTRUCTION);
    const struct cfi_row *row = NULL;
    for (size_t i = 0; !row && i < reach.count; i++) {
        uint64_t start = reach.entries[i] - site->mode;
        if ((reach.entries[i] & unwinder->arch->mode_bit) != site->mode || start < range.start ||
            start > site->address)
            continue;
        row = try_bounds(unwinder, from, caller, start, range.end);
        if (!row && early_end < range.end)
            row = try_bounds(unwinder, from, caller, start, early_end);
    }
    trace_candidate(unwinder, "function start", slot, caller->pc,
                    row ? REASON_START_CONFIRMED : REASON_START_UNCONFIRMED);
    return row;
}

static const struct cfi_row *try_register(struct unwinder *unwinder, const struct position *from,
                                          int slot)
{
    uint64_t value;
    if (!registers_get(&from->registers, slot, &value))
        return NULL;
    value = position_code_pointer(unwinder, from, value);
    return module_set_is_code(unwinder->debug->modules, value)
               ? try_caller(unwinder, from, site_at(unwinder, value, SITE_RETURN), 0)
               : NULL;
}

/* A direct call may have led here by tail calls, unless its target's own code rules that out. */
static bool is_borne_out(struct unwinder *unwinder, const struct position *from,
                         const struct cfi_row *row)
{
    struct position to;
    if (!row || step_by_row(unwinder, row, from, &to).outcome != STEP_DONE)
        return false;
    enum reason reason = !position_is_verified(&to) ? REASON_FOLLOWS_NO_CALL
                         : call_fit(unwinder, to.site, from->site) == FIT_NO
                             ? REASON_CALL_LEADS_ELSEWHERE
                             : REASON_START_GUESSED;
    return trace_candidate(unwinder, "function start", 0, to.registers.pc, reason);
}

static const struct cfi_row *try_guesses(struct unwinder *unwinder, const struct position *from)
{
    const struct site *site = from->site;
    if (!unwinder_spend(unwinder, EFFORT_ANALYSIS))
        return NULL;
    if (site->kind == SITE_INTERRUPTED &&
        code_returns_at_once(unwinder->arch, unwinder->memory, site->pc | site->mode) &&
        is_borne_out(unwinder, from, unwinder->entry_row))
        return unwinder->entry_row;
    struct code_range guesses[GUESS_LIMIT];
    struct function_code around = {.body = unnamed_code(unwinder, site), .mode = site->mode};
    size_t count =
        code_guess_bounds(unwinder->arch, unwinder->memory, &around, site->address, guesses);
    for (size_t i = 0; i < count; i++) {
        const struct cfi_row *row = analyse(unwinder, site, guesses[i]);
        if (is_borne_out(unwinder, from, row))
            return row;
    }
    return NULL;
}

static const struct cfi_row *try_callers(struct unwinder *unwinder, const struct position *from)
{
    const struct cfi_row *row = try_register(unwinder, from, unwinder->arch->link_slot);
    struct stack_words words = stack_words_from(unwinder, from->sp, FRAME_REACH);
    for (int i = 0; !row && i < CANDIDATE_LIMIT && stack_words_next(unwinder, from, &words); i++)
        row = try_caller(unwinder, from, words.site, words.slot);
    /* vfork keeps its return address in a register, since the child shares the stack. */
    for (int slot = 0; !row && from->site->kind == SITE_INTERRUPTED && slot < REGISTER_SLOTS;
         slot++)
        row = try_register(unwinder, from, slot);
    return row ? row : try_guesses(unwinder, from);
}

const struct cfi_row *inference_find_row(struct unwinder *unwinder, const struct position *from)
{
    const struct site *site = from->site;
    if (site->landing == LANDS_OUTSIDE_CODE || site->landing == LANDS_UNVERIFIED)
        return NULL;
    struct map *memo = &unwinder->walk.inferences;
    struct inference *inference = inference_of(unwinder, site);
    if (!inference && (!(inference = ARENA_NEW(unwinder->arena, struct inference)) ||
                       !map_put(memo, unwinder->arena, (uintptr_t)site, inference)))
        return NULL;
    if (!inference->row && inference->failures++ < FAILURE_LIMIT) {
        const struct routine *function = routine_at(unwinder, site->address);
        if (!function || function->is_doubtful)
            inference->row = try_callers(unwinder, from);
    }
    return inference->row;
}

const struct routine *inference_routine(struct unwinder *unwinder, const struct site *site)
{
    const struct inference *inference = inference_of(unwinder, site);
    return inference && inference->row ? &inference->routine : routine_at(unwinder, site->address);
}
