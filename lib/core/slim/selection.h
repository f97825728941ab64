/* The steps of slim_write, which share one state. Private to this folder. */
#pragma once

#include "core/slim.h"
#include "core/slim/store.h"

/* Where pointers are followed from, the most telling first. */
enum root_kind {
    ROOT_CRASHED_TLS, /* has the C++ exception in flight */
    ROOT_CRASHED_THREAD,
    ROOT_OTHER_THREADS,
    ROOT_GLOBALS,
    ROOT_KINDS,
};

struct roots {
    ARRAY(uint64_t) registers;
    ARRAY(struct range) ranges;
};

struct selection {
    struct page_store store;
    struct roots roots[ROOT_KINDS];
    uint64_t static_tls_size;
    uint64_t stacks_size; /* so far, counting twice what threads share */
};

/* Keeps a range, and has its pointers followed later. */
static inline void selection_keep_root(struct selection *selection, enum root_kind kind,
                                       struct range range)
{
    store_keep(&selection->store, range);
    (void)ARRAY_PUSH(selection->store.arena, &selection->roots[kind].ranges, range);
}

/* Modules' headers and writable data, the vDSO, the link map and the program's last words. */
void select_modules(struct selection *selection);
/* Stacks, thread-local data and the locks that threads wait for. Follows select_modules. */
void select_threads(struct selection *selection);
/* What the runtimes ask for. */
void select_for_runtimes(struct selection *selection, slim_roots_finder *const *finders,
                         uint64_t budget);
/* What the roots lead to, nearest first, up to `budget` bytes. */
void select_pointed_to(struct selection *selection, uint64_t budget);

/* The part of a stack that is worth keeping, which may span segments, even if `sp` has run over its
 * lower end. `certain` tells whether its top is known. */
struct range live_stack(const struct core *core, const struct core_thread *thread, uint64_t sp,
                        bool *certain);

bool slim_file_write(struct page_store *store, int fd, struct error *error);
