/* Whether code is the program's own, or belongs to one of the runtimes that it stands on.
 *
 * The judgement goes by module, name and source file, so it holds for static programs and inlined
 * library code too. A library that is no runtime counts as the program's own. */
#pragma once

#include "process/runtime.h"

struct code_role {
    bool is_runtime;
    bool is_ignored;    /* by the user's wish, it is never blamed */
    uint32_t machinery; /* an enum machinery, or 0 */
};

/* Remembers the judgement of each place. `runtimes` ends with NULL. NULL when out of memory. */
struct roles *roles_create(const struct runtime *const *runtimes, struct text_list ignored,
                           struct arena *arena);
struct code_role roles_judge(struct roles *roles, const struct place *place, size_t level);
/* Overrules that for a place whose callers show it to be a runtime's. */
void roles_give_to_runtime(struct roles *roles, const struct place *place, unsigned machinery);
bool roles_module_is_runtime(const struct roles *roles, const struct module *module);

static inline bool runtime_owns_module(const struct postmortem *postmortem,
                                       const struct module *module)
{
    return roles_module_is_runtime(postmortem->roles, module);
}

static inline bool runtime_owns_level(const struct postmortem *postmortem,
                                      const struct place *place, size_t level)
{
    return roles_judge(postmortem->roles, place, level).is_runtime;
}

/* False for a runtime, a signal trampoline, and an address outside all modules. */
bool frame_level_is_own(const struct postmortem *postmortem, const struct frame *frame,
                        size_t level);

struct stack_position {
    size_t frame, level;
};

/* The newest level of the program's own, in frame `first` or an older one. */
bool stack_find_own(const struct postmortem *postmortem, const struct stack *stack, size_t first,
                    struct stack_position *out);

/* The script's frame to look at, among frame `first` and older ones: the newest of the program's
 * own, or else the newest. NULL if there is none. */
const struct frame *stack_find_script(const struct postmortem *postmortem,
                                      const struct stack *stack, size_t first);

/* Whether a glob of --ignore-frames matches the function, with or without template arguments. */
bool name_is_ignored(struct text_list globs, const char *function, struct arena *arena);
/* Whether `text` is one of `patterns`, which may be NULL and otherwise ends with NULL. A final '*'
 * matches anything. */
bool name_is_listed(const char *const *patterns, const char *text);
