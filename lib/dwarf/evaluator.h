/* The one evaluator of DWARF expressions. Private to this layer. */
#pragma once

#include "dwarf/number.h"

enum {
    EVALUATOR_MAX_STEPS = 10000, /* for one variable, with all that it refers to */
    EVALUATOR_MAX_NESTING = 32,  /* of entry values, calls and references to other variables */
    EVALUATOR_STACK_SIZE = 64,
};

/* What an operation refers to, looked up beforehand so that evaluating needs no libdw. */
struct operand {
    bool resolved;
    bool is_one_bit; /* LLVM has a type for that, which takes a byte */
    struct number_type type;
    uint64_t number; /* an indexed address or constant, or the register of an entry value */
    const uint8_t *bytes;
    size_t size;
    bool dereferenced; /* an entry value of what the register points to */
    Dwarf_Die die;
};

struct expression {
    const Dwarf_Op *ops;
    size_t count;
    const struct operand *operands; /* one for each operation; NULL if none needs one */
    struct module *module;
    uint64_t bias;
    const struct variable_location *frame_base; /* or NULL */
};

struct evaluation {
    const struct arch *arch;
    const struct memory *memory;
    struct debug_info *debug;            /* NULL for call frame information */
    const struct registers *registers;   /* for call frame information */
    const struct activation *activation; /* otherwise; NULL for a global */
    uint64_t cfa;                        /* 0 if unknown */
    const uint64_t *object_address;      /* or NULL */
    unsigned *steps;                     /* taken so far; shared with nested evaluations */
    unsigned nesting;
};

/* Where an expression, or one piece of it, says that a value is. */
struct outcome {
    enum {
        OUTCOME_MEMORY, /* at `number` */
        OUTCOME_NUMBER,
        OUTCOME_REGISTER, /* `number` is its DWARF number */
        OUTCOME_BYTES,    /* those of `operand` */
        OUTCOME_POINTER,  /* `number` bytes into the DIE of `operand` */
    } kind;
    struct number number;
    const struct operand *operand;
};

/* Runs the operations in [first, end), which hold no piece. `initial` may be NULL. */
enum value_status evaluator_run(const struct evaluation *evaluation,
                                const struct expression *expression, size_t first, size_t end,
                                const uint64_t *initial, struct outcome *out);
/* The number that a whole expression computes, or that is in the register which it names. */
enum value_status evaluator_compute(const struct evaluation *evaluation,
                                    const struct expression *expression, const uint64_t *initial,
                                    struct number *out);

/* The first `size` bytes of a value that a register holds, as they would lie in memory. */
enum value_status evaluation_read_register(const struct evaluation *evaluation,
                                           uint64_t dwarf_number, size_t size,
                                           uint8_t out[REGISTER_MAX_SIZE]);
enum value_status evaluation_register_number(const struct evaluation *evaluation,
                                             uint64_t dwarf_number, struct number_type type,
                                             struct number *out);
enum value_status evaluation_read_memory(const struct evaluation *evaluation, uint64_t address,
                                         struct number_type type, struct number *out);
enum value_status evaluation_thread_local(const struct evaluation *evaluation,
                                          struct module *module, uint64_t offset,
                                          uint64_t *address);

static inline struct evaluation evaluation_in(struct debug_info *debug,
                                              const struct activation *activation, unsigned *steps)
{
    return (struct evaluation){.arch = debug->arch,
                               .memory = debug->memory,
                               .debug = debug,
                               .activation = activation,
                               .cfa = activation ? activation->cfa : 0,
                               .steps = steps};
}

static inline struct number_type evaluation_generic_type(const struct evaluation *evaluation)
{
    return (struct number_type){NUMBER_GENERIC, evaluation->arch->word_size};
}
