/* What a slim core keeps because a language's runtime asks for it. */
#include "core/slim/selection.h"

/* However many stacks a runtime has, or claims to have. */
#define RUNTIME_LIMIT (128 * MIB)

/* The collector runs this as root on memory that the process chose, where a list can name the same
 * records without end. So every request counts, in bytes, also for what has been kept already. */
#define EFFORT_LIMIT (1024 * MIB)
enum { LEAST_EFFORT = 64 };

struct limited_roots {
    struct slim_roots roots; /* first, so that each is found from the other */
    struct memory searching;
    uint64_t effort;
};

static bool spend(struct slim_roots *roots, uint64_t size)
{
    struct limited_roots *limited = (struct limited_roots *)roots;
    limited->effort += MAX(size, LEAST_EFFORT);
    return limited->effort <= EFFORT_LIMIT;
}

uint64_t slim_roots_size(const struct slim_roots *roots)
{
    return roots->selection->store.kept_size - roots->size_at_start;
}

static size_t read_only(void *context, uint64_t address, void *out, size_t size)
{
    struct slim_roots *roots = context;
    return spend(roots, size)
               ? memory_read_some(&roots->selection->store.memory, address, out, size)
               : 0;
}

static size_t read_and_keep(void *context, uint64_t address, void *out, size_t size)
{
    const struct slim_roots *roots = context;
    struct page_store *store = &roots->selection->store;
    if (slim_roots_size(roots) >= RUNTIME_LIMIT)
        return 0;
    size = read_only(context, address, out, size);
    store_keep(store, range_around(address & store->core->arch->address_mask, 0, size));
    return size;
}

void slim_roots_add(struct slim_roots *roots, uint64_t address, uint64_t size)
{
    size = MIN(size, RUNTIME_LIMIT - MIN(slim_roots_size(roots), RUNTIME_LIMIT));
    if (size && spend(roots, size))
        selection_keep_root(roots->selection, ROOT_OTHER_THREADS, range_around(address, 0, size));
}

void select_for_runtimes(struct selection *selection, slim_roots_finder *const *finders,
                         uint64_t budget)
{
    struct page_store *store = &selection->store;
    for (; finders && *finders; finders++) {
        struct limited_roots limited = {.roots = {.core = store->core,
                                                  .arena = store->arena,
                                                  .memory = &limited.searching,
                                                  .budget = budget,
                                                  .selection = selection,
                                                  .size_at_start = store->kept_size},
                                        .searching = store->memory};
        limited.searching.read = read_only;
        limited.searching.context = &limited.roots;
        limited.roots.keeping = limited.searching;
        limited.roots.keeping.read = read_and_keep;
        (*finders)(&limited.roots);
    }
}
