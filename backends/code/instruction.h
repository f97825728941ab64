/* One machine instruction, in terms that are the same for every architecture.
 *
 * A decoder spells out only what builds and takes down frames: copies, sums, and loads and stores
 * of whole registers. Of any other instruction it tells which registers change.
 */
#pragma once

#include "backends/code.h"

enum { INSTRUCTION_MAX_LENGTH = 15 };

/* base + index * scale + offset. Either register may be NO_SLOT. The pc is already added in. */
struct sum {
    int8_t base, index, scale;
    int64_t offset;
};

struct step {
    enum step_kind {
        STEP_SET,    /* slot = sum */
        STEP_INSERT, /* the 16 bits of slot from bit `size` up = sum.offset */
        STEP_LOAD,   /* slot = the `size` bytes at sum */
        STEP_STORE,  /* the reverse; NO_SLOT stores something else */
    } kind;
    int8_t slot;
    uint8_t size;
    struct sum sum;
    uint64_t later_slots; /* moved after `slot`, in rising order from it and then from the lowest */
};

/* The slot that a step moves after this one, or NO_SLOT. */
static inline int step_next_slot(const struct step *step, int slot)
{
    if (!step->later_slots)
        return NO_SLOT;
    uint64_t all = step->later_slots | SLOT_BIT(step->slot), higher = all & -(2 * SLOT_BIT(slot));
    int next = __builtin_ctzll(higher ? higher : all);
    return next == step->slot ? NO_SLOT : next;
}

enum flow {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_PAUSE, /* raises a signal with the pc already past it */
    FLOW_STOP,
};

struct instruction {
    uint8_t length;
    enum flow flow;
    bool conditional;
    bool target_in_memory; /* the target is stored at `target` */
    struct sum target;

    enum access_kind access;
    bool has_operand; /* false if a sum cannot express the address */
    struct sum operand;
    int8_t copy_source; /* a block copy also reads at this register, or NO_SLOT */

    uint8_t step_count;
    struct step steps[3];
    uint64_t clobbered; /* slots that change after the steps, in ways that they do not tell */

    /* The size of the operand, if that may be in a pool of literals and is added to the one
     * register that is clobbered. Otherwise 0. */
    uint8_t added_literal;
    int8_t compared_with_sp; /* a register, or NO_SLOT */
    bool adds_to_register;   /* a variable amount, as the dispatch of a jump table does */
    bool padding, traps, divides, undefined;

    /* Data among the code, which must not be decoded. */
    uint8_t literal_size; /* of what lies at the offset of `operand`; or 0 */
    uint8_t
        table_entry_size; /* of a table of forward distances, in halfwords, that follows; or 0 */
    uint8_t predicated_count; /* of the next instructions that this one makes conditional */
};

/* See backends/code/computation.h. */
struct computation;
typedef void instruction_computer(const uint8_t *bytes, uint64_t address,
                                  const struct instruction *instruction, struct computation *out);

struct instruction_set {
    /* Fills in an instruction that instruction_decode has blanked. `bytes` has
     * INSTRUCTION_MAX_LENGTH bytes. False if they are no instruction. */
    bool (*decode)(const uint8_t *bytes, uint64_t address, struct instruction *out);
    uint8_t alignment;
    uint8_t mode;            /* the bit that addresses of such code have */
    bool predicates;         /* any instruction may be conditional, not only a branch */
    uint8_t call_lengths[8]; /* the likeliest first, up to a 0 */
    uint8_t word_size;
    uint64_t address_mask;

    uint8_t slot_count; /* those from here on never hold anything of the caller's */
    uint8_t first_float_slot;
    int8_t sp_slot, fp_slot;
    int8_t link_slot; /* where calls push the return address, a slot that no register has */
    bool call_pushes;
    bool link_is_scratch; /* compilers use it for anything once it is saved, even for a switch */
    uint8_t cfa_above_entry_sp;
    uint16_t saves_below_sp; /* how far under the stack pointer saved registers stay safe */
    uint8_t callee_area;     /* bytes above the stack pointer that a callee may write */
    uint64_t callee_saved;   /* without the stack pointer */
    uint64_t stub_scratch;   /* what a PLT entry or a veneer may change */

    /* For following values. */
    instruction_computer *compute; /* optional */
    int8_t result_slot;            /* where a function returns a pointer */
    uint64_t reserved;             /* slots that calls leave alone, such as a thread pointer */
    uint64_t holds_entry;          /* slots in which a function gets its own address */
};

/* The set of the code that `pointer` points to, or of that mode. NULL if there is no decoder. */
static inline const struct instruction_set *instruction_set_at(const struct arch *arch,
                                                               uint64_t pointer)
{
    return pointer & arch->mode_bit ? arch->mode_instructions : arch->instructions;
}

/* False if the `size` bytes do not begin with a whole instruction. */
bool instruction_decode(const struct instruction_set *set, const uint8_t *bytes, size_t size,
                        uint64_t address, struct instruction *out);
bool instruction_read(const struct instruction_set *set, const struct memory *memory,
                      uint64_t address, struct instruction *out);

/* The size of the table that follows an instruction with a `table_entry_size`, in these bytes. */
size_t instruction_table_size(const struct instruction *instruction, const uint8_t *bytes,
                              size_t size);

/* Every slot that it changes, apart from what a callee does. */
uint64_t instruction_writes(const struct instruction *instruction);

/* False if the sum needs a register that is not known. */
bool sum_evaluate(const struct instruction_set *set, struct sum sum,
                  const struct registers *registers, uint64_t *value);

static inline struct sum sum_of(int base, int64_t offset)
{
    return (struct sum){.base = base, .index = NO_SLOT, .offset = offset};
}

static inline struct sum sum_constant(uint64_t value)
{
    return sum_of(NO_SLOT, (int64_t)value);
}

static inline bool sum_is_constant(struct sum sum)
{
    return sum.base == NO_SLOT && sum.index == NO_SLOT;
}

static inline bool instruction_is_direct(const struct instruction *instruction)
{
    return !instruction->target_in_memory && sum_is_constant(instruction->target);
}
