/* glibc, with the dynamic linker and the vDSO. The standard names here serve every C library. */
#include "runtime/glibc/glibc.h"

#include "base/text.h"
#include "process/machinery.h"
#include "runtime/runtimes.h"

#include <elf.h>

/* A C library or sanitizer that is linked into the program defines `getdelim` as a weak alias of a
 * reserved name, such as __getdelim or __interceptor_getdelim. A frame gets the plain one. */
static bool has_reserved_alias(const struct place *place, const struct place_level *level)
{
    const struct symbol *alias = place->symbol;
    if (!level->function || level->scopes || !alias || alias->binding != STB_WEAK ||
        alias->name[0] == '_')
        return false;
    size_t count;
    const struct symbol *symbols = module_symbols(place->module, &count);
    const struct symbol *last =
        array_find_at_or_before(symbols, count, sizeof *symbols, alias->start);
    for (size_t i = last ? last - symbols + 1 : 0; i-- > 0 && symbols[i].start == alias->start;)
        if (text_starts_with(symbols[i].name, "__") || text_starts_with(symbols[i].name, "_IO_"))
            return true;
    return false;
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
        .source_starts = PATTERNS("/usr/include/*", "../sysdeps/*"),
        .source_parts = PATTERNS("-linux-gnu/include/"),
        .owns = has_reserved_alias,
        .machinery = (const struct machinery_names[]){
            {MACHINERY_RAISE, PATTERNS("raise", "gsignal", "kill", "tgkill", "pthread_kill*")},
            {MACHINERY_ABORT, PATTERNS("abort")},
            {MACHINERY_ASSERT, PATTERNS("assert", "assert_fail*", "assert_perror_fail")},
            {MACHINERY_STACK_PROTECTOR, PATTERNS("stack_chk_fail*")},
            {MACHINERY_FORTIFY, PATTERNS("chk_fail")},
            {MACHINERY_ALLOCATOR, PATTERNS("malloc", "calloc", "realloc", "free", "cfree",
                                           "malloc_printerr", "int_malloc", "int_free*",
                                           "int_realloc")},
            {MACHINERY_MUTEX, PATTERNS("pthread_mutex_lock*", "pthread_mutex_timedlock*",
                                       "pthread_mutex_clocklock*", "pthread_mutex_cond_lock*")},
            {0},
        },
    },
    .explain_abort = glibc_explain_abort,
    .describe_memory = glibc_describe_heap,
    .find_wait = glibc_find_wait,
};
/* clang-format on */
