/* One core with its modules and stacks: what every analysis and every writer works from. */
#pragma once

#include "backends/code.h"
#include "process/goroutine.h"
#include "process/options.h"
#include "unwind/stack.h"
#include "value/value.h"

struct runtime;

struct postmortem {
    struct arena arena; /* holds everything below */
    struct warnings warnings;
    const struct core *core;
    struct analysis_options options;
    const struct arch *arch;
    struct module_set *modules;
    const struct memory *memory; /* the core's, filled in from verified files */
    struct debug_info *debug;
    struct value_reader *values;
    struct stack *stacks; /* one for each of the core's threads, the crashed one's first */
    size_t stack_count;
    ARRAY(struct goroutine) goroutines;
    uint64_t hidden_guard; /* a page that the fault shows to be a guard inside a mapping; or 0 */
    struct map stacks_by_tid;
    const struct runtime **runtimes; /* those that the process has, up to a NULL */
    struct map runtime_states;
    struct roles *roles;
};

/* Opens the plain core `fd`, which stays the caller's and must stay open, and walks every thread.
 * `runtimes` are those to look for, up to a NULL. The options' strings must outlive the result. */
struct postmortem *postmortem_open(int fd, const char *name, const struct analysis_options *options,
                                   const struct runtime *const *runtimes, struct error *error);
void postmortem_close(struct postmortem *postmortem);

/* For computing with objects. `activation` may be NULL. */
static inline struct scope postmortem_scope(const struct postmortem *postmortem,
                                            const struct activation *activation,
                                            struct arena *scratch)
{
    return scope_of(value_reader_types(postmortem->values), activation, scratch);
}

/* NULL if the process had no such thread. */
const struct stack *postmortem_stack_of(const struct postmortem *postmortem, int32_t tid);

/* False if memory ran out or the core could not be read, so that results may be incomplete. */
static inline bool postmortem_check(const struct postmortem *postmortem, struct error *error)
{
    return postmortem->arena.failed ? error_set_no_memory(error)
                                    : core_check_reads(postmortem->core, error);
}
