/* Going through a stack, from newer to older, by the words that point into code. */
#pragma once

#include "unwind/unwinder.h"

struct stack_words {
    uint64_t next, end;
    const struct segment *segment;
    uint64_t slot;     /* of the current word */
    struct site *site; /* that word as a return address */
};

/* At most `size` bytes from `start`, and never past the top of that stack. */
struct stack_words stack_words_from(const struct unwinder *unwinder, uint64_t start, uint64_t size);
/* The stack that the current thread began on, or NULL. */
const struct segment *stack_words_own_stack(const struct unwinder *unwinder);
/* Where to look for frames if a return has loaded `sp` from a smashed frame: at the place in the
 * thread's own stack that it came from. `sp` itself if that points into a stack. */
uint64_t stack_words_start_for(struct unwinder *unwinder, uint64_t sp);
/* False at the end, and when the thread's effort is spent. */
bool stack_words_next(struct unwinder *unwinder, const struct position *position,
                      struct stack_words *words);
