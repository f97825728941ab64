#include "report/text_stack.h"

#include "analysis/runtime.h"
#include "base/text.h"
#include "report/names.h"
#include "report/text_name.h"
#include "report/text_source.h"
#include "report/text_style.h"
#include "report/text_variables.h"

#include <inttypes.h>

enum {
    /* Recursion with no regular cycle cannot be folded, so a very long stack loses its middle. */
    LONGEST_UNCUT = 300,
    KEPT_AT_TOP = 16,
    KEPT_AT_BOTTOM = 12,
    MARGIN = 2,
};

struct stack_text {
    const struct writer *writer;
    const struct stack *stack;
    bool crashed;
    int index_width;
};

void text_frame_put(const struct writer *writer, const struct frame *frame, size_t level)
{
    const struct place *place = frame->at.place;
    const struct place_level *at = frame_level(frame, level);
    if (frame->kind == FRAME_SIGNAL) {
        text_put(writer, STYLE_CAUTION, "<signal handler called>");
        return;
    }
    const char *name = at->function ? at->function : "??";
    text_put(writer, STYLE_FUNCTION,
             writer->options->fold ? text_name_shorten(name, writer->scratch) : name);
    bool has_line = at->file && at->line;
    if (has_line) {
        text_put(writer, STYLE_PLAIN, " at ");
        text_putf(writer, STYLE_FILE, "%s:%u", at->file, at->line);
    }
    if (!place->module)
        text_putf(writer, STYLE_PLAIN, " at 0x%" PRIx64 ", in no module", frame->at.pc);
    else if (!has_line)
        text_putf(writer, at->function ? STYLE_QUIET : STYLE_PLAIN, " in %s+0x%" PRIx64,
                  text_file_name(place->module->path), frame->at.pc - place->module->start);
    else if (!place->module->is_executable)
        text_putf(writer, STYLE_QUIET, " in %s", text_file_name(place->module->path));
}

static unsigned body_indent(const struct stack_text *text)
{
    return MARGIN + 1 + text->index_width + 1;
}

/* The runtime's own variables would bury the program's. Those of the call that went wrong stay. */
static bool shows_variables(const struct stack_text *text, const struct frame *frame, size_t level)
{
    const struct writer *writer = text->writer;
    if (frame->kind == FRAME_SIGNAL || !writer_shows_variables(writer, text->stack))
        return false;
    size_t above_blamed = writer->diagnosis->blamed_frame - (frame->index + level);
    bool has_message = writer->diagnosis->message != NULL;
    return !writer->options->fold || frame_level_is_own(frame, level) ||
           (text->crashed && (above_blamed == 0 || (above_blamed == 1 && !has_message)));
}

static void write_level(const struct stack_text *text, const struct frame *frame, size_t level)
{
    const struct writer *writer = text->writer;
    size_t index = frame->index + level;
    bool blamed = text->crashed && index == writer->diagnosis->blamed_frame;
    text_put(writer, blamed ? STYLE_ALARM : STYLE_PLAIN, blamed ? "> " : "  ");
    output_printf(writer->out, "#%-*zu ", text->index_width, index);
    text_frame_put(writer, frame, level);
    if (level + 1 < frame_level_count(frame))
        text_put(writer, STYLE_QUIET, " [inlined]");
    else if (frame->kind == FRAME_TAIL_CALL)
        text_put(writer, STYLE_QUIET, " [tail call]");
    if (frame->trust == TRUST_SCAN)
        text_put(writer, STYLE_CAUTION, " [found by a stack scan; frames above may be missing]");
    text_end_line(writer);
    if (blamed && writer->options->source && frame->kind != FRAME_SIGNAL)
        text_source_write(writer, frame->at.place, level, body_indent(text));
    if (shows_variables(text, frame, level))
        text_variables_write(writer, frame, level, body_indent(text) + 2);
    arena_reset(writer->scratch);
}

static void write_remark(const struct stack_text *text, const char *remark)
{
    text_indent(text->writer, MARGIN);
    text_paragraph(text->writer, STYLE_CAUTION, MARGIN, remark, true);
}

static void write_fold(const struct stack_text *text, const struct fold *fold)
{
    size_t first = text->stack->frames[fold->first].index;
    size_t period = fold_level_period(text->stack, fold);
    struct arena *scratch = text->writer->scratch;
    const char *cycle =
        period == 1 ? arena_printf(scratch, "frame #%zu repeats", first - 1)
                    : arena_printf(scratch, "frames #%zu-#%zu repeat", first - period, first - 1);
    write_remark(text, arena_printf(scratch, "... %s %zu more times (--no-fold shows them)",
                                    cycle ? cycle : "", fold->repeats));
}

static void write_ending(const struct stack_text *text)
{
    static const char *const endings[] = {
        [STOP_MEMORY_MISSING] = "the rest of it is not in the core",
        [STOP_NO_UNWIND_INFO] = "nothing tells how to find this frame's caller",
        [STOP_BAD_RETURN_ADDRESS] = "the return address is not code",
        [STOP_LOOP] = "the next frame would repeat an earlier one, so it is corrupt",
        [STOP_FRAME_LIMIT] = "it is deeper than corewalk's limit",
    };
    const struct stack *stack = text->stack;
    struct output ending = output_to_string(text->writer->scratch);
    if (stack->stop_reason == STOP_OUTERMOST)
        return;
    output_printf(&ending, "The stack ends early: %s", endings[stack->stop_reason]);
    if (stack_has_stop_address(stack))
        output_printf(&ending, " (0x%" PRIx64 ")", stack->stop_address);
    output_char(&ending, '.');
    write_remark(text, output_string(&ending));
}

static void write_frame(const struct stack_text *text, const struct frame *frame)
{
    const struct stack *stack = text->stack;
    for (size_t level = 0; level < frame_level_count(frame); level++)
        write_level(text, frame, level);
    if (stack->smashed_return.found && frame == &stack->frames[stack->smashed_return.frame] &&
        frame != &stack->frames[stack->count - 1])
        write_remark(text,
                     arena_printf(text->writer->scratch,
                                  "... the return address here is 0x%" PRIx64 ", which is not code",
                                  stack->smashed_return.value));
}

static size_t count_walked(struct fold_walk walk)
{
    size_t count = 0;
    while (fold_walk_next(&walk))
        count++;
    return count;
}

void text_stack_write(const struct writer *writer, const struct stack *stack)
{
    int digits = snprintf(NULL, 0, "%zu", stack->level_count - (stack->level_count > 0));
    struct stack_text text = {writer, stack, stack == writer->postmortem->stacks, digits};
    struct fold_walk walk = writer_start_walk(writer, stack);
    size_t total = count_walked(walk), first_cut = 0;
    bool cuts = writer->options->fold && total > LONGEST_UNCUT;
    const struct frame *frame;
    for (size_t row = 0; !writer->out->failure && (frame = fold_walk_next(&walk)); row++) {
        bool is_top =
            row < KEPT_AT_TOP || (text.crashed && frame->index <= writer->diagnosis->blamed_frame);
        if (cuts && !is_top && row < total - KEPT_AT_BOTTOM) {
            first_cut = first_cut ? first_cut : frame->index;
            continue;
        }
        if (first_cut)
            write_remark(&text,
                         arena_printf(writer->scratch, "... %zu more frames (--no-fold shows them)",
                                      frame->index - first_cut));
        else if (walk.skipped)
            write_fold(&text, walk.skipped);
        first_cut = 0;
        write_frame(&text, frame);
    }
    write_ending(&text);
}
