#include "unwind/stack_words.h"

#include "unwind/site.h"

#include <elf.h>

enum { OVERFLOW_REACH = 1 << 20, LOST_STACK_REACH = 1 << 20 };

/* After an overflow the stack pointer lies in the guard page or the gap below its stack. */
static const struct segment *stack_segment(const struct core *core, uint64_t sp)
{
    const struct segment *first = core->segments.items, *end = first + core->segments.count;
    const struct segment *segment =
        array_find_at_or_before(first, core->segments.count, sizeof *first, sp);
    if (segment && sp < segment->end && segment->flags & PF_W)
        return segment;
    segment = segment ? segment + 1 : first;
    return segment < end && segment->flags & PF_W && segment->start - sp <= OVERFLOW_REACH ? segment
                                                                                           : NULL;
}

struct stack_words stack_words_from(const struct unwinder *unwinder, uint64_t start, uint64_t size)
{
    struct stack_words words = {.segment = stack_segment(unwinder->core, start)};
    if (!words.segment)
        return words;
    words.next = MAX(start - start % unwinder->arch->word_size, words.segment->start);
    words.end = MIN(start + size, words.segment->start + words.segment->present);
    /* The main stack ends at the program's arguments, and any other at its thread's own data. */
    if (unwinder->initial_sp >= start)
        words.end = MIN(words.end, unwinder->initial_sp);
    if (unwinder->walk.thread_pointer >= start)
        words.end = MIN(words.end, unwinder->walk.thread_pointer);
    return words;
}

/* libc keeps a thread's own data at the old end of its stack, in the same mapping. */
static uint64_t own_stack_top(const struct unwinder *unwinder)
{
    return unwinder->walk.thread->tid == unwinder->core->process.pid
               ? unwinder->initial_sp
               : unwinder->walk.thread_pointer;
}

const struct segment *stack_words_own_stack(const struct unwinder *unwinder)
{
    return core_segment_at(unwinder->core, own_stack_top(unwinder));
}

uint64_t stack_words_start_for(struct unwinder *unwinder, uint64_t sp)
{
    const struct core *core = unwinder->core;
    uint64_t top = own_stack_top(unwinder);
    const struct segment *stack = stack_words_own_stack(unwinder);
    if (!stack || stack_segment(core, sp))
        return sp;
    size_t word = core->arch->word_size;
    uint64_t slot = top - MIN(top - stack->start, LOST_STACK_REACH), value;
    for (slot -= slot % word; slot < top && unwinder_spend(unwinder, EFFORT_WORD) &&
                              memory_read_word(&core->memory, slot, &value);
         slot += word)
        if ((value & core->arch->address_mask) == sp)
            return sp ? slot : 0; /* a zero could have come from anywhere */
    return sp;
}

bool stack_words_next(struct unwinder *unwinder, const struct position *position,
                      struct stack_words *words)
{
    uint64_t value;
    while (words->next < words->end && unwinder_spend(unwinder, EFFORT_WORD) &&
           memory_read_word(&unwinder->core->memory, words->next, &value)) {
        words->slot = words->next;
        words->next += unwinder->arch->word_size;
        value = position_code_pointer(unwinder, position, value);
        /* An executable stack is full of pointers to itself. */
        if (value < unwinder->core->page_size ||
            (value >= words->segment->start && value < words->segment->end) ||
            !module_set_is_code(unwinder->debug->modules, value))
            continue;
        words->site = site_at(unwinder, value, SITE_RETURN);
        return words->site && unwinder_spend(unwinder, EFFORT_STEP);
    }
    return false;
}
