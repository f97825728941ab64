/* A Sentry event's threads: as many as it has room for, the most telling first. */
#include "model/threads.h"
#include "report/sentry/event.h"

static void write_thread(struct sentry_event *event, const struct stack *stack)
{
    const struct report *report = event->writer->report;
    struct json_stream *json = event->json;
    bool crashed = stack == report->stacks;
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "id", (uint32_t)stack->thread->tid);
    json_stream_string(json, "name", stack->name);
    json_stream_bool(json, "crashed", crashed && report->diagnosis->cause != CAUSE_SNAPSHOT);
    if (crashed)
        json_stream_bool(json, "current", true);
    if (report->process.known)
        json_stream_bool(json, "main", stack->thread->tid == report->process.pid);
    const char *wait = report_describe_wait(report, report_wait_of(report, stack), event->arena);
    if (wait)
        sentry_write_text(event, "state", arena_printf(event->arena, "waits for %s", wait),
                          SENTRY_NAME_SIZE);
    if (!crashed) /* whose stack is the exception's */
        sentry_write_stacktrace(event, stack);
    json_stream_close(json, '}');
}

void sentry_write_threads(struct sentry_event *event)
{
    const struct report *report = event->writer->report;
    const bool *chosen = threads_choose(report, 1 + event->allowance->other_threads, event->arena);
    json_stream_open(event->json, "threads", '{');
    json_stream_open(event->json, "values", '[');
    for (size_t i = 0; chosen && i < report->stack_count; i++)
        if (chosen[i])
            write_thread(event, &report->stacks[i]);
        else
            event->left_out.threads++;
    json_stream_close(event->json, ']');
    json_stream_close(event->json, '}');
}
