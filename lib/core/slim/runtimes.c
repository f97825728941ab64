/* What a slim core keeps because a language's runtime asks for it. */
#include "core/slim/selection.h"

/* However many stacks a runtime has, or claims to have. */
#define RUNTIME_LIMIT (128 * MIB)

uint64_t slim_roots_size(const struct slim_roots *roots)
{
    return roots->selection->store.kept_size - roots->size_at_start;
}

static size_t read_and_keep(void *context, uint64_t address, void *out, size_t size)
{
    const struct slim_roots *roots = context;
    struct page_store *store = &roots->selection->store;
    if (slim_roots_size(roots) >= RUNTIME_LIMIT)
        return 0;
    size = memory_read_some(&store->memory, address, out, size);
    store_keep(store, range_around(address & store->core->arch->address_mask, 0, size));
    return size;
}

void slim_roots_add(struct slim_roots *roots, uint64_t address, uint64_t size)
{
    uint64_t room = RUNTIME_LIMIT - MIN(slim_roots_size(roots), RUNTIME_LIMIT);
    if (room)
        selection_keep_root(roots->selection, ROOT_OTHER_THREADS,
                            range_around(address, 0, MIN(size, room)));
}

void select_for_runtimes(struct selection *selection, slim_roots_finder *const *finders,
                         uint64_t budget)
{
    struct page_store *store = &selection->store;
    for (; finders && *finders; finders++) {
        struct slim_roots roots = {.core = store->core,
                                   .arena = store->arena,
                                   .memory = &store->memory,
                                   .keeping = store->memory,
                                   .budget = budget,
                                   .selection = selection,
                                   .size_at_start = store->kept_size};
        roots.keeping.read = read_and_keep;
        roots.keeping.context = &roots;
        (*finders)(&roots);
    }
}
