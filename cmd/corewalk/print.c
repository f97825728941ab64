/* corewalk print: evaluate C expressions. */
#include "base/text.h"
#include "cmd/corewalk/isolated.h"
#include "cmd/corewalk/terminal.h"
#include "model/question.h"
#include "report/json/variables.h"
#include "report/text/variables.h"

#include <errno.h>
#include <stdlib.h>

/* -1 if the option was not given. False if it is no number. */
static bool number_option(const struct invocation *invocation, const char *name, long *out)
{
    const char *text = invocation_option(invocation, name);
    char *end = NULL;
    errno = 0;
    text += text && *text == '#'; /* as a report numbers frames */
    *out = text ? strtol(text, &end, 10) : -1;
    return !text || (end != text && !*end && !errno && *out >= 0 && *out <= INT32_MAX);
}

struct viewpoint {
    const struct report *report;
    const struct stack *stack;
    struct source_frame frame; /* its `machine` is NULL if the thread has no frames */
    bool is_chosen;            /* by the user */
};

static bool choose_frame(const struct isolated_job *job, struct viewpoint *out, struct error *error)
{
    const struct report *report = &job->crash->report;
    const struct stack *stack = report->diagnosis->lead_stack;
    long tid, index;
    number_option(job->invocation, "thread", &tid);
    number_option(job->invocation, "frame", &index);
    if (tid >= 0 && !(stack = postmortem_stack_of(job->crash->postmortem, (int32_t)tid)))
        return error_set(
            error, ERROR_FORMAT,
            "the core has no thread %ld; give its id as the report shows it, such as %d", tid,
            report->crashed_tid);
    stack = stack ? stack : report->stacks;
    *out = (struct viewpoint){report, stack, .is_chosen = index >= 0};
    if (index < 0)
        question_default_frame(report, stack, &out->frame);
    else if (!source_frame_at(report, stack, index, &out->frame))
        return error_set(error, ERROR_FORMAT, "thread %d has %zu frames, and so no frame #%ld",
                         stack->thread->tid, stack->level_count, index);
    return true;
}

/* Of text as it is shown, taking each character for one column. */
static size_t width_of(struct arena *arena, const char *bytes, size_t size)
{
    size_t width = 0;
    for (const char *at = text_escape(arena, bytes, size, false); at && *at; at++)
        width += (*at & 0xc0) != 0x80;
    return width;
}

/* The message, then the expression with the place underlined. A long one is shown in part. */
static void say_error(struct arena *arena, const char *text, const struct expr_error *error)
{
    enum { CONTEXT = 60 };
    size_t start = error->span.start, end = MIN(error->span.end, start + CONTEXT);
    size_t first = start > CONTEXT ? start - CONTEXT : 0, last = strnlen(text, end + CONTEXT);
    const char *before = first ? "..." : "";
    char marks[4 * CONTEXT + 2] = "^";
    size_t width = MIN(width_of(arena, text + start, end - start), sizeof marks - 1);
    memset(marks + 1, '~', width ? width - 1 : 0);
    terminal_say("%s", error->message);
    terminal_say("  %s%.*s%s", before, (int)(last - first), text + first, text[last] ? "..." : "");
    terminal_say("  %*s%s", (int)(strlen(before) + width_of(arena, text + first, start - first)),
                 "", marks);
}

/* The blame looks past a program's fatal helpers and signal handlers, whose variables a report
 * still shows. So unless the user chose the frame, a name that it lacks may be theirs. */
static bool evaluate(const struct viewpoint *at, const char *text, struct arena *scratch,
                     struct value *out)
{
    const struct source_frame *frame = at->frame.machine ? &at->frame : NULL;
    struct expr_error error, later_error;
    struct source_frame other;
    if (question_ask(at->report, frame, text, scratch, out, &error))
        return true;
    bool is_elsewhere =
        frame && error.unknown_name &&
        question_frame_with(at->report, at->stack, frame, error.unknown_name, &other);
    const char *function = is_elsewhere && other.at->function ? other.at->function : "a function";
    if (is_elsewhere && !at->is_chosen && other.index < frame->index) {
        terminal_say("`%s` is in frame #%u, %s, so that frame is used", error.unknown_name,
                     other.index, function);
        if (question_ask(at->report, &other, text, scratch, out, &later_error))
            return true;
        say_error(scratch, text, &later_error);
        return false;
    }
    say_error(scratch, text, &error);
    if (is_elsewhere)
        terminal_say("%s has one: add --frame %u", function, other.index);
    return false;
}

static void write_value(const struct writer *writer, const struct value *value)
{
    struct json_stream json = {.out = writer->out};
    if (writer->options->format != FORMAT_JSON) {
        text_value_write(writer, value);
        return;
    }
    json_value_write(&json, NULL, value);
    json_stream_end_line(&json);
}

static bool print_all(const struct isolated_job *job, struct error *error)
{
    const struct invocation *invocation = job->invocation;
    const struct report *report = &job->crash->report;
    struct viewpoint at = {0};
    if (!choose_frame(job, &at, error))
        return false;
    struct arena scratch = {0};
    struct output out = output_to_stream(job->out, invocation->arena);
    struct map made = {0};
    struct writer writer = {report, report->diagnosis, report->options, &out, out.arena, &scratch,
                            &made};
    for (size_t i = 1; i < invocation->operand_count; i++, arena_reset(&scratch)) {
        struct value value;
        if (evaluate(&at, invocation->operands[i], &scratch, &value))
            write_value(&writer, &value);
        else
            *job->fell_short = true;
    }
    if (*job->fell_short) /* a missing debug file is the likeliest reason */
        terminal_say_warnings(report->warnings);
    job->crash->postmortem->arena.failed |= invocation->arena->failed || scratch.failed;
    arena_destroy(&scratch);
    return output_finish(&out, error);
}

static enum exit_status run(const struct invocation *invocation)
{
    long number;
    if (!number_option(invocation, "thread", &number))
        return terminal_usage(invocation->command, "--thread takes a thread's id, such as 4711");
    if (!number_option(invocation, "frame", &number))
        return terminal_usage(invocation->command, "--frame takes a frame's number, such as 2");
    return isolated_run_on_core(invocation, invocation->operands[0], print_all);
}

static const struct command_option OPTIONS[] = {
    {"thread", 0, "TID", "evaluate in this thread, not the blamed one"},
    {"frame", 0, "N", "evaluate in the frame with this number, not the blamed one"},
    {0},
};

static const struct command print = {
    .name = "print",
    .operands = "CORE EXPR...",
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .summary = "evaluate C expressions; by default in the blamed frame",
    .examples =
        "  corewalk print core 'order->items[2]' server.port    locals and globals\n"
        "  corewalk print core '*(struct client *)$rdi'         casts and registers\n"
        "  corewalk print core 'argv@argc' 'stock[\"fig\"]'       arrays and containers\n"
        "  corewalk print --frame 3 core -- -total              -- lets it start with a dash\n",
    .rank = 15,
    .option_groups = OPTIONS_JSON | OPTIONS_FILES | OPTIONS_VALUES,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(print);
