#include "model/frames.h"

#include "process/roles.h"

static void describe(const struct report *report, const struct stack *stack,
                     const struct frame *frame, size_t level, struct source_frame *out)
{
    static const enum source_kind kinds[] = {[FRAME_NORMAL] = SOURCE_NORMAL,
                                             [FRAME_TAIL_CALL] = SOURCE_TAIL_CALL,
                                             [FRAME_SIGNAL] = SOURCE_SIGNAL};
    const struct diagnosis *diagnosis = report->diagnosis;
    const struct place *place = frame->at.place;
    size_t count = frame_level_count(frame);
    *out = (struct source_frame){
        .index = frame->index + level,
        .kind = level + 1 < count ? SOURCE_INLINE : kinds[frame->kind],
        .machine = frame,
        .place = place,
        .level = place->level_count - count + level, /* a trampoline shows only its last */
        .is_own = frame_level_is_own(report->postmortem, frame, level),
    };
    out->at = &place->levels[out->level];
    bool crashed = stack == report->stacks;
    out->is_blamed = crashed && out->index == diagnosis->blamed_frame;
    /* The call that went wrong tells its arguments, unless a message has told them already. */
    out->is_notable = out->is_own || out->is_blamed ||
                      (crashed && out->index + 1 == diagnosis->blamed_frame && !diagnosis->message);
}

struct frame_cursor frame_cursor_start(const struct report *report, const struct stack *stack,
                                       struct frame_limit limit, struct arena *arena)
{
    struct frame_cursor cursor = {.report = report, .stack = stack};
    if (report->options->fold)
        cursor.folds = folds_find(stack, arena);
    size_t rows = stack->level_count + cursor.folds.count;
    for (size_t i = 0; i < cursor.folds.count; i++)
        rows -= fold_level_period(stack, &cursor.folds.items[i]) * cursor.folds.items[i].repeats;
    if (rows > limit.most) {
        cursor.cut_start = limit.newest;
        cursor.cut_end = rows - limit.oldest;
    }
    if (limit.keeps_blamed && stack == report->stacks)
        cursor.uncut_end = report->diagnosis->blamed_frame + 1;
    return cursor;
}

/* Moves past a fold that starts here, and returns its period; otherwise 0. */
static size_t skip_fold(struct frame_cursor *cursor)
{
    if (cursor->fold == cursor->folds.count ||
        cursor->folds.items[cursor->fold].first != cursor->frame)
        return 0;
    const struct fold *fold = &cursor->folds.items[cursor->fold++];
    cursor->frame += fold->period * fold->repeats;
    cursor->row++;
    return fold_level_period(cursor->stack, fold);
}

bool frame_cursor_next(struct frame_cursor *cursor, struct source_frame *out)
{
    for (bool is_first_try = true;; is_first_try = false) {
        size_t period = skip_fold(cursor);
        if (cursor->frame >= cursor->stack->count)
            return false;
        const struct frame *frame = &cursor->stack->frames[cursor->frame];
        size_t level = cursor->level++, row = cursor->row++;
        if (cursor->level == frame_level_count(frame)) {
            cursor->frame++;
            cursor->level = 0;
        }
        if (row >= cursor->cut_start && row < cursor->cut_end &&
            frame->index + level >= cursor->uncut_end)
            continue;
        describe(cursor->report, cursor->stack, frame, level, out);
        out->gap.count = out->index - cursor->next_index;
        out->gap.period = is_first_try ? period : 0;
        cursor->next_index = out->index + 1;
        return true;
    }
}

bool source_frame_at(const struct report *report, const struct stack *stack, size_t index,
                     struct source_frame *out)
{
    if (index >= stack->level_count)
        return false;
    size_t low = 0;
    for (size_t high = stack->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(stack->frames[middle].index <= index ? &low : &high) = middle;
    }
    describe(report, stack, &stack->frames[low], index - stack->frames[low].index, out);
    return true;
}
