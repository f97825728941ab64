#include "model/frames.h"

#include "process/roles.h"

enum { MOST_LEVELS_PER_SCRIPT_FRAME = 16 };

static void judge_in_crashed_thread(const struct diagnosis *diagnosis, struct source_frame *frame)
{
    if (frame->index < diagnosis->machinery_end && frame->kind != SOURCE_INTERPRETED) {
        frame->role = SOURCE_OF_MACHINERY;
        frame->interest = SHOW_NO_VARIABLES;
    }
    /* What a script's line calls natively is only the interpreter's loop. */
    if (diagnosis->script_frame == diagnosis->blamed_frame && frame->kind != SOURCE_INTERPRETED)
        return;
    /* The call that went wrong tells its arguments, unless a message has told them already. */
    if (frame->index + 1 == diagnosis->blamed_frame && !frame->interest && !diagnosis->message &&
        !diagnosis->hang && frame->kind != SOURCE_SIGNAL &&
        (frame->is_own || frame->role != SOURCE_OF_MACHINERY))
        frame->interest = SHOW_ARGUMENTS;
}

static inline void describe(const struct report *report, const struct stack *stack,
                            const struct frame *frame, size_t level, struct source_frame *out)
{
    static const enum source_kind kinds[] = {[FRAME_NORMAL] = SOURCE_NORMAL,
                                             [FRAME_TAIL_CALL] = SOURCE_TAIL_CALL,
                                             [FRAME_SIGNAL] = SOURCE_SIGNAL,
                                             [FRAME_INTERPRETED] = SOURCE_INTERPRETED,
                                             [FRAME_JIT] = SOURCE_JIT};
    const struct diagnosis *diagnosis = report->diagnosis;
    const struct place *place = frame->at.place;
    size_t count = frame_level_count(frame);
    out->index = frame->index + level;
    out->kind = level + 1 < count ? SOURCE_INLINE : kinds[frame->kind];
    out->machine = frame;
    out->place = place;
    out->level = place->level_count - count + level; /* a trampoline shows only its last */
    out->at = &place->levels[out->level];
    out->is_own = frame_level_is_own(report->postmortem, frame, level);
    out->role = out->is_own ? SOURCE_OF_PROGRAM : SOURCE_OF_RUNTIME;
    out->is_lead = stack == diagnosis->lead_stack && out->index == diagnosis->lead_frame;
    out->shows_source =
        out->is_lead || (out->kind == SOURCE_INTERPRETED && stack == report->stacks &&
                         out->index == diagnosis->script_frame);
    out->interest = out->is_own ? SHOW_VARIABLES : SHOW_NO_VARIABLES;
    if (stack == report->stacks && out->index < diagnosis->blamed_frame)
        judge_in_crashed_thread(diagnosis, out);
    if (out->is_lead)
        out->interest = SHOW_VARIABLES;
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
    /* An interpreter's own frames take no lines, and must not crowd out the script's. */
    if (stack->script_count && limit.keeps_lead) {
        size_t scale = MIN(stack->level_count / stack->script_count, MOST_LEVELS_PER_SCRIPT_FRAME);
        limit = (struct frame_limit){limit.most * scale, limit.newest * scale, limit.oldest * scale,
                                     true};
    }
    if (rows > limit.most) {
        cursor.cut_start = limit.newest;
        cursor.cut_end = rows - limit.oldest;
    }
    cursor.has_own_frame = stack->script_count || stack_find_own(report->postmortem, stack, 0,
                                                                 &(struct stack_position){0});
    if (limit.keeps_lead && stack == report->diagnosis->lead_stack)
        cursor.uncut_end = report->diagnosis->lead_frame + 1;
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
        if (out) {
            describe(cursor->report, cursor->stack, frame, level, out);
            out->gap.count = out->index - cursor->next_index;
            out->gap.period = is_first_try ? period : 0;
        }
        cursor->next_index = frame->index + level + 1;
        return true;
    }
}

static bool is_dull(const struct frame_cursor *cursor, const struct source_frame *frame)
{
    const struct diagnosis *diagnosis = cursor->report->diagnosis;
    bool crashed = cursor->stack == cursor->report->stacks;
    if (frame->interest || frame->machine->trust == TRUST_SCAN || frame->kind == SOURCE_INTERPRETED)
        return false;
    if (crashed && frame->index <= diagnosis->machinery_end && !diagnosis->hang)
        return frame->index < diagnosis->machinery_end; /* the next is the one that faulted */
    return frame->kind != SOURCE_SIGNAL && frame->place->module && cursor->has_own_frame;
}

size_t frame_cursor_dull_run(const struct frame_cursor *cursor, const struct source_frame *first)
{
    enum { SHORTEST_BEFORE_LEAD = 2, SHORTEST = 5 };
    const struct diagnosis *diagnosis = cursor->report->diagnosis;
    if (!cursor->report->options->fold || !is_dull(cursor, first))
        return 0;
    struct frame_cursor ahead = *cursor;
    struct source_frame next;
    size_t count = 1;
    while (frame_cursor_next(&ahead, &next) && !next.gap.count && is_dull(cursor, &next))
        count++;
    bool is_before_lead =
        cursor->stack == diagnosis->lead_stack && first->index < diagnosis->lead_frame;
    bool folds_early =
        is_before_lead || cursor->stack->script_count || cursor->report->goroutine_count;
    return count >= (folds_early ? SHORTEST_BEFORE_LEAD : SHORTEST) ? count : 0;
}

bool frame_cursor_is_glue(const struct frame_cursor *cursor, const struct source_frame *frame)
{
    enum { LONGEST_GLUE = 64 };
    const struct stack *stack = cursor->stack;
    if (!stack->script_count || !cursor->report->options->fold || !is_dull(cursor, frame))
        return false;
    for (int step = -1; step <= 1; step += 2) {
        size_t at = frame->machine - stack->frames;
        for (size_t seen = 0; at < stack->count && stack->frames[at].kind != FRAME_INTERPRETED;
             at += step) {
            const struct frame *each = &stack->frames[at];
            if (seen++ == LONGEST_GLUE || each->kind == FRAME_SIGNAL ||
                frame_level_is_own(cursor->report->postmortem, each, frame_level_count(each) - 1))
                return false;
        }
        if (at >= stack->count)
            return false;
    }
    return true;
}

bool source_frame_own(const struct report *report, const struct stack *stack,
                      struct source_frame *out)
{
    struct stack_position own = {0};
    const struct frame *script = stack_find_script(report->postmortem, stack, 0);
    if (!stack_find_own(report->postmortem, stack, 0, &own) && script)
        own.frame = script - stack->frames;
    if (stack->count)
        describe(report, stack, &stack->frames[own.frame], own.level, out);
    return stack->count > 0;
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
