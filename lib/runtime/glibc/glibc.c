/* glibc, with the dynamic linker and the vDSO. The standard names here serve every C library. */
#include "runtime/glibc/glibc.h"

#include "backends/code.h"
#include "base/text.h"
#include "process/evidence.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/runtimes.h"

#include <elf.h>

struct module *glibc_module(const struct postmortem *postmortem)
{
    struct module *keeper = module_set_executable(postmortem->modules);
    for (size_t i = 0; i < module_set_count(postmortem->modules); i++) {
        struct module *module = module_set_at(postmortem->modules, i);
        const char *name = text_file_name(module->path);
        if (text_starts_with(name, "libc.so") || text_starts_with(name, "libc-"))
            keeper = module;
    }
    return keeper;
}

/* With _FORTIFY_SOURCE, strcpy and its kin are inline wrappers that are marked as artificial,
 * wherever the headers lie. */
static bool owns(const struct place *place, const struct place_level *level)
{
    bool is_inlined = level < &place->levels[place->level_count - 1];
    if (is_inlined && level->function &&
        name_is_listed(GLIBC_RUNTIME.code.common_names, level->function))
        return place_level_traits(level).is_artificial;
    return evidence_has_reserved_alias(place, level);
}

static bool is_named_as_libc(const struct place *place)
{
    const struct place_level *level = &place->levels[place->level_count - 1];
    return level->function && !level->linkage_name && !level->scopes &&
           (name_is_listed(GLIBC_RUNTIME.code.reserved_names, level->function) ||
            name_is_listed(GLIBC_RUNTIME.code.common_names, level->function) ||
            evidence_has_reserved_alias(place, level));
}

/* In a static program, the library's private functions look like the program's, and each release
 * has new ones. But the library reaches the program only through pointers. So a function is the
 * library's if the library calls it directly, or if a call into the library ended up in it. */
static void claim_private_functions(struct postmortem *postmortem, struct stack *stack)
{
    uint64_t loader;
    if (core_auxv(postmortem->core, AT_BASE, &loader) && loader)
        return;
    bool caller_is_libc = false;
    for (size_t i = MIN(stack->count, MACHINERY_DEPTH); i-- > 1;) {
        const struct frame *caller = &stack->frames[i];
        const struct place *callee = caller[-1].at.place;
        bool was_claimed = caller_is_libc;
        caller_is_libc = false;
        if (callee->levels->scopes || callee->levels->linkage_name || !callee->symbol ||
            caller->trust == TRUST_SCAN || runtime_owns_level(postmortem, callee, 0))
            continue;
        struct branch_target call;
        const struct place *called =
            caller->kind == FRAME_NORMAL && !caller->at.registers->origin.whole_context &&
                    code_call_before(postmortem->arch, postmortem->memory,
                                     caller->at.pc | caller->at.registers->origin.mode, &call) &&
                    call.kind == BRANCH_DIRECT
                ? place_at(postmortem->debug,
                           module_set_function_start(postmortem->modules, call.address))
                : NULL;
        if (!called || strcmp(callee->symbol->name, "main") == 0)
            continue;
        bool jumped = called->function_entry != callee->function_entry;
        caller_is_libc =
            jumped ? is_named_as_libc(called) : was_claimed || is_named_as_libc(caller->at.place);
        if (caller_is_libc)
            roles_give_to_runtime(postmortem->roles, callee,
                                  jumped ? roles_judge(postmortem->roles, called, 0).machinery : 0);
    }
}

static bool find_error_number(struct postmortem *postmortem, const struct stack *stack, int *out)
{
    struct module *libc = glibc_module(postmortem);
    const struct symbol *symbol = libc ? module_symbol_named(libc, "errno") : NULL;
    uint64_t pointer, address, number;
    if (!symbol || symbol->kind != SYMBOL_THREAD_LOCAL ||
        !arch_thread_pointer(postmortem->arch, &stack->thread->notes, &pointer) ||
        !module_tls_address(libc, pointer, symbol->start, &address) ||
        !memory_read_unsigned(postmortem->memory, address, sizeof(int32_t), &number))
        return false;
    *out = (int32_t)number;
    return true;
}

/* clang-format off */
const struct runtime GLIBC_RUNTIME = {
    .name = "glibc",
    .code = {
        .modules = PATTERNS(
            "libc.so*", "libc-2.*", "libpthread.so*", "libpthread-2.*", "libm.so*", "libm-2.*",
            "libdl.so*", "libdl-2.*", "librt.so*", "librt-2.*", "ld-linux*", "ld-2.*", "ld.so*",
            "ld64.so*", "[vdso]"),
        .reserved_names = PATTERNS(
            "__GI_*", "__libc_*", "__pthread_*", "__assert*", "__stack_chk_fail*", "__chk_fail",
            "__fortify_fail*", "__lll_*", "__futex_*", "__restore_rt", "_IO_*", "_dl_*",
            "_int_malloc", "_int_free*", "_int_realloc", "_start", "abort", "raise", "gsignal",
            "kill", "tgkill", "pthread_kill", "malloc", "calloc", "realloc", "free", "cfree",
            "malloc_printerr", "malloc_consolidate", "munmap_chunk", "unlink_chunk", "sysmalloc"),
        .common_names = PATTERNS(
            "__*", "pthread_*", "start_thread", "thread_start", "clone", "clone3", "exit",
            "syscall", "tcache_get*", "tcache_put*", "aligned_alloc", "memalign", "posix_memalign",
            "memcpy", "memmove", "memset", "memcmp", "memchr", "strlen", "strnlen", "strcpy",
            "stpcpy", "strncpy", "strcat", "strncat", "strcmp", "strncmp", "strchr", "strrchr",
            "strstr", "strdup", "strtol", "strtoul", "strtod", "atoi", "printf", "fprintf",
            "sprintf", "snprintf", "vfprintf", "vsprintf", "vsnprintf", "puts", "fputs", "fgets",
            "fread", "fwrite", "fflush", "fclose", "qsort", "qsort_r", "msort_with_tmp", "read",
            "write", "poll", "select", "epoll_wait", "pause", "sleep", "usleep", "nanosleep",
            "clock_nanosleep"),
        .source_starts = PATTERNS("../sysdeps/*"),
        .source_parts = PATTERNS("/usr/include/", "-linux-gnu/include/", "/include/bits/"),
        .owns = owns,
        .machinery = (const struct machinery_names[]){
            {MACHINERY_RAISE, PATTERNS("raise", "gsignal", "kill", "tgkill", "pthread_kill*")},
            {MACHINERY_ABORT, PATTERNS("abort")},
            {MACHINERY_ASSERT, PATTERNS("assert", "assert_fail*", "assert_perror_fail")},
            {MACHINERY_STACK_PROTECTOR, PATTERNS("stack_chk_fail*")},
            {MACHINERY_FORTIFY, PATTERNS("chk_fail")},
            {MACHINERY_DIVISION, PATTERNS("aeabi_idiv0", "aeabi_ldiv0")},
            {MACHINERY_ALLOCATOR, PATTERNS("malloc", "calloc", "realloc", "free", "cfree",
                                           "malloc_printerr", "int_malloc", "int_free*",
                                           "int_realloc")},
            {MACHINERY_MUTEX, PATTERNS("pthread_mutex_lock*", "pthread_mutex_timedlock*",
                                       "pthread_mutex_clocklock*", "pthread_mutex_cond_lock*",
                                       "mtx_lock", "mtx_timedlock")},
            {MACHINERY_RWLOCK, PATTERNS("pthread_rwlock_*")},
            {MACHINERY_CONDITION, PATTERNS("pthread_cond_wait*", "pthread_cond_timedwait*",
                                           "pthread_cond_clockwait*", "cnd_wait", "cnd_timedwait")},
            {MACHINERY_SEMAPHORE, PATTERNS("sem_wait", "sem_timedwait*", "sem_clockwait*",
                                           "new_sem_wait*")},
            {MACHINERY_JOIN, PATTERNS("pthread_join", "pthread_clockjoin*", "pthread_timedjoin*",
                                      "thrd_join")},
            {0},
        },
    },
    .revise_stack = claim_private_functions,
    .explain_abort = glibc_explain_abort,
    .describe_memory = glibc_describe_heap,
    .allocator = &GLIBC_ALLOCATOR,
    .find_wait = glibc_find_wait,
    .find_error_number = find_error_number,
};
/* clang-format on */
