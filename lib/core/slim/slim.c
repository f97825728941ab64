#include "core/slim.h"

#include "core/slim/selection.h"

#define BASE_BUDGET (512 * KIB)
#define BUDGET_PER_THREAD (8 * KIB)
#define DEFAULT_BUDGET_LIMIT (8 * MIB)

bool slim_write(const struct core *core, const struct memory *memory,
                const struct slim_options *options, int fd, struct error *error)
{
    uint64_t budget = options->budget;
    if (!budget)
        budget = MIN(BASE_BUDGET + core->threads.count * BUDGET_PER_THREAD, DEFAULT_BUDGET_LIMIT);
    struct arena arena = {0};
    struct selection selection = {0};
    store_init(&selection.store, core, memory, &arena);
    select_modules(&selection);
    select_threads(&selection);
    select_for_runtimes(&selection, options->finders, budget);
    select_pointed_to(&selection, budget);
    bool written = slim_file_write(&selection.store, fd, error);
    arena_destroy(&arena);
    return written;
}
