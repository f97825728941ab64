/* Synthetic stacks and thread notes for testing the backends without a core. */
#pragma once

#include "target/arch.h"

enum { STACK_BASE = 0x70000, STACK_SIZE = 8192, NOTE_LIMIT = 4, NOTE_SIZE = 3072 };

struct stack_builder {
    const struct arch *arch;
    struct memory memory; /* the stack's bytes, and nothing else */
    uint8_t bytes[STACK_SIZE];
    struct thread_notes notes;
    struct note note_list[NOTE_LIMIT];
    uint8_t note_bytes[NOTE_LIMIT][NOTE_SIZE];
};

/* A number of `size` bytes, or of one word if that is 0, at an offset. */
struct cell {
    unsigned offset;
    uint64_t value;
    unsigned size;
};
#define CELLS(...)                                                                                 \
    (const struct cell[]){__VA_ARGS__}, sizeof((struct cell[]){__VA_ARGS__}) / sizeof(struct cell)

/* An empty stack of the architecture with this name. */
void stack_builder_start(struct stack_builder *stack, const char *name);
/* Offsets count from STACK_BASE. */
void stack_builder_put(struct stack_builder *stack, const struct cell *cells, size_t count);
void stack_builder_add_note(struct stack_builder *stack, uint32_t type, uint32_t size,
                            const struct cell *cells, size_t count);
