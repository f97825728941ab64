/* The text report's outline: what happened, the thread to look at, the details, then the others. */
#include "model/goroutines.h"
#include "model/registers.h"
#include "model/threads.h"
#include "report/text/goroutines.h"
#include "report/text/stack.h"
#include "report/text/style.h"
#include "report/text/summary.h"

#include <inttypes.h>

enum { MOST_TIDS_LISTED = 8, MOST_WARNINGS = 8, REGISTERS_PER_LINE = 3 };

/* Writes the warnings from `first` on, and returns their total. */
static size_t write_warnings(const struct writer *writer, size_t first)
{
    static const char label[] = "Warning    ";
    const struct warnings *warnings = writer->report->warnings;
    size_t total = warnings->list.count;
    size_t end = writer->options->fold ? MIN(total, first + MOST_WARNINGS) : total;
    if (first < total)
        text_end_line(writer);
    for (size_t i = first; i < end; i++) {
        text_put(writer, STYLE_CAUTION, label);
        text_put(writer, STYLE_PLAIN, warnings->list.items[i].message);
        text_end_line(writer);
        arena_reset(writer->scratch);
    }
    if (end < total) {
        text_putf(writer, STYLE_CAUTION, "... %zu more warnings (--no-fold shows them)",
                  total - end);
        text_end_line(writer);
    }
    return total;
}

static void write_registers(const struct writer *writer, const struct stack *stack)
{
    struct register_walk walk = {.report = writer->report, .stack = stack};
    size_t count = 0;
    text_end_line(writer);
    text_put(writer, STYLE_HEADING, "Registers");
    for (struct named_register each; register_walk_next(&walk, &each);) {
        if (each.floating)
            continue;
        if (count++ % REGISTERS_PER_LINE == 0)
            text_end_line(writer);
        text_putf(writer, STYLE_NAME, "  %7s ", each.name);
        text_putf(writer, STYLE_PLAIN, "%18s", each.value);
    }
    text_end_line(writer);
}

static void put_wait(const struct writer *writer, const char *verb, const struct thread_wait *wait)
{
    const char *wanted = report_describe_wait(writer->report, wait, writer->scratch);
    if (wanted) {
        text_put(writer, STYLE_PLAIN, verb);
        text_put(writer, STYLE_NAME, wanted);
    }
}

static void write_thread(const struct writer *writer, const struct stack *stack)
{
    const struct diagnosis *diagnosis = writer->diagnosis;
    const char *remark = stack != writer->report->stacks || diagnosis->cause == CAUSE_SNAPSHOT ? ""
                         : diagnosis->cause == CAUSE_KILLED ? " (took the signal)"
                                                            : " (crashed)";
    text_end_line(writer);
    text_putf(writer, STYLE_HEADING, "Thread %d", stack->thread->tid);
    if (stack->name)
        text_putf(writer, STYLE_HEADING, " \"%s\"", stack->name);
    text_put(writer, STYLE_HEADING, remark);
    const struct goroutine *goroutine = goroutine_on_thread(writer->report, stack);
    if (goroutine)
        text_putf(writer, STYLE_PLAIN, ", goroutine %" PRIu64, goroutine->id);
    if (stack->holds_gil)
        text_put(writer, STYLE_PLAIN, ", holds the GIL");
    put_wait(writer, " waits for ", report_wait_of(writer->report, stack));
    text_end_line(writer);
    text_stack_write(writer, stack);
    if (goroutine)
        text_creator_write(writer, goroutine);
}

static void write_group(const struct writer *writer, const struct thread_group *group)
{
    size_t count = group->tids.count;
    text_end_line(writer);
    text_putf(writer, STYLE_HEADING, "%zu threads with the same stack:", count);
    for (size_t i = 0; i < MIN(count, MOST_TIDS_LISTED); i++)
        text_putf(writer, STYLE_PLAIN, "%s %d", i ? "," : "", group->tids.items[i]);
    if (count > MOST_TIDS_LISTED)
        text_put(writer, STYLE_PLAIN, ", ...");
    put_wait(writer, "; each waits for ", &group->wait);
    if (report_shows_variables(writer->report, group->stack))
        text_put(writer, STYLE_QUIET, " (values of the first; --no-fold shows each)");
    text_end_line(writer);
    text_stack_write(writer, group->stack);
}

static void write_other_threads(const struct writer *writer)
{
    const struct report *report = writer->report;
    const struct stack *lead = writer->diagnosis->lead_stack;
    if (lead != report->stacks)
        write_thread(writer, report->stacks);
    text_goroutines_write(writer);
    if (!writer->options->fold) {
        for (size_t i = 1; i < report->stack_count && !writer->out->failure; i++)
            if (&report->stacks[i] != lead)
                write_thread(writer, &report->stacks[i]);
        return;
    }
    struct thread_group_list groups = thread_groups_find(report, writer->arena);
    for (size_t i = 0; i < groups.count && !writer->out->failure; i++) {
        if (groups.items[i]->tids.count > 1)
            write_group(writer, groups.items[i]);
        else
            write_thread(writer, groups.items[i]->stack);
    }
}

/* A frame that cannot be shown in full is explained before it, and otherwise the frame comes first.
 */
static bool warnings_explain_lead(const struct writer *writer)
{
    const struct stack *stack = writer->diagnosis->lead_stack;
    struct source_frame lead;
    return !stack ||
           !source_frame_at(writer->report, stack, writer->diagnosis->lead_frame, &lead) ||
           !lead.at->line || !lead.is_own || writer->report->core->lost_bytes;
}

void text_report_write(const struct writer *writer)
{
    const struct sanitizer_finding *sanitizer = &writer->diagnosis->sanitizer;
    const struct stack *lead = writer->diagnosis->lead_stack;
    text_summary_write(writer);
    if (!lead)
        text_details_write(writer);
    size_t warnings_written = warnings_explain_lead(writer) ? write_warnings(writer, 0) : 0;
    if (!lead)
        return;
    write_thread(writer, lead);
    text_end_line(writer);
    text_details_write(writer);
    warnings_written = write_warnings(writer, warnings_written);
    if (writer->options->registers)
        write_registers(writer, writer->report->stacks);
    if (sanitizer->tool && sanitizer->report) {
        text_end_line(writer);
        text_putf(writer, STYLE_HEADING, "%s's own report", sanitizer->tool);
        output_text(writer->out, "\n  ");
        text_paragraph(writer, STYLE_PLAIN, 2, sanitizer->report, false);
    }
    write_other_threads(writer);
    /* Reading variables can raise more. */
    write_warnings(writer, warnings_written);
}
