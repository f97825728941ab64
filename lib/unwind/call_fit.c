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
    struct branch_target targets[EXIT_LIMIT];
    if (module_set_stub_target(unwinder->debug->modules, entry, &targets[0])) {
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
    struct function_code code = function->code;
    code.mode = entry & unwinder->arch->mode_bit;
    size_t count = code_exits(unwinder->arch, unwinder->memory, &code, targets, EXIT_LIMIT);
    reach->is_open |= count >= EXIT_LIMIT || function->is_doubtful;
    for (size_t i = 0; i < MIN(count, EXIT_LIMIT); i++)
        add_target(unwinder, reach, &targets[i]);
}

/* An answer is a fact, to be kept for other threads, only if it did not run out of effort. */
static void remember(struct unwinder *unwinder, struct map *map, const uint64_t key[2],
                     const void *answer, size_t size)
{
    void *copy = unwinder->walk.effort >= 0 ? arena_copy(unwinder->arena, answer, size) : NULL;
    if (copy)
        map_put_bytes(map, unwinder->arena, key, 2 * sizeof *key, copy);
}

void call_reach(struct unwinder *unwinder, const struct branch_target *call, struct reach *out)
{
    const uint64_t key[] = {call->kind, call->address};
    const struct reach *known = map_get_bytes(&unwinder->reaches, key, sizeof key);
    if (known) {
        *out = *known;
        return;
    }
    /* A function pointer in a global variable may have changed since the call. */
    *out = (struct reach){.is_open = call->kind == BRANCH_THROUGH_SLOT};
    add_target(unwinder, out, call);
    for (size_t i = 0; i < out->count; i++)
        follow_jumps(unwinder, out, out->entries[i]);
    remember(unwinder, &unwinder->reaches, key, out, sizeof *out);
}

bool call_leads_to(struct unwinder *unwinder, const struct branch_target *call,
                   const struct routine *function)
{
    struct reach reach;
    call_reach(unwinder, call, &reach);
    for (size_t i = 0; i < reach.count; i++)
        if (routine_contains(function, reach.entries[i]))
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
    struct reach reach;
    call_reach(unwinder, &caller->call, &reach);
    const struct routine *function = routine_at(unwinder, callee->address);
    bool enters_module = reach.leaves_module && callee->module && callee->module != caller->module;
    for (size_t i = 0; i < reach.count; i++) {
        uint64_t entry = reach.entries[i];
        if (function && routine_contains(function, entry))
            return FIT_YES;
        enters_module |= module_set_find(unwinder->debug->modules, entry) == callee->module &&
                         !is_readable(unwinder, entry);
    }
    if (function && caller->call.kind == BRANCH_DIRECT && !is_readable(unwinder, caller->address))
        return fit_by_call_sites(unwinder, caller, callee);
    if (enters_module)
        return FIT_LIKELY;
    return reach.is_open ? FIT_UNKNOWN : FIT_NO;
}

enum fit call_fit(struct unwinder *unwinder, struct site *caller, const struct site *callee)
{
    if (caller->landing != LANDS_AFTER_CALL || callee->landing == LANDS_OUTSIDE_CODE)
        return FIT_UNKNOWN;
    if (caller->fit_callee != callee) {
        caller->fit = find_fit(unwinder, caller, callee);
        caller->fit_callee = unwinder->walk.effort >= 0 ? callee : NULL;
    }
    return caller->fit;
}

static bool find_rival(struct unwinder *unwinder, const struct site *caller,
                       const struct routine *called)
{
    const struct routine *own = routine_at(unwinder, caller->address);
    struct branch_target rival;
    for (uint64_t pc = caller->pc - RIVAL_REACH; pc != caller->pc + RIVAL_REACH; pc++)
        if ((!own || routine_contains(own, pc - 1)) && unwinder_spend(unwinder, EFFORT_STEP) &&
            code_call_before(unwinder->arch, unwinder->memory, pc | caller->mode, &rival) &&
            call_leads_to(unwinder, &rival, called) &&
            (own || code_runs_on_to(unwinder->arch, unwinder->memory, pc | caller->mode,
                                    caller->pc | caller->mode)))
            return true;
    return false;
}

bool call_has_rival(struct unwinder *unwinder, const struct site *caller,
                    const struct routine *callee)
{
    if (!callee)
        return false;
    const uint64_t key[] = {(uintptr_t)caller, callee->code.body.start ^ callee->code.cold.start};
    const bool *known = map_get_bytes(&unwinder->rivals, key, sizeof key);
    bool answer = known ? *known : find_rival(unwinder, caller, callee);
    if (!known)
        remember(unwinder, &unwinder->rivals, key, &answer, sizeof answer);
    return answer;
}
