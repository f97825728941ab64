/* What decoders build a `struct instruction` with. All of it accepts NO_SLOT, which stands for a
 * zero register or one that is not followed. */
#pragma once

#include "backends/code/instruction.h"
#include "base/array.h"
#include "base/cursor.h"

static inline unsigned field(uint32_t word, unsigned low, unsigned width)
{
    return word >> low & ((1u << width) - 1);
}

static inline int64_t signed_field(uint32_t word, unsigned low, unsigned width)
{
    return sign_extend(field(word, low, width), width);
}

static inline void instruction_clobber(struct instruction *instruction, int slot)
{
    if (slot != NO_SLOT)
        instruction->clobbered |= SLOT_BIT(slot);
}

static inline void instruction_add_step(struct instruction *instruction, enum step_kind kind,
                                        int slot, unsigned size, struct sum sum)
{
    if (slot != NO_SLOT || kind == STEP_STORE)
        instruction->steps[instruction->step_count++] = (struct step){kind, slot, size, sum, 0};
}

static inline void instruction_assign(struct instruction *instruction, int slot, struct sum sum)
{
    instruction_add_step(instruction, STEP_SET, slot, 0, sum);
}

static inline void instruction_access(struct instruction *instruction, enum access_kind access,
                                      struct sum address)
{
    instruction->access = access;
    instruction->has_operand = true;
    instruction->operand = address;
}

static inline void instruction_branch(struct instruction *instruction, enum flow flow,
                                      bool conditional, struct sum target)
{
    instruction->flow = flow;
    instruction->conditional = conditional;
    instruction->target = target;
}

static inline void instruction_compare(struct instruction *instruction, int sp, int left, int right)
{
    if (left == sp || right == sp)
        instruction->compared_with_sp = left == sp ? right : left;
}

/* Moves the slots to or from consecutive places, the lowest first. */
static inline void instruction_transfer_many(struct instruction *instruction, enum step_kind kind,
                                             uint64_t slots, unsigned size, struct sum at)
{
    if (slots)
        instruction->steps[instruction->step_count++] =
            (struct step){kind, __builtin_ctzll(slots), size, at, slots & (slots - 1)};
}
