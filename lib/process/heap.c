#include "process/heap.h"

#include "process/runtime.h"

const char *heap_fault_name(enum heap_fault fault)
{
    static const char *const names[] = {[HEAP_USE_AFTER_FREE] = "use_after_free",
                                        [HEAP_DOUBLE_FREE] = "double_free",
                                        [HEAP_INVALID_FREE] = "invalid_free",
                                        [HEAP_OVERFLOW] = "overflow"};
    return names[fault];
}

const struct runtime *heap_runtime(struct postmortem *postmortem)
{
    FOR_EACH_RUNTIME_WITH (allocator, postmortem)
        if (runtime->allocator->is_in_use(postmortem))
            return runtime;
    return NULL;
}

enum heap_state heap_state_at(void *context, uint64_t address)
{
    struct postmortem *postmortem = context;
    const struct runtime *runtime = heap_runtime(postmortem);
    struct heap_block block;
    if (!runtime || !runtime->allocator->has_page(postmortem, address))
        return OUTSIDE_HEAP;
    return runtime->allocator->find_free(postmortem, address, false, &block) ? IN_FREED_BLOCK
                                                                             : IN_HEAP;
}

const char *heap_unread_allocator(struct postmortem *postmortem)
{
    const char *name = NULL;
    FOR_EACH_RUNTIME_WITH (name_unread_allocator, postmortem)
        name = name ? name : runtime->name_unread_allocator(postmortem);
    return name;
}
