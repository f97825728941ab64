/* What glibc printed before it called abort, which it keeps behind __abort_msg. */
#include "base/text.h"
#include "process/evidence.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/glibc/glibc.h"

#include <elf.h>
#include <string.h>

enum { LIBC_DATA_SIZE = 128 << 10, SMALLEST_PAGE = 4096, LARGEST_RECORD = 64 << 10 };

/* glibc's struct abort_msg_s has a mapping of its own: its size in 32 bits, then the text. */
static const char *read_record(struct postmortem *postmortem, uint64_t record)
{
    uint64_t size;
    if (!record || record % SMALLEST_PAGE || !evidence_is_writable(postmortem, record) ||
        !memory_read_unsigned(postmortem->memory, record, 4, &size) || !size ||
        size % SMALLEST_PAGE || size > LARGEST_RECORD)
        return NULL;
    char *text = evidence_text(postmortem, record + 4);
    if (!text || (!text_ends_with(text, "\n") && strlen(text) < MESSAGE_LIMIT))
        return NULL;
    if (text_ends_with(text, "\n"))
        text[strlen(text) - 1] = '\0';
    return text;
}

/* A static program without symbols has no __abort_msg to look up. The C library is linked last, so
 * its variables are searched for at the end of the module. */
static const char *search_data(struct postmortem *postmortem, const struct module *module)
{
    uint64_t page = postmortem->core->page_size, end = roundup(module->end, page);
    for (uint64_t at = end - page; end - at <= MAX(page, LIBC_DATA_SIZE); at -= page) {
        if (!evidence_is_writable(postmortem, at))
            break;
        struct word_list words = evidence_words_at(postmortem, at, MIN(page, LIBC_DATA_SIZE));
        for (size_t i = 0; i < words.count; i++) {
            const char *text = read_record(postmortem, words.items[i]);
            if (text)
                return text;
        }
    }
    return NULL;
}

/* The message may be from an abort that the program survived long ago. */
static const char *last_message(struct postmortem *postmortem, const struct stack *stack,
                                size_t first)
{
    size_t abort = first;
    bool named = machinery_find(postmortem, stack, first, MACHINERY_ABORT, &abort);
    struct module *libc = abort < stack->count ? stack->frames[abort].at.place->module : NULL;
    if (!libc)
        return NULL;
    const struct symbol *symbol = module_symbol_named(libc, "__abort_msg");
    if (symbol)
        return read_record(postmortem, evidence_word(postmortem, symbol->start, 0));
    return named ? NULL : search_data(postmortem, libc);
}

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

/* A program may survive an abort, and glibc keeps that message. It is today's only if glibc itself
 * called abort, or if the frames that could tell are lost. */
static bool libc_called_abort(const struct inquest *self)
{
    const struct stack *stack = self->stack;
    size_t abort;
    if (!machinery_find(self->postmortem, stack, self->strike.frame, MACHINERY_ABORT, &abort))
        return inquest_frames_are_nameless(self) || stack->stop_reason == STOP_MEMORY_MISSING;
    if (abort + 1 == stack->count)
        return false;
    const struct place *caller = stack->frames[abort + 1].at.place;
    return caller->module == stack->frames[abort].at.place->module &&
           runtime_owns_level(self->postmortem, caller, 0);
}

static bool another_thread_asserts(const struct postmortem *postmortem)
{
    for (size_t i = 1; i < postmortem->stack_count; i++)
        for (size_t k = 0; k < MIN(postmortem->stacks[i].count, MACHINERY_DEPTH); k++)
            if (machinery_in_frame(postmortem, &postmortem->stacks[i].frames[k]) & MACHINERY_ASSERT)
                return true;
    return false;
}

/* glibc keeps the last message of any thread. A wrong line alone proves nothing, since an optimiser
 * may merge the calls of several assertions. */
static bool is_another_threads_assertion(const struct inquest *self, const char *message)
{
    struct stack_position own;
    if (!stack_find_own(self->postmortem, self->stack, self->strike.frame, &own))
        return false;
    const struct place_level *caller = &self->stack->frames[own.frame].at.place->levels[own.level];
    const char *mark = caller->line ? arena_printf(&self->postmortem->arena, ":%u: ", caller->line)
                                    : caller->function;
    return mark && !strstr(message, mark) && another_thread_asserts(self->postmortem);
}

bool glibc_explain_abort(struct inquest *self)
{
    const char *message = libc_called_abort(self)
                              ? last_message(self->postmortem, self->stack, self->strike.frame)
                              : NULL;
    if (!message)
        return false;
    enum cause said = cause_of_message(message), shown = inquest_failed_check(self);
    enum cause cause = shown == CAUSE_ABORT ? said : shown;
    bool is_another_threads =
        (said != cause && said != CAUSE_ABORT) ||
        (cause == CAUSE_ASSERTION_FAILED && is_another_threads_assertion(self, message));
    if (is_another_threads || !inquest_conclude_check(self, cause, message))
        return false;
    size_t abort;
    if (!inquest_frames_are_nameless(self) &&
        !machinery_find(self->postmortem, self->stack, self->strike.frame, MACHINERY_ABORT,
                        &abort)) {
        inquest_keep_for_version_1(self, shown);
        self->version_1.variety = NULL;
    }
    return true;
}
