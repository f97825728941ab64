#include "process/inquest.h"

#include "base/text.h"
#include "process/machinery.h"

bool inquest_conclude(struct inquest *self, enum cause cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    self->finding = arena_vprintf(&self->postmortem->arena, format, arguments);
    va_end(arguments);
    self->out->cause = cause;
    return true;
}

void inquest_keep_for_version_1(struct inquest *self, enum cause cause)
{
    self->version_1.differs = true;
    self->version_1.cause = cause;
    self->version_1.first_frame = self->first_frame;
}

bool inquest_frames_are_nameless(const struct inquest *self)
{
    size_t first = self->strike.frame;
    return first < self->stack->count && !machinery_from(self->postmortem, self->stack, first) &&
           !self->stack->frames[first].at.place->levels[0].function;
}

enum cause inquest_failed_check(const struct inquest *self)
{
    unsigned machinery = machinery_from(self->postmortem, self->stack, self->strike.frame);
    if (machinery & MACHINERY_STACK_PROTECTOR)
        return CAUSE_STACK_CORRUPTION;
    if (machinery & MACHINERY_FORTIFY)
        return CAUSE_BUFFER_OVERFLOW;
    if (machinery & MACHINERY_ALLOCATOR)
        return CAUSE_HEAP_CORRUPTION;
    return machinery & MACHINERY_ASSERT ? CAUSE_ASSERTION_FAILED : CAUSE_ABORT;
}

/* An assertion's message also names the program, the line and the function, which change from one
 * build to the next. This is the condition alone. */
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

bool inquest_conclude_check(struct inquest *self, enum cause cause, const char *message)
{
    self->detail = message;
    if (message)
        self->out->message = message;

    switch (cause) {
    case CAUSE_ASSERTION_FAILED:
        self->variety = message ? asserted_condition(&self->postmortem->arena, message) : NULL;
        self->version_1.variety = self->variety;
        self->detail = self->variety ? self->variety : message;
        return inquest_conclude(self, cause, "assertion failed");
    case CAUSE_STACK_CORRUPTION:
        return inquest_conclude(self, cause, "stack corruption");
    case CAUSE_BUFFER_OVERFLOW:
        self->detail = "caught by _FORTIFY_SOURCE";
        return inquest_conclude(self, cause, "buffer overflow");
    case CAUSE_HEAP_CORRUPTION:
        /* Which check trips depends on the heap's layout, even for a double free. */
        if (message && strstr(message, "double free") && !strstr(message, "(out)"))
            self->version_1.variety = "double free";
        return inquest_conclude(self, cause, "heap corruption");
    default:
        return message && inquest_conclude(self, cause, "abort");
    }
}
