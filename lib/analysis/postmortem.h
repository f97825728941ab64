/* One core with its modules and stacks: what every analysis and every writer works from. */
#pragma once

#include "unwind/stack.h"
#include "value/value.h"

struct postmortem {
    struct arena arena; /* holds everything below */
    struct warnings warnings;
    const struct core *core;
    const char *sysroot; /* or NULL */
    int64_t file_time;   /* when the core's file was written, if the opener knows; else 0 */
    const struct arch *arch;
    struct module_set *modules;
    const struct memory *memory; /* the core's, filled in from verified files */
    struct debug_info *debug;
    struct value_reader *values;
    struct stack *stacks; /* one for each of the core's threads, in their order */
    size_t stack_count;
    struct sanitizer_ending *sanitizer; /* private to analysis/sanitizer */
};

/* Opens the plain core `fd`, which stays the caller's and must stay open, and walks every thread.
 * The options' strings must outlive the result. */
struct postmortem *postmortem_open(int fd, const char *name, const struct module_options *options,
                                   struct error *error);
void postmortem_close(struct postmortem *postmortem);

/* False if memory ran out or the core could not be read, so that results may be incomplete. */
bool postmortem_check(const struct postmortem *postmortem, struct error *error);
