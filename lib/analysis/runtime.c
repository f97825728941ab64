#include "analysis/runtime.h"

#include "base/text.h"

#include <elf.h>
#include <string.h>

/* clang-format off */
static const char *const runtime_modules[] = {
    "libc.so*", "libc-2.*", "libc.musl-*", "libpthread.so*", "libpthread-2.*", "libm.so*",
    "libm-2.*", "libdl.so*", "libdl-2.*", "librt.so*", "librt-2.*", "ld-linux*", "ld-musl-*",
    "ld-2.*", "ld.so*", "ld64.so*", "[vdso]", "libgcc_s*", "libunwind.so*", "libstdc++.so*",
    "libc++.so*", "libc++abi.so*", "libstd-*", "libasan.so*", "libhwasan.so*", "libtsan.so*",
    "libubsan.so*", "liblsan.so*", "libclang_rt.*", NULL,
};

/* What a statically linked runtime is called, in the frames that a crash tends to pass through. */
static const char *const reserved_names[] = {
    "std::*", "__gnu_cxx::*", "__cxxabiv1::*", "__cxa_*", "__gxx_*", "__gthread_*", "_Unwind_*",
    "__clang_call_terminate", "operator new*", "operator delete*",
    "__rust*", "rust_panic*", "rust_begin_unwind", "rust_oom", "__rg_*", "__rdl_*",
    "__asan*", "__hwasan*", "__tsan*", "__msan*", "__lsan*", "__ubsan*", "__sanitizer*",
    "__interceptor_*", "___interceptor_*",
    "__GI_*", "__libc_*", "__pthread_*", "__assert*", "__stack_chk_fail*", "__chk_fail",
    "__fortify_fail*", "__lll_*", "__futex_*", "__restore_rt", "_IO_*", "_dl_*", "_int_malloc",
    "_int_free*", "_int_realloc", "_start", "abort", "raise", "gsignal", "kill", "tgkill",
    "pthread_kill", "malloc", "calloc", "realloc", "free", "cfree", "malloc_printerr",
    "malloc_consolidate", "munmap_chunk", "unlink_chunk", "sysmalloc",
    "g_assertion_message*", "g_log", "g_logv", "g_log_structured*", "g_log_default_handler",
    "google::LogMessage*", "absl::log_internal::*", "QMessageLogger::fatal", "qt_assert*", NULL,
};

/* Names that a program may use too. They are the runtime's where they have no debug info. */
static const char *const library_names[] = {
    "__*", "pthread_*", "start_thread", "thread_start", "clone", "clone3", "libc_start_main_stage2",
    "exit", "syscall", "abort_message", "demangling_terminate_handler", "get_meta", "a_crash",
    "alloc_slot", "nontrivial_free", "tcache_get*", "tcache_put*", "aligned_alloc", "memalign",
    "posix_memalign", "memcpy", "memmove", "memset", "memcmp", "memchr", "strlen", "strnlen",
    "strcpy", "stpcpy", "strncpy", "strcat", "strncat", "strcmp", "strncmp", "strchr", "strrchr",
    "strstr", "strdup", "strtol", "strtoul", "strtod", "atoi", "printf", "fprintf", "sprintf",
    "snprintf", "vfprintf", "vsprintf", "vsnprintf", "printf_core", "puts", "fputs", "fgets",
    "fread", "fwrite", "fflush", "fclose", "qsort", "qsort_r", "msort_with_tmp", "read", "write",
    "poll", "select", "epoll_wait", "pause", "sleep", "usleep", "nanosleep", "clock_nanosleep",
    "execute_native_thread_routine",
    /* What a sanitizer's interceptors check their arguments with. */
    "printf_common", "scanf_common", "MemcmpInterceptorCommon", "StrstrCheck", "StrtolFixAndCheck",
    "read_iovec", "write_iovec", "read_msghdr*", "write_msghdr", "read_pollfd", NULL,
};

static const char *const rust_crates[] = {
    "std::*", "core::*", "alloc::*", "hashbrown::*", "panic_abort::*", "panic_unwind::*", NULL,
};

static const char *const system_sources[] = {
    "/usr/include/*", "/usr/lib/gcc*", "/usr/lib/llvm*", "/rustc/*", "/rust/deps/*",
    "/usr/src/rustc-*", "../sysdeps/*", NULL,
};

static const char *const system_source_parts[] = {
    "/include/c++/", "-linux-gnu/include/", "/libsanitizer/", "/compiler-rt/lib/",
    "/rustlib/src/", NULL,
};
/* clang-format on */

bool name_is_listed(const char *const *patterns, const char *text)
{
    for (; *patterns; patterns++) {
        const char *pattern = *patterns, *rest = text;
        while (*pattern && *pattern != '*' && *pattern == *rest)
            pattern++, rest++;
        if (*pattern == '*' || *pattern == *rest)
            return true;
    }
    return false;
}

static bool is_system_source(const char *file)
{
    for (const char *const *part = system_source_parts; *part; part++)
        if (strstr(file, *part))
            return true;
    return name_is_listed(system_sources, file);
}

/* `core` and `alloc` are ordinary names for a C++ namespace, so the mangling has to be Rust's. */
static bool is_rust_library(const struct place_level *level)
{
    const char *mangled = level->linkage_name;
    if (!mangled)
        return false;
    size_t length = strlen(mangled), hash_length = strlen("17h0123456789abcdefE");
    bool legacy = length > hash_length && text_starts_with(mangled + length - hash_length, "17h");
    if (!legacy && !text_starts_with(mangled, "_R"))
        return false;
    /* Only a trait's own crate may implement it for a type without a path: <usize as core::...>. */
    const char *owner = level->function + strspn(level->function, "<&");
    const char *trait = strstr(owner, " as ");
    if (trait && !memchr(owner, ':', trait - owner))
        owner = trait + strlen(" as ");
    return name_is_listed(rust_crates, owner);
}

/* A C library or sanitizer that is linked into the program defines `getdelim` as a weak alias of a
 * reserved name, such as __getdelim or __interceptor_getdelim. A frame gets the plain one. */
static bool has_reserved_alias(const struct place *place)
{
    const struct symbol *alias = place->symbol;
    if (!alias || alias->binding != STB_WEAK || alias->name[0] == '_')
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

bool runtime_owns_module(const struct module *module)
{
    return !module->is_executable && name_is_listed(runtime_modules, text_file_name(module->path));
}

bool runtime_owns_level(const struct place *place, size_t level)
{
    const struct place_level *at = &place->levels[level];
    if (place->module && runtime_owns_module(place->module))
        return true;
    if (at->file && is_system_source(at->file))
        return true;
    if (at->directory && text_starts_with(at->directory, "/rustc/"))
        return true;
    return at->function && (name_is_listed(reserved_names, at->function) || is_rust_library(at) ||
                            (!at->scopes && (name_is_listed(library_names, at->function) ||
                                             has_reserved_alias(place))));
}

bool frame_level_is_own(const struct frame *frame, size_t level)
{
    return frame->kind != FRAME_SIGNAL && frame->at.place->module &&
           !runtime_owns_level(frame->at.place, level);
}

bool stack_find_own(const struct stack *stack, size_t first, struct stack_position *out)
{
    for (size_t i = first; i < stack->count; i++)
        for (size_t level = 0; level < frame_level_count(&stack->frames[i]); level++)
            if (frame_level_is_own(&stack->frames[i], level)) {
                *out = (struct stack_position){i, level};
                return true;
            }
    return false;
}
