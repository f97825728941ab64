/* A script's calls among a thread's machine frames: what any interpreter's runtime needs. */
#pragma once

#include "process/postmortem.h"

struct script_call {
    const struct place *place; /* from script_place_create */
    /* An address in the machine frame that runs this call, such as one of its variables. 0 if the
     * call belongs with the next older one that has an anchor. */
    uint64_t anchor;
    void *record; /* the runtime's own, which it gets back as the frame's `script` */
};

/* A line of a script, with a function and a file. Calls at the same line must share one, or
 * recursion is not folded and equal threads are not grouped. NULL when out of memory. */
const struct place *script_place_create(struct postmortem *postmortem, struct place_level level,
                                        bool is_standard_library);

/* With its class, where that is known. */
static inline const char *script_function_name(const struct place *place)
{
    return place->levels->qualified_name ? place->levels->qualified_name : place->levels->function;
}

/* Makes a frame of each call, newest first, just older than the machine frame that runs it. Calls
 * whose machine frame was not unwound come last. */
void script_splice(struct postmortem *postmortem, struct stack *stack,
                   const struct script_call *calls, size_t count);

/* The stack as it was unwound. `position` is turned from one in `stack` into one in the result. */
struct stack script_remove(struct postmortem *postmortem, const struct stack *stack,
                           size_t *position);
