/* The crash signature. docs/triage.md describes the method; any change to what is hashed needs
 * a new version. */
#include "analysis/stable_text.h"
#include "analysis/steps.h"
#include "base/output.h"
#include "base/text.h"
#include "process/evidence.h"
#include "process/roles.h"

#include <inttypes.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    SIGNATURE_VERSION = 1,
    NAMED_FRAMES = 4,
    NAMELESS_FRAMES = 16, /* the first dozen may be abort machinery that cannot be recognised */
    WINDOW = 512,         /* frames searched for recursion */
    FUNCTION_LIMIT = 64,
    RARE = 16, /* a function this many times rarer than the commonest is outside the cycle */
};

struct function {
    const char *name;
    bool nameless;
    size_t count;
    size_t first, last; /* its innermost and outermost appearance */
};

/* The distinct functions of the program's own on a stack, innermost first. */
struct trail {
    struct postmortem *postmortem;
    struct function functions[FUNCTION_LIMIT];
    size_t count, appearances;
    struct map names; /* stable names, by the address of the full one */
    bool ended;
};

struct name_list {
    ARRAY(const char *) names;
};

/* C's, or a Rust crate's. */
static bool is_main(const char *name)
{
    const char *scope_end = strchr(name, ':');
    return strcmp(name, "main") == 0 || (scope_end && strcmp(scope_end, "::main") == 0);
}

static void trail_add(struct trail *trail, const char *name, bool nameless)
{
    /* main says nothing, and is gone if it makes a tail call. */
    if (name && is_main(name))
        trail->ended = true;
    if (!name || (trail->ended && trail->count))
        return;
    size_t i = 0;
    while (i < trail->count && strcmp(trail->functions[i].name, name) != 0)
        i++;
    if (i == FUNCTION_LIMIT)
        return;
    if (i == trail->count)
        trail->functions[trail->count++] =
            (struct function){name, nameless, .first = trail->appearances};
    trail->functions[i].count++;
    trail->functions[i].last = trail->appearances++;
}

/* What gcc and clang call when a lambda is used as a function pointer. */
static bool is_lambda_thunk(const char *function)
{
    return text_ends_with(function, "::_FUN") || text_ends_with(function, "::__invoke");
}

static void trail_add_named(struct trail *trail, const char *function)
{
    struct arena *arena = &trail->postmortem->arena;
    const char *name = map_get(&trail->names, (uintptr_t)function);
    if (!name && !is_lambda_thunk(function) && (name = stable_name(arena, function)))
        map_put(&trail->names, arena, (uintptr_t)function, (void *)name);
    trail_add(trail, name, false);
}

static void trail_add_address(struct trail *trail, const struct module *module, uint64_t address)
{
    trail_add(trail,
              arena_printf(&trail->postmortem->arena, "%s+0x%" PRIx64, text_file_name(module->path),
                           address - module->start),
              true);
}

static void trail_add_tail_caller(struct trail *trail, const struct frame *frame)
{
    struct postmortem *postmortem = trail->postmortem;
    uint64_t callee = evidence_callee(postmortem, frame);
    const struct module *module = callee ? module_set_find(postmortem->modules, callee) : NULL;
    if (!module || runtime_owns_module(trail->postmortem, module) ||
        callee == frame[-1].at.place->function_entry)
        return;
    const struct place *place = place_at(postmortem->debug, callee);
    if (!place || place->function_entry != callee || !place->symbol ||
        strchr(place->symbol->name, '@'))
        return;
    size_t level = place->level_count - 1;
    if (place->levels[level].function && !runtime_owns_level(trail->postmortem, place, level))
        trail_add_named(trail, place->levels[level].function);
}

static void trail_add_frame(struct trail *trail, const struct stack *stack, size_t index)
{
    const struct frame *frame = &stack->frames[index];
    const struct place *place = frame->at.place;
    for (size_t level = 0; place->module && level < frame_level_count(frame); level++) {
        const char *function = place->levels[level].function;
        bool met_before = function && map_get(&trail->names, (uintptr_t)function);
        if (!met_before && !frame_level_is_own(trail->postmortem, frame, level))
            continue;
        if (function) {
            trail_add_named(trail, function);
            continue;
        }
        /* A recursive function has several call sites but one entry. The innermost frame keeps its
         * own address, which tells more. */
        uint64_t entry = trail->count && index + 1 < stack->count
                             ? evidence_callee(trail->postmortem, frame + 1)
                             : 0;
        bool plausible = entry && entry <= frame->at.pc && entry >= place->module->start;
        trail_add_address(trail, place->module, plausible ? entry : frame->at.pc);
    }
}

static void trail_follow(struct trail *trail, const struct stack *stack, size_t first,
                         bool with_scanned)
{
    for (size_t i = first; i < MIN(stack->count, first + WINDOW) && !trail->ended; i++) {
        const struct frame *frame = &stack->frames[i];
        /* Where an unrelated signal happened to interrupt the program is chance. */
        if ((frame->trust == TRUST_SCAN && !with_scanned) ||
            (frame->kind == FRAME_SIGNAL && trail->count))
            break;
        bool follows_callee = i > first || frame->trust == TRUST_BAD_CALL;
        if (follows_callee && frame->at.place->module &&
            !runtime_owns_module(trail->postmortem, frame->at.place->module))
            trail_add_tail_caller(trail, frame);
        trail_add_frame(trail, stack, i);
    }
}

static void list_add(struct name_list *list, struct arena *arena, const char *name)
{
    for (size_t i = 0; i < list->names.count; i++)
        if (strcmp(list->names.items[i], name) == 0)
            return;
    (void)ARRAY_PUSH(arena, &list->names, name);
}

/* Which function ran out of stack is chance; the cycle is the bug. */
static void choose_cycle(const struct trail *trail, struct name_list *list)
{
    size_t most = 0;
    for (size_t i = 0; i < trail->count; i++)
        most = MAX(most, trail->functions[i].count);
    for (size_t i = 0; i < trail->count; i++)
        if (trail->functions[i].count > 2 && trail->functions[i].count * RARE >= most)
            list_add(list, &trail->postmortem->arena, trail->functions[i].name);
}

/* The innermost few, and the rest of any cycle that they reach into. */
static void choose_innermost(const struct trail *trail, size_t wanted, struct name_list *list)
{
    size_t weight = 0, reach = 0;
    for (size_t i = 0; i < trail->count; i++) {
        const struct function *function = &trail->functions[i];
        if (weight >= wanted * NAMELESS_FRAMES && function->first > reach)
            break;
        weight += function->nameless ? NAMED_FRAMES : NAMELESS_FRAMES;
        reach = MAX(reach, function->last);
        list_add(list, &trail->postmortem->arena, function->name);
    }
}

static void choose_from_stack(struct postmortem *postmortem, const struct stack *stack,
                              size_t first, enum cause cause, struct name_list *list)
{
    struct trail trail = {.postmortem = postmortem};
    trail_follow(&trail, stack, first, false);
    size_t wanted = cause == CAUSE_STACK_CORRUPTION ? 1 : NAMED_FRAMES;
    if (!trail.count) {
        trail_follow(&trail, stack, first, true);
        wanted = 1;
    }
    if (!trail.count && first < stack->count && stack->frames[first].at.place->module &&
        stack->frames[first].trust != TRUST_SCAN)
        trail_add_address(&trail, stack->frames[first].at.place->module,
                          stack->frames[first].at.pc);
    if (cause == CAUSE_STACK_OVERFLOW)
        choose_cycle(&trail, list);
    if (cause != CAUSE_STACK_OVERFLOW || !list->names.count)
        choose_innermost(&trail, wanted, list);
}

static void choose_from_deadlock(struct postmortem *postmortem, const struct lock_wait_list *cycle,
                                 struct name_list *list)
{
    enum { THREAD_LIMIT = 16 };
    for (size_t member = 0; member < MIN(cycle->count, THREAD_LIMIT); member++)
        for (size_t i = 0; i < postmortem->stack_count; i++) {
            const struct stack *stack = &postmortem->stacks[i];
            if (stack->thread->tid != cycle->items[member].tid)
                continue;
            size_t first = 0;
            for (size_t frame = 0; frame < MIN(stack->count, WINDOW); frame++)
                if (stack->frames[frame].kind == FRAME_SIGNAL)
                    first = frame + 1;
            choose_from_stack(postmortem, stack, first, CAUSE_UNKNOWN, list);
            break;
        }
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Past the first `ordered` names the order is left out: it depends on where a cycle was entered. */
static void hash(struct arena *arena, const char *kind, const char *variety, size_t ordered,
                 struct signature *out)
{
    const char **sorted = arena_alloc(arena, out->frame_count + 1, sizeof *sorted);
    if (!sorted)
        return;
    for (size_t i = 0; i < out->frame_count; i++)
        sorted[i] = out->frames[i];
    if (out->frame_count > ordered)
        qsort(sorted + ordered, out->frame_count - ordered, sizeof *sorted, compare_names);
    struct output text = output_to_string(arena);
    output_printf(&text, "%u\n%s\n%s\n", out->version, kind, variety ? variety : "");
    for (size_t i = 0; i < out->frame_count; i++)
        output_printf(&text, "%s\n", sorted[i]);
    const char *lines = output_string(&text);
    if (lines)
        snprintf(out->hash, sizeof out->hash, "%016" PRIx64, (uint64_t)XXH64(lines, text.size, 0));
}

void signature_make(const struct inquest *self, struct signature *out)
{
    struct postmortem *postmortem = self->postmortem;
    const struct diagnosis *diagnosis = self->out;
    enum cause cause = diagnosis->cause;
    bool deadlock = inquest_is_of_deadlock(self);
    struct name_list list = {0};
    if (deadlock)
        choose_from_deadlock(postmortem, &diagnosis->deadlocks[0], &list);
    else
        choose_from_stack(postmortem, self->stack, self->first_frame, cause, &list);
    *out = (struct signature){
        .version = SIGNATURE_VERSION, .frames = list.names.items, .frame_count = list.names.count};

    /* An assertion's condition is source text, the same in every run. */
    const char *variety = self->variety;
    if (variety && cause != CAUSE_ASSERTION_FAILED)
        variety = stable_message(&postmortem->arena, variety);
    if (deadlock)
        hash(&postmortem->arena, "deadlock", NULL, 0, out);
    else
        hash(&postmortem->arena, cause_name(cause), variety, cause != CAUSE_STACK_OVERFLOW, out);
}
