/* A Sentry event's threads: as many as it has room for, the most telling first. */
#include "analysis/thread_groups.h"
#include "report/sentry.h"

#include <inttypes.h>

struct choice {
    const struct postmortem *postmortem;
    bool *chosen; /* by the stack's index */
    size_t room;
};

static void choose(struct choice *choice, const struct stack *stack)
{
    bool *chosen = &choice->chosen[stack - choice->postmortem->stacks];
    if (choice->room && !*chosen) {
        *chosen = true;
        choice->room--;
    }
}

static void choose_waiters(struct choice *choice, const struct lock_wait_list *waits)
{
    const struct postmortem *postmortem = choice->postmortem;
    for (size_t i = 0; i < waits->count && choice->room; i++)
        for (size_t j = 0; j < postmortem->stack_count; j++)
            if (postmortem->stacks[j].thread->tid == waits->items[i].tid)
                choose(choice, &postmortem->stacks[j]);
}

/* The crashed thread, those in a deadlock, one for each different stack, and then the rest. */
static const bool *choose_threads(const struct sentry_event *event)
{
    const struct postmortem *postmortem = event->writer->postmortem;
    const struct diagnosis *diagnosis = event->writer->diagnosis;
    struct choice choice = {postmortem,
                            arena_alloc(event->arena, postmortem->stack_count, sizeof(bool)),
                            1 + event->allowance->other_threads};
    if (!choice.chosen)
        return NULL;
    choose(&choice, postmortem->stacks);
    for (size_t i = 0; i < diagnosis->deadlock_count; i++)
        choose_waiters(&choice, &diagnosis->deadlocks[i]);
    struct thread_group_list groups =
        thread_groups_find(postmortem->stacks, postmortem->stack_count, event->arena);
    for (size_t i = 0; i < groups.count; i++)
        choose(&choice, groups.items[i]->stack);
    for (size_t i = 0; i < postmortem->stack_count; i++)
        choose(&choice, &postmortem->stacks[i]);
    return choice.chosen;
}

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
    const struct postmortem *postmortem = event->writer->postmortem;
    struct json_stream *json = event->json;
    bool crashed = stack == postmortem->stacks;
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "id", (uint32_t)stack->thread->tid);
    json_stream_bool(json, "crashed", crashed);
    if (postmortem->core->process.known)
        json_stream_bool(json, "main", stack->thread->tid == postmortem->core->process.pid);
    sentry_write_text(event, "state", describe_wait(event, stack->thread->tid), SENTRY_NAME_SIZE);
    if (!crashed) /* whose stack is the exception's */
        sentry_write_stacktrace(event, stack);
    json_stream_close(json, '}');
}

void sentry_write_threads(struct sentry_event *event)
{
    const struct postmortem *postmortem = event->writer->postmortem;
    const bool *chosen = choose_threads(event);
    json_stream_open(event->json, "threads", '{');
    json_stream_open(event->json, "values", '[');
    for (size_t i = 0; chosen && i < postmortem->stack_count; i++)
        if (chosen[i])
            write_thread(event, &postmortem->stacks[i]);
        else
            event->left_out.threads++;
    json_stream_close(event->json, ']');
    json_stream_close(event->json, '}');
}
