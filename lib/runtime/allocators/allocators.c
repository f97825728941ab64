/* Allocators that stand in for glibc's. Their heaps are not read, and a census says so. */
#include "base/text.h"
#include "process/roles.h"
#include "runtime/runtimes.h"

/* clang-format off */
static const struct {
    const char *name;
    const char *const *modules, *const *symbols; /* the symbols tell one that is linked in */
} ALLOCATORS[] = {
    {"jemalloc", PATTERNS("libjemalloc*"), PATTERNS("mallctl", "je_mallctl", "_rjem_mallctl")},
    {"tcmalloc", PATTERNS("libtcmalloc*"), PATTERNS("tc_malloc", "TCMallocInternalMalloc")},
    {"mimalloc", PATTERNS("libmimalloc*"), PATTERNS("mi_malloc")},
    {"AddressSanitizer", PATTERNS("libasan*", "libclang_rt.asan*"), PATTERNS("__asan_get_report_pc")},
    {"musl", PATTERNS("ld-musl-*", "libc.musl-*", "libc.so"), PATTERNS("__malloc_context", "__init_libc")},
};
/* clang-format on */

static const char *name_unread_allocator(struct postmortem *postmortem)
{
    struct module *program = module_set_executable(postmortem->modules);
    for (size_t i = 0; i < COUNT_OF(ALLOCATORS); i++) {
        for (size_t k = 0; k < module_set_count(postmortem->modules); k++)
            if (name_is_listed(ALLOCATORS[i].modules,
                               text_file_name(module_set_at(postmortem->modules, k)->path)))
                return ALLOCATORS[i].name;
        for (const char *const *symbol = ALLOCATORS[i].symbols; program && *symbol; symbol++)
            if (module_symbol_named(program, *symbol))
                return ALLOCATORS[i].name;
    }
    return NULL;
}

const struct runtime ALLOCATORS_RUNTIME = {.name = "allocators",
                                           .name_unread_allocator = name_unread_allocator};
