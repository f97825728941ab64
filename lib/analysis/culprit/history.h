/* What one call of a function has computed, from its entry to the instruction where it stands.
 *
 * The instructions of its route are run on terms. Whatever a detour may have changed becomes an
 * atom of its own, so nothing here depends on which branches were taken. Time counts the route's
 * instructions: "at time 3" is just before the fourth runs. */
#pragma once

#include "analysis/culprit/term.h"
#include "backends/code/computation.h"
#include "process/postmortem.h"

/* What all the histories of one search share. */
struct tracer {
    struct postmortem *postmortem;
    const struct stack *stack;
    struct arena arena;
    struct unwinder *unwinder; /* knows the bounds of functions */
    struct arena code_scratch;
    unsigned bits; /* in a word */
    int64_t effort;
    int64_t copy_effort; /* for following copies through detours, which can be done without */
    struct atom spare;   /* stands in when memory runs out */
};

/* False once the search has cost too much. A hostile core can make terms of any depth. */
static inline bool tracer_spend(struct tracer *tracer, size_t effort)
{
    return (tracer->effort -= (int64_t)effort) > 0;
}

struct assignment {
    size_t from; /* the first time at which the register has the value */
    int slot;
    uint8_t bits; /* of the register that count; 0 for all */
    struct term value;
    const struct assignment *previous; /* to the same register */
};

struct store {
    size_t from;
    struct term address, value;
    unsigned size; /* 0 for one that may have gone anywhere in the frame */
    bool has_value;
};

struct history {
    struct tracer *tracer;
    const struct instruction_set *set;
    struct activation at;
    const struct frame *frame; /* NULL for a function that has left by a jump, and has none */
    size_t older;              /* the index of the frame that called it, if any did */
    uint64_t cfa;              /* unlike `at.cfa`, also after a tail call */
    uint64_t entry;            /* 0 if the history does not reach back to it */

    ARRAY(uint64_t) addresses; /* of the instructions, by time */
    size_t now;
    const struct assignment *latest[REGISTER_SLOTS];
    ARRAY(struct store) stores;
    struct instruction instruction; /* the one that has yet to run, or to return */
    struct computation computation;
    struct registers facts; /* as they were just before that instruction */

    bool knows_caller; /* a memo of history_caller */
    struct history *caller;
};

/* Where a function stands: in the instruction that covers `inside`. */
struct standpoint {
    struct activation at;
    uint64_t cfa, inside;
    struct registers facts;
};

/* NULL if the instruction cannot be read, or the code contradicts the frame. */
struct history *history_make(struct tracer *tracer, const struct standpoint *standpoint);
/* The code of the function that covers `address`; empty if that is not known. */
struct function_code tracer_function_at(struct tracer *tracer, uint64_t address, uint8_t mode);

struct term history_register(struct history *self, int slot, size_t time);
/* These are operands of the instruction at which the function stands. */
struct term history_formula(struct history *self, const struct formula *formula);
struct term history_jump_target(struct history *self);

/* Never NULL. */
struct atom *history_add_atom(struct history *self, enum atom_kind kind);
