#include "unwind/call_fit.h"

enum { EXIT_LIMIT = 64, RIVAL_REACH = 2048 };

static void add_target(struct unwinder *unwinder, struct reach *reach,
                       const struct branch_target *target)
{
    uint64_t address = target->address;
    if (target->kind == BRANCH_UNKNOWN ||
        (target->kind == BRANCH_THROUGH_SLOT &&
         !memory_read_word(unwinder->memory, target->address, &address))) {
        reach->is_open = true;
        return;
    }
    address &= unwinder->arch->address_mask;
    for (size_t i = 0; i < reach->count; i++)
        if (reach->entries[i] == address)
            return;
    if (reach->count < REACH_LIMIT)
        reach->entries[reach->count++] = address;
    else
        reach->is_open = true;
}

static bool is_readable(const struct unwinder *unwinder, uint64_t address)
{
    uint8_t byte;
    return memory_read(unwinder->memory, address, &byte, 1);
}

static void follow_jumps(struct unwinder *unwinder, struct reach *reach, uint64_t entry)
{
    const struct code_reader *code = unwinder->arch->code;
    struct branch_target targets[EXIT_LIMIT];
    if (code->stub_target(unwinder->memory, entry, &targets[0])) {
        const struct routine *named = routine_at(unwinder, entry);
        reach->leaves_module |= targets[0].kind == BRANCH_UNKNOWN && !(named && named->name);
        add_target(unwinder, reach, &targets[0]);
        return;
    }
    const struct routine *function = routine_at(unwinder, entry);
    if (!function || !is_readable(unwinder, entry) || !unwinder_spend(unwinder, EFFORT_ANALYSIS)) {
        reach->is_open = true;
        return;
    }
    size_t count = code->exits(unwinder->memory, &function->code, targets, EXIT_LIMIT);
    reach->is_open |= count >= EXIT_LIMIT || function->is_doubtful;
    for (size_t i = 0; i < MIN(count, EXIT_LIMIT); i++)
        add_target(unwinder, reach, &targets[i]);
}

const struct reach *call_reach(struct unwinder *unwinder, const struct branch_target *call)
{
    static const struct reach ANYWHERE = {.is_open = true};
    if (call->kind == BRANCH_UNKNOWN)
        return &ANYWHERE;
    const uint64_t key[] = {call->kind, call->address};
    struct reach *reach = map_get_bytes(&unwinder->reaches, key, sizeof key);
    if (reach)
        return reach;
    reach = ARENA_NEW(unwinder->arena, struct reach);
    if (!reach || !map_put_bytes(&unwinder->reaches, unwinder->arena, key, sizeof key, reach))
        return NULL;
    /* A function pointer in a global variable may have changed since the call. */
    reach->is_open = call->kind == BRANCH_THROUGH_SLOT;
    add_target(unwinder, reach, call);
    for (size_t i = 0; i < reach->count; i++)
        follow_jumps(unwinder, reach, reach->entries[i]);
    return reach;
}

bool call_leads_to(struct unwinder *unwinder, const struct branch_target *call,
                   const struct routine *function)
{
    const struct reach *reach = call_reach(unwinder, call);
    for (size_t i = 0; reach && i < reach->count; i++)
        if (routine_contains(function, reach->entries[i]))
            return true;
    return false;
}

/* With only a debug file, its call sites stand in for the jumps in the code. */
static enum fit fit_by_call_sites(struct unwinder *unwinder, const struct site *caller,
                                  const struct site *callee)
{
    const struct place *from = place_at(unwinder->debug, caller->address);
    const struct place *to = place_at(unwinder->debug, callee->address);
    return from && to && tail_calls_between(unwinder->debug, from, to).count ? FIT_YES : FIT_NO;
}

static enum fit find_fit(struct unwinder *unwinder, const struct site *caller,
                         const struct site *callee)
{
    const struct reach *reach = call_reach(unwinder, &caller->call);
    if (!reach)
        return FIT_UNKNOWN;
    const struct routine *function = routine_at(unwinder, callee->address);
    bool enters_module = reach->leaves_module && callee->module && callee->module != caller->module;
    for (size_t i = 0; i < reach->count; i++) {
        uint64_t entry = reach->entries[i];
        if (function && routine_contains(function, entry))
            return FIT_YES;
        enters_module |= module_set_find(unwinder->debug->modules, entry) == callee->module &&
                         !is_readable(unwinder, entry);
    }
    if (function && caller->call.kind == BRANCH_DIRECT && !is_readable(unwinder, caller->address))
        return fit_by_call_sites(unwinder, caller, callee);
    if (enters_module)
        return FIT_LIKELY;
    return reach->is_open ? FIT_UNKNOWN : FIT_NO;
}

enum fit call_fit(struct unwinder *unwinder, struct site *caller, const struct site *callee)
{
    if (caller->landing != LANDS_AFTER_CALL || callee->landing == LANDS_OUTSIDE_CODE)
        return FIT_UNKNOWN;
    if (caller->fit_callee != callee) {
        caller->fit_callee = callee;
        caller->fit = find_fit(unwinder, caller, callee);
    }
    return caller->fit;
}

static bool find_rival(struct unwinder *unwinder, const struct site *caller,
                       const struct site *callee)
{
    const struct routine *own = routine_at(unwinder, caller->address);
    const struct routine *called = routine_at(unwinder, callee->address);
    if (!called)
        return false;
    struct branch_target rival;
    for (uint64_t pc = caller->pc - RIVAL_REACH; pc != caller->pc + RIVAL_REACH; pc++)
        if ((!own || routine_contains(own, pc - 1)) && unwinder_spend(unwinder, EFFORT_STEP) &&
            unwinder->arch->code->call_before(unwinder->memory, pc, &rival) &&
            call_leads_to(unwinder, &rival, called))
            return true;
    return false;
}

bool call_has_rival(struct unwinder *unwinder, const struct site *caller, const struct site *callee)
{
    const struct site *key[] = {caller, callee};
    bool *answer = map_get_bytes(&unwinder->rivals, key, sizeof key);
    if (!answer) {
        answer = ARENA_NEW(unwinder->arena, bool);
        if (!answer || !map_put_bytes(&unwinder->rivals, unwinder->arena, key, sizeof key, answer))
            return false;
        *answer = find_rival(unwinder, caller, callee);
    }
    return *answer;
}
