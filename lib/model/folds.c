#include "model/folds.h"

enum {
    LONGEST_PERIOD = 128,
    FEWEST_FRAMES_FOLDED = 16, /* less is not worth hiding */
    SHORT_PERIOD = 2,          /* two turns of these stay, to show how the values move */
};

struct cycle {
    size_t period, end;
};

static bool repeats_earlier(const struct stack *stack, size_t at, size_t period)
{
    const struct frame *frame = &stack->frames[at], *earlier = frame - period;
    return frame->at.place == earlier->at.place && frame->kind == earlier->kind &&
           frame->trust == earlier->trust;
}

/* The cycle from `start` that reaches furthest, of those that make at least three turns. */
static struct cycle longest_cycle(const struct stack *stack, size_t start)
{
    struct cycle best = {0, start};
    for (size_t period = 1; period <= LONGEST_PERIOD; period++) {
        size_t least_end = MAX(best.end + 1, start + 3 * period);
        if (least_end > stack->count)
            break;
        /* Testing the far end first keeps multiples of a known period from costing a pass each. */
        if (!repeats_earlier(stack, least_end - 1, period))
            continue;
        size_t end = start + period;
        while (end < stack->count && repeats_earlier(stack, end, period))
            end++;
        if (end >= least_end)
            best = (struct cycle){period, end};
    }
    return best;
}

struct fold_list folds_find(const struct stack *stack, struct arena *arena)
{
    ARRAY(struct fold) folds = {0};
    for (size_t start = 0; start + FEWEST_FRAMES_FOLDED < stack->count;) {
        struct cycle cycle = longest_cycle(stack, start);
        size_t turns = cycle.period ? (cycle.end - start) / cycle.period : 0;
        size_t leading = cycle.period <= SHORT_PERIOD ? 2 : 1;
        size_t repeats = turns ? turns - leading - 1 : 0;
        if (repeats * cycle.period < FEWEST_FRAMES_FOLDED) {
            start++;
            continue;
        }
        struct fold fold = {start + leading * cycle.period, cycle.period, repeats};
        if (!ARRAY_PUSH(arena, &folds, fold))
            break;
        start = cycle.end;
    }
    return (struct fold_list){folds.items, folds.count};
}
