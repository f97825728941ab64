/* A slim core keeps what a report reads: every thread's calls, and then their variables. */
#include "runtime/python/values.h"
#include "runtime/slim_roots.h"

static void keep_variables(struct slim_roots *roots, struct python_values *values,
                           const struct python_call *call, uint64_t limit)
{
    enum { EFFORT_PER_VARIABLE = 1 << 10 };
    struct arena scratch = {0};
    struct python_locals locals = python_locals_read(values->python, call);
    for (size_t i = 0; i < locals.list.count && slim_roots_size(roots) < limit &&
                       cpython_spend(values->python, EFFORT_PER_VARIABLE);
         i++) {
        struct value value;
        python_value_read(values, &locals.list.items[i], &VALUE_DEFAULT_LIMITS, &scratch, &value);
        arena_reset(&scratch);
    }
    arena_destroy(&scratch);
}

/* The threads take turns, each from its newest call, so that none gets all of the budget. */
static void keep_variables_of(struct slim_roots *roots, struct python_values *values,
                              const struct python_threads *threads, bool of_crashed, uint64_t limit)
{
    enum { CALLS_WITH_VARIABLES = 256 };
    for (size_t depth = 0; depth < CALLS_WITH_VARIABLES; depth++)
        for (size_t i = 0; i < threads->list.count && slim_roots_size(roots) < limit; i++) {
            const struct python_thread *thread = &threads->list.items[i];
            if (depth < thread->calls.count &&
                (thread->native == roots->core->threads.items) == of_crashed)
                keep_variables(roots, values, &thread->calls.items[depth], limit);
        }
}

void python_find_slim_roots(struct slim_roots *roots)
{
    struct cpython python;
    if (cpython_find(roots->core, roots->memory, &roots->keeping, roots->arena, &python) !=
        CPYTHON_FOUND)
        return;
    struct python_threads threads = python_threads_read(&python, roots->core);
    uint32_t label_count = 0;
    struct python_values values = {.python = &python, .label_count = &label_count};
    keep_variables_of(roots, &values, &threads, true, slim_roots_size(roots) + roots->budget);
    keep_variables_of(roots, &values, &threads, false, slim_roots_size(roots) + roots->budget);
}
