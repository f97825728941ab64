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

void python_find_slim_roots(struct slim_roots *roots)
{
    enum { CALLS_WITH_VARIABLES = 256 };
    struct cpython python;
    if (cpython_find(roots->core, roots->memory, &roots->keeping, roots->arena, &python) !=
        CPYTHON_FOUND)
        return;
    struct python_threads threads = python_threads_read(&python, roots->core);
    uint32_t label_count = 0;
    struct python_values values = {.python = &python, .label_count = &label_count};
    uint64_t limit = slim_roots_size(roots) + roots->budget;
    for (int of_crashed = 1; of_crashed >= 0; of_crashed--)
        for (size_t i = 0; i < threads.list.count; i++) {
            const struct python_thread *thread = &threads.list.items[i];
            if ((thread->native == roots->core->threads.items) != of_crashed)
                continue;
            for (size_t k = 0; k < MIN(thread->calls.count, CALLS_WITH_VARIABLES) &&
                               slim_roots_size(roots) < limit;
                 k++)
                keep_variables(roots, &values, &thread->calls.items[k], limit);
        }
}
