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
    CANDIDATE_LIMIT = 32,
    FAILURE_LIMIT = 4, /* for each site, on different stacks */
};

/* The code around a site that belongs to no known function. */
static struct code_range unnamed_code(const struct site *site)
{
    struct code_range range = {site->address - MIN(site->address, CODE_BEFORE),
                               site->address + CODE_AFTER};
    if (!site->module)
        return range;
    const struct symbol *before = module_symbol_before(site->module, site->address);
    const struct symbol *after = module_symbol_after(site->module, site->address);
    range.start = MAX(range.start, before ? before->start + before->size : site->module->start);
    range.end = MIN(range.end, after ? after->start : site->module->end);
    return range;
}

static const struct cfi_row *try_caller(struct unwinder *unwinder, const struct position *from,
                                        const struct site *caller)
{
    const struct reach *reach =
        caller && caller->landing == LANDS_AFTER_CALL ? call_reach(unwinder, caller) : NULL;
    struct code_range range = unnamed_code(from->site);
    for (size_t i = 0; reach && i < reach->count; i++) {
        uint64_t start = reach->entries[i];
        if (start < range.start || start > from->site->address ||
            !unwinder_spend(unwinder, EFFORT_ANALYSIS))
            continue;
        const struct cfi_row *row = routine_analyse(
            unwinder, &(struct function_code){.body = {start, range.end}}, from->site);
        struct position to;
        if (row && step_by_row(unwinder, row, from, &to).outcome == STEP_DONE && to.site == caller)
            return row;
    }
    return NULL;
}

static const struct cfi_row *try_callers(struct unwinder *unwinder, const struct position *from)
{
    const struct cfi_row *row = NULL;
    uint64_t link;
    if (registers_get(&from->registers, unwinder->arch->link_slot, &link))
        row =
            try_caller(unwinder, from,
                       site_at(unwinder, position_code_address(unwinder, from, link), SITE_RETURN));
    struct stack_words words = stack_words_from(unwinder, from->sp, FRAME_REACH);
    for (int i = 0; !row && i < CANDIDATE_LIMIT && stack_words_next(unwinder, from, &words); i++)
        row = try_caller(unwinder, from, words.site);
    return row;
}

const struct cfi_row *inference_find_row(struct unwinder *unwinder, const struct position *from)
{
    struct site *site = from->site;
    uint8_t byte;
    if (site->failed_inferences >= FAILURE_LIMIT || site->landing == LANDS_OUTSIDE_CODE ||
        !memory_read(unwinder->memory, site->address, &byte, 1))
        return NULL;
    const struct routine *function = routine_at(unwinder, site->address);
    if (!function || function->is_doubtful)
        site->row = try_callers(unwinder, from);
    site->failed_inferences += !site->row;
    site->row_is_doubtful = true;
    return site->row;
}
