/* Small questions about memory and frames that several analyses ask. */
#pragma once

#include "process/postmortem.h"

struct word_list {
    const uint64_t *items;
    size_t count;
};

/* Up to `size` bytes at `address` as words, as far as they are known. */
struct word_list evidence_words_at(struct postmortem *postmortem, uint64_t address, size_t size);
/* The stack memory of the frames from `first` up to but not including `end`; 32 KiB at most. */
struct word_list evidence_stack_words(struct postmortem *postmortem, const struct stack *stack,
                                      size_t first, size_t end);
/* The callee-saved registers of a frame. */
struct word_list evidence_saved_words(struct postmortem *postmortem, const struct frame *frame);

/* The word `index` words from `address`; 0 if it is not known. */
uint64_t evidence_word(const struct postmortem *postmortem, uint64_t address, int64_t index);
/* A C string that is not empty and has no control characters but white space; or NULL. */
char *evidence_text(struct postmortem *postmortem, uint64_t address);

static inline bool evidence_is_hidden_guard(const struct postmortem *postmortem, uint64_t address)
{
    return postmortem->hidden_guard &&
           address - postmortem->hidden_guard < postmortem->core->page_size;
}

bool evidence_is_writable(const struct postmortem *postmortem, uint64_t address);
/* 0 if it is not known. */
uint64_t evidence_sp(const struct postmortem *postmortem, const struct frame *frame);

/* The function that a frame is calling, as its call instruction and the PLT name it; or 0. After a
 * tail call that is not the function of the frame before. */
uint64_t evidence_callee(const struct postmortem *postmortem, const struct frame *frame);

/* What a frame passed in each argument register, where its code shows a constant; otherwise 0. */
struct word_list evidence_constant_arguments(struct postmortem *postmortem,
                                             const struct frame *caller);
/* The same, for a caller whose code no symbol tells. */
struct word_list evidence_constant_arguments_in(struct postmortem *postmortem,
                                                const struct frame *caller,
                                                const struct function_code *code);
/* The first argument of the call that a frame is making, where the code before the call shows it.
 */
bool evidence_first_argument(struct postmortem *postmortem, const struct stack *stack, size_t index,
                             uint64_t *out);
/* The addresses of the loads that made the bad address of a fault, the latest last, as far as the
 * straight code before it shows. `registers` are those at the fault in frame `index`. */
struct word_list evidence_loads_behind(struct postmortem *postmortem, const struct stack *stack,
                                       size_t index, const struct registers *registers);
/* The class of the C++ object that starts at `address`, by its vtable; or NULL. */
const char *evidence_class_at(struct postmortem *postmortem, uint64_t address);
/* The function at a place: its body, and the part that the place is in if that is another. */
struct function_code evidence_code_of(const struct place *place);

/* The frame that the oldest signal handler interrupted; 0 if none is running. */
size_t evidence_skip_handlers(const struct stack *stack);

/* A C library or sanitizer that is linked into the program defines `getdelim` as a weak alias of a
 * reserved name, such as __getdelim or __interceptor_getdelim. A frame gets the plain one,
 * and this tells it from a function of the program's. */
bool evidence_has_reserved_alias(const struct place *place, const struct place_level *level);

/* The longest message that is read from a core. */
enum { MESSAGE_LIMIT = 4096 };

static inline uint64_t distance_between(uint64_t a, uint64_t b)
{
    return a > b ? a - b : b - a;
}

/* Whether the memory is executable, and certainly no library's that could not be identified. */
bool evidence_is_generated_code(const struct postmortem *postmortem, uint64_t address);

static inline bool evidence_is_unnamed_jit(const struct postmortem *postmortem,
                                           const struct frame *frame)
{
    const struct place *place = frame->at.place;
    return !place->module && frame->kind == FRAME_NORMAL && !place->levels->function &&
           evidence_is_generated_code(postmortem, place->address);
}
