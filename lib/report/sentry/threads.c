/* A Sentry event's threads: as many as it has room for, the most telling first. */
#include "model/threads.h"
#include "report/sentry/event.h"

#include <inttypes.h>

static const char *describe_wait(const struct sentry_event *event, int32_t tid)
{
    const struct lock_wait_list *waits = &event->writer->diagnosis->lock_waits;
    for (const struct lock_wait *wait = waits->items; wait < waits->items + waits->count; wait++)
        if (wait->tid == tid)
            return wait->lock_name
                       ? arena_printf(event->arena, "waits for %s, held by thread %d",
                                      wait->lock_name, wait->held_by)
                       : arena_printf(event->arena, "waits for %#" PRIx64 ", held by thread %d",
                                      wait->lock, wait->held_by);
    return NULL;
}

static void write_thread(struct sentry_event *event, const struct stack *stack)
{
    const struct report *report = event->writer->report;
    struct json_stream *json = event->json;
    bool crashed = stack == report->stacks;
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "id", (uint32_t)stack->thread->tid);
    json_stream_bool(json, "crashed", crashed);
    if (report->process.known)
        json_stream_bool(json, "main", stack->thread->tid == report->process.pid);
    sentry_write_text(event, "state", describe_wait(event, stack->thread->tid), SENTRY_NAME_SIZE);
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
