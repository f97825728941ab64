/* A Sentry event's threads: as many as it has room for, the most telling first. */
#include "model/threads.h"
#include "model/goroutines.h"
#include "report/sentry/event.h"

#include <inttypes.h>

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

/* Sentry knows only threads, whose ids may be strings. Those that are alike become one. */
static void write_goroutines(struct sentry_event *event, const struct goroutine_group *group)
{
    struct json_stream *json = event->json;
    const char *name = arena_printf(event->arena, "goroutine %" PRIu64, group->first->id);
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "id", arena_printf(event->arena, "g%" PRIu64, group->first->id));
    json_stream_string(json, "name",
                       name && group->ids.count > 1 ? arena_printf(event->arena, "%s and %zu alike",
                                                                   name, group->ids.count - 1)
                                                    : name);
    sentry_write_text(event, "state", goroutine_status(group->first), SENTRY_NAME_SIZE);
    json_stream_bool(json, "crashed", false);
    sentry_write_stacktrace(event, group->first->stack);
    json_stream_close(json, '}');
}

void sentry_write_threads(struct sentry_event *event)
{
    const struct report *report = event->writer->report;
    struct goroutine_group_list groups = goroutine_groups_find(report, true, event->arena);
    size_t room = event->allowance->other_threads, group_room = MIN(groups.count, room * 3 / 4);
    const bool *chosen = threads_choose(report, 1 + room - group_room, event->arena);
    json_stream_open(event->json, "threads", '{');
    json_stream_open(event->json, "values", '[');
    for (size_t i = 0; chosen && i < report->stack_count; i++)
        if (chosen[i])
            write_thread(event, &report->stacks[i]);
        else
            event->left_out.threads++;
    for (size_t i = 0; i < groups.count; i++)
        if (i < group_room)
            write_goroutines(event, groups.items[i]);
        else
            event->left_out.threads += groups.items[i]->ids.count;
    json_stream_close(event->json, ']');
    json_stream_close(event->json, '}');
}
