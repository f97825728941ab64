/* The causes of aborts: why the runtime ended the program, and what it had to say. */
#include "analysis/last_words.h"

#include "analysis/examination.h"
#include "analysis/machinery.h"
#include "analysis/runtime.h"
#include "base/text.h"

#include <string.h>

/* The first that matches counts. glibc translates only the assertion, which its frames tell too. */
static const struct {
    const char *part;
    enum cause cause;
} libc_messages[] = {
    {"Assertion `", CAUSE_ASSERTION_FAILED},
    {"*** stack smashing detected", CAUSE_STACK_CORRUPTION},
    {"*** longjmp causes uninitialized stack frame", CAUSE_STACK_CORRUPTION},
    {"*** buffer overflow detected", CAUSE_BUFFER_OVERFLOW},
    {"*** bit out of range", CAUSE_BUFFER_OVERFLOW},
    {"alloc", CAUSE_HEAP_CORRUPTION},
    {"free", CAUSE_HEAP_CORRUPTION},
    {"corrupted ", CAUSE_HEAP_CORRUPTION},
    {"_chunk()", CAUSE_HEAP_CORRUPTION},
    {"tcache", CAUSE_HEAP_CORRUPTION},
    {"fastbin", CAUSE_HEAP_CORRUPTION},
    {"invalid chunk size", CAUSE_HEAP_CORRUPTION},
    {"assertion failed", CAUSE_ASSERTION_FAILED},
    {"Unexpected error: ", CAUSE_ASSERTION_FAILED},
};

static enum cause cause_of_message(const char *message)
{
    for (size_t i = 0; message && i < COUNT_OF(libc_messages); i++)
        if (strstr(message, libc_messages[i].part))
            return libc_messages[i].cause;
    return CAUSE_ABORT;
}

static enum cause cause_of_machinery(unsigned machinery)
{
    if (machinery & MACHINERY_STACK_PROTECTOR)
        return CAUSE_STACK_CORRUPTION;
    if (machinery & MACHINERY_FORTIFY)
        return CAUSE_BUFFER_OVERFLOW;
    if (machinery & MACHINERY_ALLOCATOR)
        return CAUSE_HEAP_CORRUPTION;
    return machinery & MACHINERY_ASSERT ? CAUSE_ASSERTION_FAILED : CAUSE_ABORT;
}

/* As in a static program without symbols, where only memory can tell what is going on. */
static bool frames_are_nameless(const struct examination *self)
{
    size_t first = self->strike.frame;
    return first < self->stack->count && !machinery_from(self->stack, first) &&
           !self->stack->frames[first].at.place->levels[0].function;
}

/* A program may survive an abort, and glibc keeps that message. It is today's only if glibc itself
 * called abort. */
static bool libc_called_abort(const struct examination *self)
{
    const struct stack *stack = self->stack;
    size_t abort;
    if (!machinery_find(stack, self->strike.frame, MACHINERY_ABORT, &abort))
        return frames_are_nameless(self);
    if (abort + 1 == stack->count)
        return false;
    const struct place *caller = stack->frames[abort + 1].at.place;
    return caller->module == stack->frames[abort].at.place->module && runtime_owns_level(caller, 0);
}

/* The condition alone: the rest names the program, a line, and a function as one compiler does. */
static const char *asserted_condition(struct arena *arena, const char *message)
{
    static const char glibc[] = "Assertion `", musl[] = "Assertion failed: ";
    const char *start = strstr(message, glibc), *end = NULL;
    if (start) {
        start += strlen(glibc);
        end = strrchr(start, '\'');
    } else if (text_starts_with(message, musl)) {
        start = message + strlen(musl);
        end = strrchr(start, '(');
        end = end && end > start ? end - 1 : NULL;
    }
    return end ? arena_copy(arena, start, end - start) : NULL;
}

static bool another_thread_asserts(const struct postmortem *postmortem)
{
    for (size_t i = 1; i < postmortem->stack_count; i++)
        for (size_t k = 0; k < MIN(postmortem->stacks[i].count, MACHINERY_DEPTH); k++)
            if (machinery_in_frame(&postmortem->stacks[i].frames[k]) & MACHINERY_ASSERT)
                return true;
    return false;
}

/* glibc keeps the last message of any thread. A wrong line alone proves nothing, since an optimiser
 * may merge the calls of several assertions. */
static bool is_another_threads_assertion(const struct examination *self, const char *message)
{
    struct stack_position own;
    if (!stack_find_own(self->stack, self->strike.frame, &own))
        return false;
    const struct place_level *caller = &self->stack->frames[own.frame].at.place->levels[own.level];
    const char *mark = caller->line ? arena_printf(&self->postmortem->arena, ":%u: ", caller->line)
                                    : caller->function;
    return mark && !strstr(message, mark) && another_thread_asserts(self->postmortem);
}

static bool diagnose_libc(struct examination *self)
{
    struct postmortem *postmortem = self->postmortem;
    size_t first = self->strike.frame;
    enum cause cause = cause_of_machinery(machinery_from(self->stack, first));
    const char *message =
        libc_called_abort(self) ? libc_abort_message(postmortem, self->stack, first) : NULL;
    if (cause == CAUSE_ABORT)
        cause = cause_of_message(message);
    else if (cause_of_message(message) != cause && cause_of_message(message) != CAUSE_ABORT)
        message = NULL; /* another thread's */
    if (message && cause == CAUSE_ASSERTION_FAILED && is_another_threads_assertion(self, message))
        message = NULL;
    if (!message && cause == CAUSE_ASSERTION_FAILED)
        message = libc_assert_arguments(postmortem, self->stack, first);
    self->detail = message;
    if (message)
        self->out->message = message;

    switch (cause) {
    case CAUSE_ASSERTION_FAILED:
        self->variety = message ? asserted_condition(&postmortem->arena, message) : NULL;
        self->detail = self->variety ? self->variety : message;
        return examination_conclude(self, cause, "assertion failed");
    case CAUSE_STACK_CORRUPTION:
        return examination_conclude(self, cause, "stack corruption");
    case CAUSE_BUFFER_OVERFLOW:
        self->detail = "caught by _FORTIFY_SOURCE";
        return examination_conclude(self, cause, "buffer overflow");
    case CAUSE_HEAP_CORRUPTION:
        /* Which other check trips depends on the heap's layout. */
        if (message && strstr(message, "double free") && !strstr(message, "(out)"))
            self->variety = "double free";
        return examination_conclude(self, cause, "heap corruption");
    default:
        return message && examination_conclude(self, cause, "abort");
    }
}

static bool function_name_has(const struct examination *self, size_t frame, const char *part)
{
    const struct place *place = self->stack->frames[frame].at.place;
    const char *name = place->levels[place->level_count - 1].function;
    return name && strstr(name, part);
}

static bool diagnose_pure_call(struct examination *self)
{
    if (!machinery_find(self->stack, self->strike.frame, MACHINERY_PURE_CALL, &self->first_frame))
        return false;
    bool deleted = function_name_has(self, self->first_frame, "deleted");
    self->out->message = deleted ? "deleted virtual method called" : "pure virtual method called";
    return examination_conclude(self, CAUSE_PURE_VIRTUAL_CALL, "%s", self->out->message);
}

/* Whether the frames show that a throw or a noexcept function called std::terminate. */
static bool terminates_for_throw(const struct examination *self)
{
    size_t end = MIN(self->stack->count, self->first_frame + MACHINERY_DEPTH);
    for (size_t i = self->first_frame; i < end; i++)
        if (machinery_in_frame(&self->stack->frames[i]) & MACHINERY_THROW ||
            function_name_has(self, i, "_call_terminate"))
            return true;
    return false;
}

static bool diagnose_terminate(struct examination *self)
{
    struct arena *arena = &self->postmortem->arena;
    bool named = machinery_find(self->stack, self->strike.frame,
                                MACHINERY_TERMINATE | MACHINERY_THROW, &self->first_frame);
    if (!named && !frames_are_nameless(self))
        return false;
    struct exception exception;
    bool active = exception_find(self->postmortem, self->stack, self->strike.frame, &exception);
    /* An exception that a catch block is handling is active too, but is not why this terminates. */
    bool unjoined = machinery_from(self->stack, self->first_frame) & MACHINERY_THREAD_DESTRUCTOR;
    /* With no names, abort in a catch block looks much like std::terminate. */
    if (active && !unjoined && (named || exception.is_terminating)) {
        self->out->message = exception.what && *exception.what
                                 ? arena_printf(arena, "%s: %s", exception.type, exception.what)
                                 : exception.type;
        self->variety = self->out->message;
        self->detail = exception.what;
        const char *how =
            terminates_for_throw(self) ? "uncaught" : "std::terminate called with active";
        return examination_conclude(self, CAUSE_UNCAUGHT_EXCEPTION, "%s exception %s", how,
                                    exception.type);
    }
    if (!named)
        return false;
    size_t throw;
    if (!unjoined && machinery_find(self->stack, self->first_frame, MACHINERY_THROW, &throw)) {
        if (!function_name_has(self, throw, "__cxa_rethrow"))
            return examination_conclude(self, CAUSE_UNCAUGHT_EXCEPTION, "uncaught exception");
        self->detail = "no exception was found for `throw;` to rethrow";
    } else {
        self->out->message = active ? NULL : "terminate called without an active exception";
        self->detail = unjoined ? "a std::thread was destroyed without join or detach"
                                : "there is no active exception";
    }
    return examination_conclude(self, CAUSE_ABORT, "std::terminate called");
}

/* It is not part of the variety, since an optimiser may leave no trace of it. */
static void mention_earlier_panic(struct examination *self, const struct panic *panic)
{
    struct arena *arena = &self->postmortem->arena;
    const char *suffix = arena_printf(arena, ", while unwinding from: %s", panic->earlier);
    if (!suffix || !self->out->message)
        return;
    self->out->message = arena_printf(arena, "%s%s", self->out->message, suffix);
    self->detail = arena_printf(arena, "%s%s", panic->message, suffix);
}

static bool diagnose_panic(struct examination *self)
{
    bool named =
        machinery_find(self->stack, self->strike.frame, MACHINERY_PANIC, &self->first_frame);
    /* Stripped Rust code still calls the shared C library's abort. */
    size_t abort;
    bool nameless = frames_are_nameless(self) ||
                    (machinery_find(self->stack, self->strike.frame, MACHINERY_ABORT, &abort) &&
                     abort + 1 < self->stack->count &&
                     !self->stack->frames[abort + 1].at.place->levels[0].function &&
                     frame_level_is_own(&self->stack->frames[abort + 1], 0));
    struct panic panic;
    if ((named || nameless) &&
        panic_find(self->postmortem, self->stack, self->strike.frame, &panic)) {
        self->out->message = arena_printf(
            &self->postmortem->arena, "panicked at %s:%u:%u%s%s", panic.file, panic.line,
            panic.column, panic.message ? ": " : "", panic.message ? panic.message : "");
        self->detail = self->variety = panic.message;
        if (panic.earlier && panic.message)
            mention_earlier_panic(self, &panic);
    } else if (!named) {
        return false;
    }
    return examination_conclude(self, CAUSE_PANIC, "panic");
}

/* A watchdog thread's signal may find this one anywhere, such as in a healthy malloc or throw. If
 * the innermost frame's module has symbols, a call of abort would show. */
static bool was_interrupted(const struct examination *self)
{
    size_t first = self->strike.frame;
    if (first >= self->stack->count || frames_are_nameless(self))
        return false;
    const struct module *module = self->stack->frames[first].at.place->module;
    return module && module->symbols != SYMBOLS_NONE &&
           !(machinery_from(self->stack, first) & (MACHINERY_RAISE | MACHINERY_ABORT));
}

bool last_words_diagnose(struct examination *self)
{
    if (was_interrupted(self))
        return examination_conclude(self, CAUSE_ABORT, "interrupted by SIGABRT");
    /* A terminate handler or panic hook that fails an assertion is only a consequence. */
    return diagnose_pure_call(self) || diagnose_terminate(self) || diagnose_panic(self) ||
           diagnose_libc(self);
}

bool last_words_diagnose_trap(struct examination *self)
{
    return machinery_from(self->stack, self->strike.frame) & MACHINERY_PANIC &&
           diagnose_panic(self);
}
