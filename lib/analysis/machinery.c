#include "analysis/machinery.h"

#include "analysis/evidence.h"
#include "analysis/runtime.h"
#include "base/text.h"

#include <string.h>

/* Names are as plain_name leaves them. */
/* clang-format off */
static const struct {
    enum machinery kind;
    const char *const *names;
} known[] = {
#define NAMES(...) (const char *const[]){__VA_ARGS__, NULL}
    {MACHINERY_RAISE, NAMES("raise", "gsignal", "kill", "tgkill", "pthread_kill*")},
    {MACHINERY_ABORT, NAMES("abort")},
    {MACHINERY_ASSERT, NAMES("assert", "assert_fail*", "assert_perror_fail", "g_assertion_message*",
                             "qt_assert*", "std::__glibcxx_assert_fail",
                             "std::__replacement_assert")},
    {MACHINERY_STACK_PROTECTOR, NAMES("stack_chk_fail*")},
    {MACHINERY_FORTIFY, NAMES("chk_fail")},
    {MACHINERY_ALLOCATOR, NAMES("malloc", "calloc", "realloc", "free", "cfree", "malloc_printerr",
                                "int_malloc", "int_free*", "int_realloc", "malloc_impl", "get_meta",
                                "alloc_slot")},
    {MACHINERY_TERMINATE, NAMES("std::terminate", "std::__terminate", "cxxabiv1::__terminate",
                                "gnu_cxx::__verbose_terminate_handler", "cxa_call_terminate",
                                "clang_call_terminate", "gxx_personality_v0")},
    {MACHINERY_THROW, NAMES("cxa_throw", "cxa_rethrow", "std::rethrow_exception")},
    {MACHINERY_THREAD_DESTRUCTOR, NAMES("std::thread::~thread", "std::__1::thread::~thread")},
    {MACHINERY_PURE_CALL, NAMES("cxa_pure_virtual", "cxa_deleted_virtual")},
    {MACHINERY_PANIC, NAMES("std::panicking::rust_panic_with_hook",
                            "std::panicking::panic_with_hook", "std::panicking::begin_panic*",
                            "core::panicking::panic*", "rust_begin_unwind",
                            "rustc::rust_begin_unwind")},
    {MACHINERY_MUTEX, NAMES("pthread_mutex_lock*", "pthread_mutex_timedlock*",
                            "pthread_mutex_clocklock*", "pthread_mutex_cond_lock*")},
#undef NAMES
};
/* clang-format on */

/* glibc has several aliases for a function: free, __libc_free and __GI___libc_free. */
static const char *plain_name(const char *name)
{
    static const char *const prefixes[] = {"GI_", "libc_"};
    name += strspn(name, "_");
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]) + strspn(name + strlen(prefixes[i]), "_");
    return name;
}

static unsigned machinery_in_level(const struct place *place, size_t level)
{
    const char *function = place->levels[level].function;
    if (!function || !runtime_owns_level(place, level))
        return 0;
    const char *name = plain_name(function);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (name_is_listed(known[i].names, name))
            return known[i].kind;
    return 0;
}

unsigned machinery_in_frame(const struct frame *frame)
{
    unsigned kinds = 0;
    for (size_t level = 0; level < frame_level_count(frame); level++)
        kinds |= machinery_in_level(frame->at.place, level);
    return kinds;
}

static bool is_in_reach(const struct stack *stack, size_t first, size_t index)
{
    return index < MIN(stack->count, first + MACHINERY_DEPTH) &&
           stack->frames[index].kind != FRAME_SIGNAL;
}

unsigned machinery_from(const struct stack *stack, size_t first)
{
    unsigned kinds = 0;
    for (size_t i = first; is_in_reach(stack, first, i); i++)
        for (size_t level = 0; level < frame_level_count(&stack->frames[i]); level++) {
            if (frame_level_is_own(&stack->frames[i], level))
                return kinds;
            kinds |= machinery_in_level(stack->frames[i].at.place, level);
        }
    return kinds;
}

unsigned machinery_entered(struct postmortem *postmortem, const struct stack *stack, size_t first)
{
    struct stack_position own;
    if (!stack_find_own(stack, first, &own) || own.frame == first ||
        own.frame - first > MACHINERY_DEPTH)
        return 0;
    uint64_t callee = evidence_callee(postmortem, &stack->frames[own.frame]);
    const struct place *place = callee ? place_at(postmortem->debug, callee) : NULL;
    return place ? machinery_in_level(place, place->level_count - 1) : 0;
}

bool machinery_find(const struct stack *stack, size_t first, unsigned kinds, size_t *frame)
{
    for (size_t i = first; is_in_reach(stack, first, i); i++)
        if (stack->frames[i].trust != TRUST_SCAN && machinery_in_frame(&stack->frames[i]) & kinds) {
            *frame = i;
            return true;
        }
    return false;
}
