#include "report/json/stacks.h"

#include "model/names.h"
#include "model/registers.h"
#include "report/json/crash.h"
#include "report/json/frames.h"

/* The way through one list of stacks. It can pause after any frame, so that it makes batches. */
struct listing {
    struct json_frames *frames;
    bool is_of_goroutines;
    size_t first, next, end;    /* indexes of threads or goroutines */
    struct frame_cursor cursor; /* has no stack between one and the next */
    struct arena folds;
};

static void open_thread(const struct report *report, struct json_stream *json,
                        const struct stack *stack)
{
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "tid", stack->thread->tid);
    json_stream_string(json, "name", stack->name);
    json_stream_bool(json, "crashed", stack == report->stacks);
    if (stack->holds_gil)
        json_stream_bool(json, "holds_gil", true);
    if (report_wait_of(report, stack)->kind)
        json_wait_write(json, "waits_for", report_wait_of(report, stack));
    json_stream_open(json, "registers", '{');
    struct register_walk walk = {.report = report, .stack = stack};
    for (struct named_register each; register_walk_next(&walk, &each);)
        json_stream_string(json, each.name, each.value);
    json_stream_close(json, '}');
}

static void open_goroutine(const struct report *report, struct json_stream *json,
                           const struct goroutine *goroutine)
{
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "id", (int64_t)goroutine->id);
    json_stream_string(json, "state", goroutine->state);
    json_stream_string(json, "wait_reason", goroutine->wait_reason);
    if (goroutine->tid)
        json_stream_number(json, "tid", goroutine->tid);
    if (goroutine->stack == report->stacks)
        json_stream_bool(json, "crashed", true);
    if (goroutine->is_system)
        json_stream_bool(json, "system", true);
    if (goroutine->created_at) {
        const struct place_level *at = goroutine->created_at->levels;
        json_stream_open(json, "created_by", '{');
        json_stream_string(json, "function", at->function);
        json_stream_string(json, "file", at->file);
        if (at->line)
            json_stream_number(json, "line", at->line);
        if (goroutine->parent_id)
            json_stream_number(json, "goroutine", (int64_t)goroutine->parent_id);
        json_stream_close(json, '}');
    }
}

static void write_folds(struct json_stream *json, const struct stack *stack, struct fold_list folds)
{
    json_stream_open(json, "folds", '[');
    for (const struct fold *fold = folds.items; fold < folds.items + folds.count; fold++) {
        json_stream_open(json, NULL, '{');
        json_stream_number(json, "first_index", stack->frames[fold->first].index);
        json_stream_number(json, "period", (int64_t)fold_level_period(stack, fold));
        json_stream_number(json, "repeats", (int64_t)fold->repeats);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

static const struct stack *next_stack(const struct listing *listing)
{
    const struct report *report = listing->frames->writer->report;
    return listing->is_of_goroutines ? report->goroutines[listing->next].stack
                                     : &report->stacks[listing->next];
}

static void open_stack(const struct listing *listing)
{
    const struct writer *writer = listing->frames->writer;
    const struct stack *stack = listing->cursor.stack;
    struct json_stream json = {writer->out, .after_value = listing->next > listing->first};
    if (listing->is_of_goroutines)
        open_goroutine(writer->report, &json, &writer->report->goroutines[listing->next]);
    else
        open_thread(writer->report, &json, stack);
    json_stream_number(&json, "frame_count", (int64_t)stack->level_count);
    json_stream_string(&json, "stop_reason", stop_reason_name(stack->stop_reason));
    if (stack_has_stop_address(stack))
        json_stream_hex(&json, "stop_address", stack->stop_address);
    if (listing->cursor.folds.count)
        write_folds(&json, stack, listing->cursor.folds);
    json_stream_open(&json, "frames", '[');
}

/* False after the last, when it closes the stack. */
static bool write_next_frame(struct listing *listing)
{
    const struct writer *writer = listing->frames->writer;
    struct json_stream json = {writer->out, .after_value = listing->cursor.next_index > 0};
    struct source_frame frame;
    if (!frame_cursor_next(&listing->cursor, &frame)) {
        LITERAL(writer->out, "]}");
        return false;
    }
    uint32_t past_lead = frame.index - writer->diagnosis->lead_frame;
    json_frame_write(listing->frames, &json, &frame,
                     report_shows_variables(writer->report, listing->cursor.stack) &&
                         (!writer->options->is_brief || past_lead < BRIEF_FRAMES));
    return true;
}

/* A step is a frame, or the start or end of a stack. */
static inline bool take_steps(struct listing *listing, size_t count, bool writes)
{
    const struct writer *writer = listing->frames->writer;
    for (; count && listing->next < listing->end && !writer->out->failure; count--) {
        if (!listing->cursor.stack) {
            arena_reset(&listing->folds);
            listing->cursor = frame_cursor_start(writer->report, next_stack(listing),
                                                 NO_FRAME_LIMIT, &listing->folds);
            writer->arena->failed |= listing->folds.failed;
            if (writes)
                open_stack(listing);
        } else if (writes ? !write_next_frame(listing)
                          : !frame_cursor_next(&listing->cursor, NULL)) {
            listing->cursor.stack = NULL;
            listing->next++;
        }
    }
    return listing->next < listing->end && !writer->out->failure;
}

static bool write_batch(void *listing, size_t size)
{
    return take_steps(listing, size, true);
}

static bool skip_batch(void *listing, size_t size)
{
    return take_steps(listing, size, false);
}

/* An invariant keeps the form in which it was first read, so it counts as knowledge. */
static uint64_t knowledge_of(void *context)
{
    const struct json_frames *frames = ((const struct listing *)context)->frames;
    const struct writer *writer = frames->writer;
    return writer->report->reader->knowledge(writer->report) + frames->variables.invariants_size +
           writer->arena->failed + writer->scratch->failed;
}

static void write_list(struct json_stream *json, const char *key, struct listing listing)
{
    const struct writer *writer = listing.frames->writer;
    listing.next = listing.first;
    json_stream_open(json, key, '[');
    if (writer->options->run_batches && writer->out->stream && listing.end)
        writer->options->run_batches(
            &(struct batches){writer->out, &listing, write_batch, skip_batch, knowledge_of});
    else
        write_batch(&listing, SIZE_MAX);
    json_stream_close(json, ']');
    arena_destroy(&listing.folds);
}

void json_stacks_write(const struct writer *writer, struct json_stream *json)
{
    const struct report *report = writer->report;
    const struct stack *lead = writer->diagnosis->lead_stack;
    struct json_frames frames = {.writer = writer, .variables.writer = writer};
    struct listing threads = {&frames, .end = report->stack_count};
    if (writer->options->is_brief) {
        threads.first = lead ? lead - report->stacks : 0;
        threads.end = lead ? threads.first + 1 : 0;
    }
    write_list(json, "threads", threads);
    if (report->goroutine_count && !writer->options->is_brief)
        write_list(json, "goroutines",
                   (struct listing){&frames, true, .end = report->goroutine_count});
    json_variables_end(&frames.variables);
}
