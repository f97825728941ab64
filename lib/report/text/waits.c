#include "report/text/waits.h"

#include "model/threads.h"
#include "report/text/goroutines.h"
#include "report/text/stack.h"
#include "report/text/style.h"

enum { MOST_ROWS = 5 };

static void write_row(const struct writer *writer, const char *label, const struct stack *stack,
                      size_t count, const struct thread_wait *wait)
{
    struct source_frame own;
    text_start_fact(writer, label);
    if (count == 1)
        text_putf(writer, STYLE_PLAIN, "thread %d", stack->thread->tid);
    else
        text_putf(writer, STYLE_PLAIN, "%zu threads", count);
    const char *wanted = report_describe_wait(writer->report, wait, writer->scratch);
    if (source_frame_own(writer->report, stack, &own)) {
        text_put(writer, STYLE_PLAIN, wanted ? " in " : count == 1 ? " is in " : " are in ");
        text_put(writer, STYLE_FUNCTION, text_function(writer, &own));
    }
    if (wanted) {
        text_put(writer, STYLE_PLAIN, count == 1 ? " waits for " : " wait for ");
        text_put(writer, STYLE_NAME, wanted);
    }
    text_end_line(writer);
}

static void write_rest(const struct writer *writer, size_t count)
{
    text_start_fact(writer, "");
    text_putf(writer, STYLE_QUIET, "... and %zu more (--no-fold shows them)", count);
    text_end_line(writer);
}

static void write_deadlocks(const struct writer *writer, size_t room)
{
    const struct diagnosis *diagnosis = writer->diagnosis;
    size_t rows = 0;
    for (size_t i = 0; i < diagnosis->deadlock_count; i++)
        for (size_t k = 0; k < diagnosis->deadlocks[i].count; k++) {
            const struct thread_wait *wait = diagnosis->deadlocks[i].items[k];
            if (rows++ < room)
                write_row(writer, k ? "" : "Deadlock",
                          &writer->report->stacks[wait - diagnosis->waits], 1, wait);
        }
    if (rows > room)
        write_rest(writer, rows - room);
}

void text_waits_write(const struct writer *writer)
{
    const struct diagnosis *diagnosis = writer->diagnosis;
    size_t room = writer->options->fold ? MOST_ROWS : SIZE_MAX;
    write_deadlocks(writer, room);
    if (!diagnosis->hang || diagnosis->hang->cycle ||
        (writer->report->stack_count == 1 && !diagnosis->waits->kind))
        return;
    /* Go's threads wait for work, whatever its goroutines are stuck on. */
    if (writer->report->goroutine_count && !diagnosis->hang->waiters.count) {
        text_goroutine_counts_write(writer, room);
        return;
    }
    struct thread_group_list groups = thread_groups_by_wait(writer->report, writer->arena);
    for (size_t i = 0; i < MIN(groups.count, room); i++)
        write_row(writer, i ? "" : "Threads", groups.items[i]->stack, groups.items[i]->tids.count,
                  &groups.items[i]->wait);
    if (groups.count > room)
        write_rest(writer, groups.count - room);
}
