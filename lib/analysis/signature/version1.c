/* Version 1 of the signature, which dashboards and stored reports still have. Nothing here may
 * change: these lists are its own, however the runtimes' come to differ. */
#include "analysis/signature/trail.h"
#include "analysis/steps.h"
#include "base/text.h"
#include "process/evidence.h"
#include "process/script.h"
#include "process/stable_text.h"

enum { LONGEST_DEMANGLED = 4096, DEADLOCK_THREAD_LIMIT = 16 };

/* clang-format off */
static const char *const runtime_modules[] = {
    "libc.so*", "libc-2.*", "libc.musl-*", "libpthread.so*", "libpthread-2.*", "libm.so*",
    "libm-2.*", "libdl.so*", "libdl-2.*", "librt.so*", "librt-2.*", "ld-linux*", "ld-musl-*",
    "ld-2.*", "ld.so*", "ld64.so*", "[vdso]", "libgcc_s*", "libunwind.so*", "libstdc++.so*",
    "libc++.so*", "libc++abi.so*", "libstd-*", "libasan.so*", "libhwasan.so*", "libtsan.so*",
    "libubsan.so*", "liblsan.so*", "libclang_rt.*", NULL,
};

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

static bool owns(const struct place *place, const struct place_level *level)
{
    return (level->directory && text_starts_with(level->directory, "/rustc/")) ||
           (level->function && is_rust_library(level)) || evidence_has_reserved_alias(place, level);
}

static const struct runtime EVERY_RUNTIME = {.code = {runtime_modules, reserved_names,
                                                      library_names, system_sources,
                                                      system_source_parts, owns, NULL}};

static const struct place *place_of(const struct frame *frame)
{
    return frame->at.place->unresolved ? frame->at.place->unresolved : frame->at.place;
}

static const char *name_of(struct arena *arena, const struct place_level *level)
{
    const char *mangled = level->linkage_name;
    bool stayed_mangled = mangled && strnlen(mangled, LONGEST_DEMANGLED) == LONGEST_DEMANGLED;
    return stable_name(arena, stayed_mangled ? mangled : level->function);
}

/* Generated code had no names. */
static struct stack without_jit_names(struct postmortem *postmortem, struct stack stack)
{
    size_t first = 0;
    while (first < stack.count && stack.frames[first].kind != FRAME_JIT)
        first++;
    struct frame *copy =
        first < stack.count ? arena_alloc(&postmortem->arena, stack.count, sizeof *copy) : NULL;
    const struct place *nameless = copy ? place_create(postmortem->debug, 0, 1) : NULL;
    if (!nameless)
        return stack;
    for (size_t i = 0; i < stack.count; i++) {
        copy[i] = stack.frames[i];
        if (copy[i].kind == FRAME_JIT)
            copy[i].at.place = nameless;
    }
    stack.frames = copy;
    return stack;
}

static void choose(const struct trail_rules *rules, const struct stack *spliced, size_t first,
                   enum cause cause, name_list *names)
{
    const struct stack native = without_jit_names(
                           rules->postmortem, script_remove(rules->postmortem, spliced, &first)),
                       *stack = &native;
    struct trail trail = {.arena = &rules->postmortem->arena};
    trail_follow(&trail, rules, stack, (struct stack_position){first, 0}, false);
    const struct frame *frame = first < stack->count ? &stack->frames[first] : NULL;
    if (!trail.count && frame && frame->at.place->module && frame->trust != TRUST_SCAN)
        trail_add_address(&trail, frame->at.place->module, frame->at.pc);
    trail_choose(&trail, cause, TRAIL_CHOSEN, names);
}

/* Only cycles of mutexes were known. */
static const struct wait_list *first_deadlock(const struct diagnosis *diagnosis, enum cause cause)
{
    if (cause != CAUSE_SNAPSHOT && cause != CAUSE_KILLED && cause != CAUSE_ABORT)
        return NULL;
    for (size_t i = 0; i < diagnosis->deadlock_count; i++) {
        const struct wait_list *cycle = &diagnosis->deadlocks[i];
        size_t mutexes = 0;
        while (mutexes < cycle->count && cycle->items[mutexes]->kind == WAIT_MUTEX)
            mutexes++;
        if (mutexes == cycle->count)
            return cycle;
    }
    return NULL;
}

void signature_make_version_1(const struct inquest *self, struct signature *out)
{
    static const struct runtime *const runtimes[] = {&EVERY_RUNTIME, NULL};
    struct postmortem *postmortem = self->postmortem;
    struct arena *arena = &postmortem->arena;
    const struct trail_rules rules = {
        postmortem, roles_create(runtimes, (struct text_list){0}, arena), place_of, name_of};
    if (!rules.roles)
        return;
    bool differs = self->version_1.differs;
    enum cause cause = differs ? self->version_1.cause : self->out->cause;
    const struct wait_list *cycle = first_deadlock(self->out, cause);
    name_list names = {0};
    for (size_t i = 0; cycle && i < MIN(cycle->count, DEADLOCK_THREAD_LIMIT); i++) {
        const struct stack *stack = postmortem_stack_of(postmortem, cycle->items[i]->tid);
        choose(&rules, stack, evidence_skip_handlers(stack), CAUSE_UNKNOWN, &names);
    }
    if (!cycle)
        choose(&rules, self->stack, differs ? self->version_1.first_frame : self->first_frame,
               cause, &names);
    const char *variety = cycle ? NULL : self->version_1.variety;
    /* An assertion's condition is source text, the same in every run. */
    if (variety && cause != CAUSE_ASSERTION_FAILED)
        variety = stable_message(arena, variety);
    *out = (struct signature){.version = 1,
                              .kind = cycle ? "deadlock" : cause_name(cause),
                              .variety = variety,
                              .frames = names.items,
                              .frame_count = names.count};
    signature_hash(out, !cycle && cause != CAUSE_STACK_OVERFLOW, arena);
}
