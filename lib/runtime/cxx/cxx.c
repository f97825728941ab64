/* The C++ libraries, libstdc++ and libc++, and why they end a program. */
#include "process/inquest.h"
#include "process/machinery.h"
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

/* Whether the frames show that a throw or a noexcept function called std::terminate. */
static bool terminates_for_throw(const struct inquest *self)
{
    size_t end = MIN(self->stack->count, self->first_frame + MACHINERY_DEPTH);
    for (size_t i = self->first_frame; i < end; i++)
        if (machinery_in_frame(self->postmortem, &self->stack->frames[i]) & MACHINERY_THROW ||
            function_name_has(self, i, "_call_terminate"))
            return true;
    return false;
}

static bool diagnose_terminate(struct inquest *self)
{
    struct arena *arena = &self->postmortem->arena;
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
    if (active && !unjoined && (named || exception.is_terminating)) {
        self->out->message = exception.what && *exception.what
                                 ? arena_printf(arena, "%s: %s", exception.type, exception.what)
                                 : exception.type;
        self->variety = self->out->message;
        self->detail = exception.what;
        const char *how =
            terminates_for_throw(self) ? "uncaught" : "std::terminate called with active";
        return inquest_conclude(self, CAUSE_UNCAUGHT_EXCEPTION, "%s exception %s", how,
                                exception.type);
    }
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
    return diagnose_pure_call(self) || diagnose_terminate(self);
}

/* clang-format off */
const struct runtime CXX_RUNTIME = {
    .name = "c++",
    .code = {
        .modules = PATTERNS("libgcc_s*", "libunwind.so*", "libstdc++.so*", "libc++.so*",
                            "libc++abi.so*"),
        .reserved_names = PATTERNS(
            "std::*", "__gnu_cxx::*", "__cxxabiv1::*", "__cxa_*", "__gxx_*", "__gthread_*",
            "_Unwind_*", "__clang_call_terminate", "operator new*", "operator delete*"),
        .common_names = PATTERNS("abort_message", "demangling_terminate_handler",
                                 "execute_native_thread_routine"),
        .source_starts = PATTERNS("/usr/lib/gcc*", "/usr/lib/llvm*"),
        .source_parts = PATTERNS("/include/c++/"),
        .machinery = (const struct machinery_names[]){
            {MACHINERY_ASSERT, PATTERNS("std::__glibcxx_assert_fail", "std::__replacement_assert")},
            {MACHINERY_TERMINATE, PATTERNS(
                "std::terminate", "std::__terminate", "cxxabiv1::__terminate",
                "gnu_cxx::__verbose_terminate_handler", "cxa_call_terminate",
                "clang_call_terminate", "gxx_personality_v0")},
            {MACHINERY_THROW, PATTERNS("cxa_throw", "cxa_rethrow", "std::rethrow_exception")},
            {MACHINERY_THREAD_DESTRUCTOR, PATTERNS("std::thread::~thread",
                                                   "std::__1::thread::~thread")},
            {MACHINERY_PURE_CALL, PATTERNS("cxa_pure_virtual", "cxa_deleted_virtual")},
            {0},
        },
    },
    .explain_abort = explain_abort,
};
/* clang-format on */
