#include "analysis/signature/trail.h"

#include "base/text.h"
#include "process/evidence.h"
#include "process/script.h"

#include <inttypes.h>

struct walk {
    struct trail *trail;
    const struct trail_rules *rules;
    const struct stack *stack;
    struct map names; /* stable names, by the address of the full one */
};

/* What gcc and clang call when a lambda is used as a function pointer. */
static bool is_lambda_thunk(const char *function)
{
    return text_ends_with(function, "::_FUN") || text_ends_with(function, "::__invoke");
}

static bool counts(const struct walk *walk, const struct place *place, size_t level)
{
    struct code_role role = roles_judge(walk->rules->roles, place, level);
    return !role.is_runtime && !role.is_ignored;
}

static void add_named(struct walk *walk, const struct place_level *level)
{
    struct arena *arena = walk->trail->arena;
    const char *name = map_get(&walk->names, (uintptr_t)level->function);
    if (!name && !is_lambda_thunk(level->function) && (name = walk->rules->name_of(arena, level)))
        map_put(&walk->names, arena, (uintptr_t)level->function, (void *)name);
    trail_add(walk->trail, name, false);
}

void trail_add_address(struct trail *trail, const struct module *module, uint64_t address)
{
    trail_add(trail,
              arena_printf(trail->arena, "%s+0x%" PRIx64, text_file_name(module->path),
                           address - module->start),
              true);
}

/* A function that left by a tail call has no frame, and without DWARF none is rebuilt for it. Its
 * caller's call instruction still names it. */
static void add_tail_caller(struct walk *walk, const struct frame *frame)
{
    struct postmortem *postmortem = walk->rules->postmortem;
    uint64_t callee = evidence_callee(postmortem, frame);
    const struct module *module = callee ? module_set_find(postmortem->modules, callee) : NULL;
    if (!module || roles_module_is_runtime(walk->rules->roles, module) ||
        callee == frame[-1].at.place->function_entry)
        return;
    const struct place *place = place_at(postmortem->debug, callee);
    if (!place || place->function_entry != callee || !place->symbol ||
        strchr(place->symbol->name, '@'))
        return;
    size_t level = place->level_count - 1;
    if (place->levels[level].function && counts(walk, place, level))
        add_named(walk, &place->levels[level]);
}

static void add_frame(struct walk *walk, struct stack_position at)
{
    const struct frame *frame = &walk->stack->frames[at.frame];
    const struct place *place = walk->rules->place_of(frame);
    if (frame->kind == FRAME_INTERPRETED && counts(walk, place, 0))
        trail_add_script(walk->trail, place->levels->file, script_function_name(place));
    if (frame->kind == FRAME_JIT && !place->module && counts(walk, place, 0))
        trail_add(walk->trail, place->levels->function, false);
    for (; frame->kind != FRAME_SIGNAL && place->module && at.level < place->level_count;
         at.level++) {
        const struct place_level *level = &place->levels[at.level];
        bool met_before = level->function && map_get(&walk->names, (uintptr_t)level->function);
        if (!met_before && !counts(walk, place, at.level))
            continue;
        if (level->function) {
            add_named(walk, level);
            continue;
        }
        /* A recursive function has several call sites but one entry. The newest frame keeps its
         * own address, which tells more. */
        uint64_t entry = walk->trail->count && at.frame + 1 < walk->stack->count
                             ? evidence_callee(walk->rules->postmortem, frame + 1)
                             : 0;
        bool plausible = entry && entry <= frame->at.pc && entry >= place->module->start;
        trail_add_address(walk->trail, place->module, plausible ? entry : frame->at.pc);
    }
}

static void follow(struct walk *walk, struct stack_position start, bool start_is_callee)
{
    const struct trail *trail = walk->trail;
    size_t end = MIN(walk->stack->count, start.frame + TRAIL_WINDOW);
    bool only_scripts = false;
    for (size_t i = start.frame; i < end && !trail->ended; i++) {
        const struct frame *frame = &walk->stack->frames[i];
        const struct module *module = frame->at.place->module;
        /* Where an unrelated signal happened to interrupt the program is chance. */
        if (frame->kind == FRAME_SIGNAL && trail->count)
            break;
        /* Past a scan machine frames may be missing, but an interpreter still knows its own. */
        only_scripts |= frame->trust == TRUST_SCAN && !trail->is_scanned;
        if (only_scripts && frame->kind != FRAME_INTERPRETED)
            continue;
        bool follows_callee =
            i > start.frame || (frame->trust == TRUST_BAD_CALL && !start_is_callee);
        if (follows_callee && module && !roles_module_is_runtime(walk->rules->roles, module))
            add_tail_caller(walk, frame);
        add_frame(walk, (struct stack_position){i, i == start.frame ? start.level : 0});
    }
}

void trail_follow(struct trail *trail, const struct trail_rules *rules, const struct stack *stack,
                  struct stack_position start, bool start_is_callee)
{
    struct walk walk = {trail, rules, stack, {0}};
    follow(&walk, start, start_is_callee);
    trail->is_scanned = !trail->count;
    if (trail->is_scanned)
        follow(&walk, start, start_is_callee);
}
