/* Recursion in a stack, whose repetitions a report leaves out. */
#pragma once

#include "unwind/stack.h"

/* Whole turns of a cycle that are left out. The turns before and after them are kept. */
struct fold {
    size_t first;  /* the first machine frame left out */
    size_t period; /* in machine frames */
    size_t repeats;
};

struct fold_list {
    const struct fold *items;
    size_t count;
};

struct fold_list folds_find(const struct stack *stack, struct arena *arena);

/* The period in the report's frames, which count inlined functions. */
static inline size_t fold_level_period(const struct stack *stack, const struct fold *fold)
{
    return stack->frames[fold->first].index - stack->frames[fold->first - fold->period].index;
}
