#include "report/text/stack.h"

#include "base/short_name.h"
#include "base/text.h"
#include "model/names.h"
#include "report/text/source.h"
#include "report/text/style.h"
#include "report/text/variables.h"

#include <inttypes.h>

enum { MARGIN = 2 };

/* Recursion with no regular cycle cannot be folded. */
static const struct frame_limit LONG_STACK = {
    .most = 300, .newest = 16, .oldest = 12, .keeps_lead = true};

struct stack_text {
    const struct writer *writer;
    const struct stack *stack;
    int index_width;
    struct map shown_targets; /* see text_variables_write */
};

const char *text_function(const struct writer *writer, const struct source_frame *frame)
{
    const struct place_level *at = frame->at;
    const char *name = at->qualified_name ? at->qualified_name : at->function ? at->function : "??";
    if (frame->kind == SOURCE_SIGNAL)
        return "<signal handler called>";
    return writer->options->fold ? short_name_of(name, writer->scratch) : name;
}

/* A path that climbs out of the directory it was compiled in says more together with that. */
static const char *shown_path(const struct place_level *level, struct arena *arena)
{
    const char *path = level->file;
    if (text_starts_with(path, "../") && level->directory)
        path = arena_printf(arena, "%s/%s", level->directory, path);
    return text_path_to_show(arena, path);
}

void text_frame_put(const struct writer *writer, const struct source_frame *frame)
{
    const struct place *place = frame->place;
    const struct place_level *at = frame->at;
    uint64_t pc = frame->machine->at.pc;
    text_put(writer, frame->kind == SOURCE_SIGNAL ? STYLE_CAUTION : STYLE_FUNCTION,
             text_function(writer, frame));
    if (frame->kind == SOURCE_SIGNAL)
        return;
    bool has_line = at->file && at->line;
    if (has_line) {
        text_put(writer, STYLE_PLAIN, " at ");
        text_putf(writer, STYLE_FILE, "%s:%u", shown_path(at, writer->scratch), at->line);
    }
    if (frame->kind == SOURCE_INTERPRETED)
        return;
    if (frame->machine->kind == FRAME_JIT && at->file && !has_line)
        text_putf(writer, STYLE_FILE, " in %s", shown_path(at, writer->scratch));
    if (frame->machine->kind == FRAME_JIT)
        text_put(writer, STYLE_QUIET, " [jit]");
    else if (!place->module)
        text_putf(writer, STYLE_PLAIN, " at 0x%" PRIx64 ", in no module", pc);
    else if (!has_line)
        text_putf(writer, at->function ? STYLE_QUIET : STYLE_PLAIN, " in %s+0x%" PRIx64,
                  text_file_name(place->module->path), pc - place->module->start);
    else if (!place->module->is_executable)
        text_putf(writer, STYLE_QUIET, " in %s", text_file_name(place->module->path));
}

static unsigned body_indent(const struct stack_text *text)
{
    return MARGIN + 1 + text->index_width + 1;
}

static void write_remark(const struct stack_text *text, const char *remark)
{
    text_indent(text->writer, MARGIN);
    text_paragraph(text->writer, STYLE_CAUTION, MARGIN, remark, true);
}

static void write_gap(const struct stack_text *text, const struct source_frame *frame)
{
    size_t first = frame->index - frame->gap.count, period = frame->gap.period;
    struct output remark = output_to_string(text->writer->scratch);
    if (period == 1)
        output_printf(&remark, "... frame #%zu repeats", first - 1);
    else if (period)
        output_printf(&remark, "... frames #%zu-#%zu repeat", first - period, first - 1);
    if (period)
        output_printf(&remark, " %zu more times", frame->gap.count / period);
    else
        output_printf(&remark, "... %u more frames", frame->gap.count);
    output_text(&remark, " (--no-fold shows them)");
    write_remark(text, output_string(&remark));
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

static void mention_smashed_return(const struct stack_text *text, const struct source_frame *frame)
{
    const struct stack *stack = text->stack;
    if (stack->smashed_return.found && frame->kind != SOURCE_INLINE &&
        frame->machine == &stack->frames[stack->smashed_return.frame] &&
        frame->index + 1 < stack->level_count)
        write_remark(text,
                     arena_printf(text->writer->scratch,
                                  "... the return address here is 0x%" PRIx64 ", which is not code",
                                  stack->smashed_return.value));
}

static void write_heading(const struct writer *writer, const struct source_frame *frame)
{
    text_frame_put(writer, frame);
    if (frame->kind == SOURCE_INLINE)
        text_put(writer, STYLE_QUIET, " [inlined]");
    else if (frame->kind == SOURCE_TAIL_CALL)
        text_put(writer, STYLE_QUIET, " [tail call]");
    if (frame->place->candidates.count)
        text_put(writer, STYLE_CAUTION, " [these functions share their code]");
    if (frame->machine->trust == TRUST_SCAN)
        text_put(writer, STYLE_CAUTION, " [found by a stack scan; newer frames may be missing]");
    text_end_line(writer);
}

/* A frame's line after its number. Thousands of threads have few distinct ones between them.
 * NULL when out of memory. */
static const char *heading_of(const struct writer *writer, const struct source_frame *frame)
{
    const struct frame *machine = frame->machine;
    const uint64_t key[] = {frame->place->id, frame->level, machine->at.pc,
                            frame->kind << 16 | machine->kind << 8 | machine->trust};
    char *heading = map_get_bytes(writer->made, key, sizeof key);
    if (heading)
        return heading;
    struct output out = output_to_string(writer->scratch);
    struct writer drafter = *writer;
    drafter.out = &out;
    write_heading(&drafter, frame);
    heading = out.failure ? NULL : arena_copy(writer->arena, out.bytes, out.size);
    if (heading)
        map_put_bytes(writer->made, writer->arena, key, sizeof key, heading);
    return heading;
}

static void write_frame(struct stack_text *text, const struct source_frame *frame)
{
    const struct writer *writer = text->writer;
    const char *heading = heading_of(writer, frame);
    if (!heading)
        return;
    if (frame->is_lead)
        text_put(writer, STYLE_ALARM, "> ");
    else
        text_indent(writer, MARGIN);
    char number[TEXT_NUMBER_SIZE];
    int digits = (int)(text_put_unsigned(number, frame->index) - number);
    output_char(writer->out, '#');
    output_bytes(writer->out, number, digits);
    text_indent(writer, MAX(text->index_width - digits, 0) + 1);
    output_text(writer->out, heading);
    if (frame->shows_source)
        text_source_write(writer, frame, body_indent(text));
    if (report_shows_variables(writer->report, text->stack) &&
        (frame->interest || !writer->options->fold))
        text_variables_write(writer, frame, &text->shown_targets, body_indent(text) + 2);
    mention_smashed_return(text, frame);
    arena_reset(writer->scratch);
}

enum { NAMES_WIDTH = 64 };

static void put_oldest_names(const struct writer *writer, struct text_list names)
{
    size_t shown = names.count, width = 0;
    while (shown &&
           ((width += strlen(names.items[shown - 1]) + 3) <= NAMES_WIDTH || shown == names.count))
        shown--;
    text_put(writer, STYLE_QUIET, "...");
    for (size_t i = shown; i < names.count; i++)
        text_putf(writer, STYLE_QUIET, " < %s", names.items[i]);
}

static void put_newest_names(const struct writer *writer, struct text_list names)
{
    for (size_t i = 0, width = 0;
         i < names.count && ((width += strlen(names.items[i]) + 3) <= NAMES_WIDTH || !i); i++)
        text_putf(writer, STYLE_QUIET, "%s < ", names.items[i]);
    text_put(writer, STYLE_QUIET, "...");
}

/* One line for `count` frames. It names the oldest, which the program called, and as many of the
 * better-known newer ones as there is room for. Under a script the oldest is always the
 * interpreter's loop, and the newest tell what the line was doing. */
static void write_run(const struct stack_text *text, struct frame_cursor *cursor,
                      struct source_frame *frame, size_t count)
{
    const struct writer *writer = text->writer;
    ARRAY(const char *) names = {0};
    uint32_t first = frame->index;
    for (size_t i = 0; i < count && (!i || frame_cursor_next(cursor, frame)); i++) {
        const char *name = text_function(writer, frame);
        bool is_known = frame->is_own || frame->kind == SOURCE_SIGNAL ||
                        (frame->kind == SOURCE_NORMAL && frame->at->function && *name != '_');
        if (i + 1 == count ||
            (is_known && (!names.count || strcmp(names.items[names.count - 1], name) != 0)))
            (void)ARRAY_PUSH(writer->scratch, &names, name);
    }
    text_putf(writer, STYLE_PLAIN, "  #%u-%u ", first, frame->index);
    struct source_frame caller;
    if (source_frame_at(writer->report, text->stack, frame->index + 1, &caller) &&
        caller.kind == SOURCE_INTERPRETED)
        put_newest_names(writer, (struct text_list){names.items, names.count});
    else
        put_oldest_names(writer, (struct text_list){names.items, names.count});
    text_putf(writer, STYLE_QUIET, " [%s]", source_role_name(frame->role));
    text_end_line(writer);
    arena_reset(writer->scratch);
}

void text_stack_write(const struct writer *writer, const struct stack *stack)
{
    int digits = snprintf(NULL, 0, "%zu", stack->level_count - (stack->level_count > 0));
    struct stack_text text = {writer, stack, digits, {0}};
    struct frame_cursor cursor = frame_cursor_start(
        writer->report, stack, writer->options->fold ? LONG_STACK : NO_FRAME_LIMIT, writer->arena);
    for (struct source_frame frame; !writer->out->failure && frame_cursor_next(&cursor, &frame);) {
        if (frame.gap.count)
            write_gap(&text, &frame);
        if (frame_cursor_is_glue(&cursor, &frame))
            continue;
        size_t run = frame_cursor_dull_run(&cursor, &frame);
        if (run)
            write_run(&text, &cursor, &frame, run);
        else
            write_frame(&text, &frame);
    }
    write_ending(&text);
}
