/* The C++ libraries, libstdc++ and libc++, and why they end a program. */
#include "base/short_name.h"
#include "base/text.h"
#include "process/evidence.h"
#include "process/inquest.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/cxx/assertion.h"
#include "runtime/cxx/exception.h"
#include "runtime/runtimes.h"

static bool function_name_has(const struct inquest *self, size_t frame, const char *part)
{
    const struct place *place = self->stack->frames[frame].at.place;
    const char *name = place->levels[place->level_count - 1].function;
    return name && strstr(name, part);
}

static bool diagnose_pure_call(struct inquest *self)
{
    if (!machinery_find(self->postmortem, self->stack, self->strike.frame, MACHINERY_PURE_CALL,
                        &self->first_frame))
        return false;
    bool deleted = function_name_has(self, self->first_frame, "deleted");
    self->out->message = deleted ? "deleted virtual method called" : "pure virtual method called";
    return inquest_conclude(self, CAUSE_PURE_VIRTUAL_CALL, "%s", self->out->message);
}

/* Whether a throw or a noexcept function called std::terminate, rather than the program. Optimised
 * code can leave no frame to show that, so the program's own call counts only if it is seen. */
static bool program_called_terminate(const struct inquest *self)
{
    struct postmortem *postmortem = self->postmortem;
    struct stack_position own;
    if (!stack_find_own(postmortem, self->stack, self->first_frame, &own))
        return false;
    uint64_t callee = evidence_callee(postmortem, &self->stack->frames[own.frame]);
    const struct place *place = callee ? place_at(postmortem->debug, callee) : NULL;
    const char *name = place ? place->levels[place->level_count - 1].function : NULL;
    return name && strcmp(name, "std::terminate") == 0;
}

static bool has_frame_named(const struct inquest *self, const char *part)
{
    size_t end = MIN(self->stack->count, self->first_frame + MACHINERY_DEPTH);
    for (size_t i = self->first_frame; i < end; i++)
        if (function_name_has(self, i, part))
            return true;
    return false;
}

/* std::throw_with_nested throws a class of the library's, derived from the one that it was given.
 */
static const char *thrown_type(const char *type, struct arena *arena)
{
    const char *open = strchr(type, '<');
    bool is_wrapper = text_starts_with(type, "std::_Nested_exception<") ||
                      text_starts_with(type, "std::__nested<");
    size_t length = is_wrapper ? strlen(open + 1) - 1 : 0;
    const char *inner = length ? arena_copy(arena, open + 1, length - (open[length] == ' ')) : NULL;
    return inner ? inner : type;
}

static const char *type_and_text(const char *type, const char *what, struct arena *arena)
{
    return what && *what ? arena_printf(arena, "%s: %s", type, what) : type;
}

static const char *message_of(const struct exception *exception, struct arena *arena)
{
    const char *own = type_and_text(thrown_type(exception->type, arena), exception->what, arena);
    const char *cause = own && exception->nested ? message_of(exception->nested, arena) : NULL;
    return cause ? arena_printf(arena, "%s\ncaused by %s", own, cause) : own;
}

static bool conclude_exception(struct inquest *self, const struct exception *exception)
{
    struct arena *arena = &self->postmortem->arena;
    const char *type = thrown_type(exception->type, arena);
    self->out->message = message_of(exception, arena);
    self->version_1.variety = type_and_text(exception->type, exception->what, arena);
    self->detail = self->variety = exception->what;
    self->variety_is_message = true;
    self->thrown_type = type;
    if (!text_starts_with(type, "std::")) {
        self->out->thrown.address = exception->object;
        self->out->thrown.type_info = exception->type_info;
    }
    if (program_called_terminate(self)) {
        inquest_keep_for_version_1(self, CAUSE_UNCAUGHT_EXCEPTION);
        return inquest_conclude(self, CAUSE_ABORT, "std::terminate called while handling %s",
                                short_name_of(type, arena));
    }
    size_t throw;
    self->thrower_is_unwound =
        !machinery_find(self->postmortem, self->stack, self->first_frame, MACHINERY_THROW, &throw);
    bool met_noexcept = has_frame_named(self, "_call_terminate") ||
                        has_frame_named(self, "__gxx_personality") ||
                        has_frame_named(self, "_Unwind_");
    bool was_thrown = met_noexcept || !self->thrower_is_unwound;
    return inquest_conclude(self, CAUSE_UNCAUGHT_EXCEPTION, "%s exception %s%s",
                            was_thrown ? "uncaught" : "std::terminate called with active",
                            short_name_of(type, arena), met_noexcept ? " through noexcept" : "");
}

static bool diagnose_terminate(struct inquest *self)
{
    bool named = machinery_find(self->postmortem, self->stack, self->strike.frame,
                                MACHINERY_TERMINATE | MACHINERY_THROW, &self->first_frame);
    if (!named && !inquest_frames_are_nameless(self))
        return false;
    struct exception exception;
    bool active = exception_find(self->postmortem, self->stack, self->strike.frame, &exception);
    /* An exception that a catch block is handling is active too, but is not why this terminates. */
    bool unjoined = machinery_from(self->postmortem, self->stack, self->first_frame) &
                    MACHINERY_THREAD_DESTRUCTOR;
    /* With no names, abort in a catch block looks much like std::terminate. */
    if (active && !unjoined && (named || exception.is_terminating))
        return conclude_exception(self, &exception);
    if (!named)
        return false;
    size_t throw;
    if (!unjoined &&
        machinery_find(self->postmortem, self->stack, self->first_frame, MACHINERY_THROW, &throw)) {
        if (!function_name_has(self, throw, "__cxa_rethrow"))
            return inquest_conclude(self, CAUSE_UNCAUGHT_EXCEPTION, "uncaught exception");
        self->detail = "no exception was found for `throw;` to rethrow";
    } else {
        self->out->message = active ? NULL : "terminate called without an active exception";
        self->detail = unjoined ? "a std::thread was destroyed without join or detach"
                                : "there is no active exception";
    }
    return inquest_conclude(self, CAUSE_ABORT, "std::terminate called");
}

static bool explain_abort(struct inquest *self)
{
    return diagnose_pure_call(self) || diagnose_terminate(self) || cxx_explain_assertion(self);
}

/* A program may specialise std::hash and the like, in a source file of its own. */
static bool owns(const struct place *place, const struct place_level *level)
{
    (void)place;
    return level->function && text_starts_with(level->function, "std::") &&
           (level->language != LANGUAGE_CXX || !place_level_traits(level).is_in_main_source);
}

/* clang-format off */
const struct runtime CXX_RUNTIME = {
    .name = "c++",
    .code = {
        .modules = PATTERNS("libgcc_s*", "libunwind.so*", "libstdc++.so*", "libc++.so*",
                            "libc++abi.so*"),
        .reserved_names = PATTERNS(
            "__gnu_cxx::*", "__cxxabiv1::*", "__cxa_*", "__gxx_*", "__gthread_*",
            "_Unwind_*", "__clang_call_terminate", "operator new*", "operator delete*",
            "__clang_trap_msg*"),
        .common_names = PATTERNS("abort_message", "demangling_terminate_handler",
                                 "execute_native_thread_routine"),
        .source_starts = PATTERNS("/usr/lib/gcc*", "/usr/lib/llvm*"),
        .source_parts = PATTERNS("/include/c++/", "/lib/gcc/", "/lib/clang/", "libstdc++-v3/",
                                 "libcxx/", "libcxxabi/"),
        .owns = owns,
        .machinery = (const struct machinery_names[]){
            {MACHINERY_ASSERT, PATTERNS("std::__glibcxx_assert_fail", "std::__replacement_assert",
                                        "std::__1::__libcpp_verbose_abort",
                                        "std::__1::__libcpp_assertion_handler")},
            {MACHINERY_TERMINATE, PATTERNS(
                "std::terminate", "std::__terminate", "cxxabiv1::__terminate",
                "gnu_cxx::__verbose_terminate_handler", "cxa_call_terminate",
                "clang_call_terminate", "gxx_personality_v0")},
            {MACHINERY_THROW, PATTERNS("cxa_throw", "cxa_rethrow", "std::rethrow_exception")},
            {MACHINERY_THREAD_DESTRUCTOR, PATTERNS("std::thread::~thread",
                                                   "std::__1::thread::~thread")},
            {MACHINERY_SEMAPHORE, PATTERNS("std::counting_semaphore*", "std::__1::counting_semaphore*")},
            {MACHINERY_RWLOCK, PATTERNS("std::__1::__shared_mutex_base::*",
                                        "std::__1::shared_timed_mutex::*")},
            {MACHINERY_PURE_CALL, PATTERNS("cxa_pure_virtual", "cxa_deleted_virtual")},
            {0},
        },
    },
    .explain_ending = cxx_explain_trap,
    .explain_abort = explain_abort,
};
/* clang-format on */
