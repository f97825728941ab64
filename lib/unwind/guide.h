/* A runtime that has tables of its own for its code's frames, and knows where that code switches
 * stacks. Where it has a rule for a pc, the unwinder takes its word and tries nothing else. */
#pragma once

#include "unwind/stack.h"

/* The first member of whatever the guide needs to know of one code address. */
struct guide_rule {
    bool needs_no_call; /* the runtime plants this address on stacks as a return address */
};

/* The guide's memory of one walk, which starts as zeros. */
struct guided_walk {
    const struct core_thread *thread;
    uint64_t notes[3];
};

struct guided_step {
    bool has_caller;
    bool caller_was_interrupted;  /* its pc is no return address */
    enum stop_reason stop_reason; /* if there is no caller */
    uint64_t missing_address;
    uint64_t cfa; /* of the frame that is left; 0 if unknown */
};

struct unwind_guide {
    /* Asked once for each address in a module. NULL if the code is not the guide's. */
    const struct guide_rule *(*find_rule)(void *context, struct module *module, uint64_t address);
    /* Sets the caller's pc and whichever of its registers are known. */
    struct guided_step (*step)(const struct guide_rule *rule, struct guided_walk *walk,
                               const struct registers *from, bool was_interrupted,
                               struct registers *caller);
};

void unwinder_set_guide(struct unwinder *unwinder, const struct unwind_guide *guide, void *context);

/* Walks a stack that no thread is on, from registers that a runtime saved. `thread` is the one that
 * it is tied to, or NULL. */
void unwinder_walk_saved(struct unwinder *unwinder, const struct core_thread *thread,
                         const struct registers *registers, bool was_interrupted,
                         struct stack *out);
