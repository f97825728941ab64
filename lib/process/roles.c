#include "process/roles.h"

#include "base/text.h"
#include "process/stable_text.h"

#include <fnmatch.h>

struct roles {
    const struct runtime *const *runtimes;
    struct text_list ignored;
    struct arena *arena;
    ARRAY(struct code_role *) places; /* by the place's id, then by level */
};

struct roles *roles_create(const struct runtime *const *runtimes, struct text_list ignored,
                           struct arena *arena)
{
    struct roles *roles = ARENA_NEW(arena, struct roles);
    if (roles)
        *roles = (struct roles){.runtimes = runtimes, .ignored = ignored, .arena = arena};
    return roles;
}

bool name_is_listed(const char *const *patterns, const char *text)
{
    for (; patterns && *patterns; patterns++) {
        const char *pattern = *patterns, *rest = text;
        while (*pattern && *pattern != '*' && *pattern == *rest)
            pattern++, rest++;
        if (*pattern == '*' || *pattern == *rest)
            return true;
    }
    return false;
}

bool name_is_ignored(struct text_list globs, const char *function, struct arena *arena)
{
    const char *bare = globs.count ? stable_name(arena, function) : NULL;
    for (size_t i = 0; bare && i < globs.count; i++)
        if (fnmatch(globs.items[i], function, 0) == 0 || fnmatch(globs.items[i], bare, 0) == 0)
            return true;
    return false;
}

bool roles_module_is_runtime(const struct roles *roles, const struct module *module)
{
    for (const struct runtime *const *each = roles->runtimes; *each; each++)
        if (!module->is_executable &&
            name_is_listed((*each)->code.modules, text_file_name(module->path)))
            return true;
    return false;
}

static bool has_source(const struct runtime_code *code, const char *file)
{
    for (const char *const *part = code->source_parts; part && *part; part++)
        if (strstr(file, *part))
            return true;
    return name_is_listed(code->source_starts, file);
}

static bool code_owns(const struct runtime_code *code, const struct place *place,
                      const struct place_level *level)
{
    if ((level->file && has_source(code, level->file)) || (code->owns && code->owns(place, level)))
        return true;
    return level->function &&
           (name_is_listed(code->reserved_names, level->function) ||
            (!level->scopes && name_is_listed(code->common_names, level->function)));
}

/* glibc has several aliases for a function: free, __libc_free and __GI___libc_free. */
static const char *plain_name(const char *name)
{
    static const char *const prefixes[] = {"GI_", "libc_"};
    name += strspn(name, "_");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]) + strspn(name + strlen(prefixes[i]), "_");
    return name;
}

static unsigned machinery_named(const struct roles *roles, const char *function)
{
    const char *name = plain_name(function);
    for (const struct runtime *const *each = roles->runtimes; *each; each++)
        for (const struct machinery_names *row = (*each)->code.machinery; row && row->names; row++)
            if (name_is_listed(row->names, name))
                return row->kind;
    return 0;
}

static struct code_role judge(const struct roles *roles, const struct place *place,
                              const struct place_level *level)
{
    struct code_role role = {.is_runtime =
                                 place->module && roles_module_is_runtime(roles, place->module)};
    /* A script may well call its own function `read` or `abort`. */
    if (place->script)
        role.is_runtime = place->script == SCRIPT_OF_RUNTIME;
    else
        for (const struct runtime *const *each = roles->runtimes; *each && !role.is_runtime; each++)
            role.is_runtime = code_owns(&(*each)->code, place, level);
    role.is_ignored =
        level->function && name_is_ignored(roles->ignored, level->function, roles->arena);
    if (role.is_runtime && level->function && !place->script)
        role.machinery = machinery_named(roles, level->function);
    return role;
}

struct code_role roles_judge(struct roles *roles, const struct place *place, size_t level)
{
    while (roles->places.count <= place->id)
        if (!ARRAY_PUSH(roles->arena, &roles->places, NULL))
            return (struct code_role){0};
    struct code_role **levels = &roles->places.items[place->id];
    if (!*levels) {
        if (!(*levels = arena_alloc(roles->arena, place->level_count, sizeof **levels)))
            return (struct code_role){0};
        for (size_t i = 0; i < place->level_count; i++)
            (*levels)[i] = judge(roles, place, &place->levels[i]);
    }
    return (*levels)[level];
}

void roles_give_to_runtime(struct roles *roles, const struct place *place, unsigned machinery)
{
    if (!roles_judge(roles, place, 0).is_runtime && !roles->arena->failed)
        roles->places.items[place->id][0] = (struct code_role){true, false, machinery};
}

bool frame_level_is_own(const struct postmortem *postmortem, const struct frame *frame,
                        size_t level)
{
    bool is_code =
        frame->at.place->module || frame->kind == FRAME_INTERPRETED || frame->kind == FRAME_JIT;
    return frame->kind != FRAME_SIGNAL && is_code &&
           !runtime_owns_level(postmortem, frame->at.place, level);
}

bool stack_find_own(const struct postmortem *postmortem, const struct stack *stack, size_t first,
                    struct stack_position *out)
{
    for (size_t i = first; i < stack->count; i++)
        for (size_t level = 0; level < frame_level_count(&stack->frames[i]); level++)
            if (frame_level_is_own(postmortem, &stack->frames[i], level)) {
                *out = (struct stack_position){i, level};
                return true;
            }
    return false;
}

const struct frame *stack_find_script(const struct postmortem *postmortem,
                                      const struct stack *stack, size_t first)
{
    const struct frame *newest = NULL;
    for (size_t i = first; stack->script_count && i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        if (frame->kind != FRAME_INTERPRETED)
            continue;
        struct code_role role = roles_judge(postmortem->roles, frame->at.place, 0);
        if (!role.is_runtime && !role.is_ignored)
            return frame;
        newest = newest || role.is_ignored ? newest : frame;
    }
    return newest;
}
