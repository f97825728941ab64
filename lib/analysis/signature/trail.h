/* From a stack to the functions that stand for its bug. Private to this folder. */
#pragma once

#include "analysis/signature/hash.h"
#include "process/roles.h"

/* What a version of the signature takes for the program's own code, and what it calls that. */
struct trail_rules {
    struct postmortem *postmortem;
    struct roles *roles;
    const struct place *(*place_of)(const struct frame *frame);
    const char *(*name_of)(struct arena *arena, const struct place_level *level);
};

/* Follows the stack from `start` towards main. `start_is_callee` tells that a newer frame was
 * skipped as the program's own. Scanned frames count only if there are no others. */
void trail_follow(struct trail *trail, const struct trail_rules *rules, const struct stack *stack,
                  struct stack_position start, bool start_is_callee);
/* Adds "module+0xoffset". */
void trail_add_address(struct trail *trail, const struct module *module, uint64_t address);
