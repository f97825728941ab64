/* The C library's last words. */
#include "analysis/evidence.h"
#include "analysis/last_words.h"
#include "analysis/machinery.h"
#include "analysis/runtime.h"
#include "base/text.h"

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

/* Without symbols. The C library is linked last, so its variables end the module. */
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

const char *libc_abort_message(struct postmortem *postmortem, const struct stack *stack,
                               size_t first)
{
    size_t abort = first;
    bool named = machinery_find(stack, first, MACHINERY_ABORT, &abort);
    struct module *libc = stack->frames[abort].at.place->module;
    if (!libc)
        return NULL;
    const struct symbol *symbol = module_symbol_named(libc, "__abort_msg");
    if (symbol)
        return read_record(postmortem, evidence_word(postmortem, symbol->start, 0));
    return named ? NULL : search_data(postmortem, libc);
}

/* musl passes the condition, file, function and line to fprintf, which spills them side by side
 * just below __assert_fail's frame. They count only if they name the caller's function and line. */
const char *libc_assert_arguments(struct postmortem *postmortem, const struct stack *stack,
                                  size_t first)
{
    enum { SPILL_REACH = 512 };
    size_t assert;
    struct stack_position own;
    if (!machinery_find(stack, first, MACHINERY_ASSERT, &assert) ||
        !stack_find_own(stack, assert, &own))
        return NULL;
    const struct place_level *caller = &stack->frames[own.frame].at.place->levels[own.level];
    uint64_t sp = evidence_sp(postmortem, &stack->frames[assert]);
    struct word_list words = evidence_words_at(postmortem, sp - SPILL_REACH, SPILL_REACH);
    for (size_t i = 0; caller->function && i + 4 <= words.count; i++) {
        const uint64_t *arguments = &words.items[i];
        uint32_t line = (uint32_t)arguments[3];
        if (caller->line && caller->line != line)
            continue;
        const char *function = evidence_text(postmortem, arguments[2]);
        if (!function || strcmp(function, caller->function) != 0)
            continue;
        const char *condition = evidence_text(postmortem, arguments[0]);
        const char *file = evidence_text(postmortem, arguments[1]);
        if (condition && file)
            return arena_printf(&postmortem->arena, "Assertion failed: %s (%s: %s: %u)", condition,
                                file, function, line);
    }
    return NULL;
}
