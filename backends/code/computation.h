/* What an instruction computes, for following a value back through the code that made it.
 *
 * A `struct instruction` spells out only what frames are made with, and calls the rest clobbered.
 * This adds what compilers make addresses with: narrow loads, extensions, shifts, products and
 * masks. What it leaves out stays clobbered, so a target may tell as little as it likes. */
#pragma once

#include "backends/code/decoder.h"

/* These stand beside the registers. Memory is what lies at the last of an instruction's addresses
 * when it is read, and at the first when it is written. What is pushed is the value of a step that
 * stores no register. */
enum { SLOT_MEMORY = -2, SLOT_THREAD_POINTER = -3, SLOT_PUSHED = -4 };

struct addend {
    int64_t scale; /* 0 if there is no such addend */
    int8_t slot;
    uint8_t bits; /* only so many low bits count, and are extended; 0 for all */
    bool is_signed;
    bool has_factor; /* it is also multiplied by that register */
    int8_t factor;
};

enum { FORMULA_ADDENDS = 3 };

struct formula {
    struct addend addends[FORMULA_ADDENDS];
    int64_t constant;
};

struct computation {
    enum access_kind access;     /* at the first address. A second is only read. */
    struct formula addresses[2]; /* a copy has its destination first */
    uint8_t address_count;       /* 0 if it has none, or none that a formula can express */
    uint16_t size;               /* of the access; 0 if it is not known */

    /* target = ((value & mask | set_bits) >> shift), cut to `bits` and extended. The value is
     * worked out from the registers as they were before the instruction. */
    int8_t target; /* NO_SLOT if the instruction's steps say all that is known */
    struct formula value;
    uint64_t mask, set_bits;
    uint8_t shift, bits;
    bool is_signed;

    struct addend divisor;
    /* The slots of addresses that a string instruction moves on, also before it faults. */
    uint64_t advances;
    bool executes; /* addresses[0], though not counted, has an instruction that runs in its place */
};

/* `instruction` is what these bytes decode to. */
void computation_decode(const struct instruction_set *set, const uint8_t *bytes, uint64_t address,
                        const struct instruction *instruction, struct computation *out);
/* For an instruction that is about to run. One that executes another gets that one's addresses. */
void computation_resolve(const struct instruction_set *set, const struct memory *memory,
                         const struct registers *registers, struct computation *computation);
/* False if the formula needs memory, the thread pointer or a register that is not known. */
bool formula_evaluate(const struct instruction_set *set, const struct formula *formula,
                      const struct registers *registers, uint64_t *value);

/* The hooks of the instruction sets. `out` already has what the instruction tells. */
instruction_computer x86_64_compute, i386_compute, aarch64_compute, s390x_compute, s390_compute,
    arm_code_compute, thumb_compute, ppc64le_compute, riscv64_compute;

static inline struct addend addend_of(int slot, int64_t scale)
{
    return (struct addend){.scale = slot == NO_SLOT ? 0 : scale, .slot = slot};
}

static inline struct addend addend_narrow(int slot, unsigned bits, bool is_signed)
{
    return (struct addend){
        .scale = slot != NO_SLOT, .slot = slot, .bits = bits, .is_signed = is_signed};
}

static inline struct addend addend_times(struct addend addend, uint64_t scale)
{
    addend.scale = (int64_t)((uint64_t)addend.scale * scale);
    return addend;
}

static inline struct addend addend_product(struct addend addend, int factor)
{
    addend.scale = factor == NO_SLOT ? 0 : addend.scale;
    addend.has_factor = true;
    addend.factor = factor;
    return addend;
}

static inline struct formula formula_of(struct addend addend, int64_t constant)
{
    return (struct formula){{addend}, constant};
}

static inline struct formula formula_sum(struct addend left, struct addend right)
{
    return (struct formula){{left, right}, 0};
}

static inline struct formula formula_constant(int64_t constant)
{
    return (struct formula){.constant = constant};
}

static inline struct formula formula_of_sum(struct sum sum)
{
    return (struct formula){{addend_of(sum.base, 1), addend_of(sum.index, sum.scale)}, sum.offset};
}

/* `bits` is 0 for a result that fills its register. */
static inline void computation_set(struct computation *out, int target, unsigned bits,
                                   struct formula value)
{
    out->target = target;
    out->bits = bits;
    out->value = value;
}

static inline void computation_load(struct computation *out, int target, unsigned size,
                                    bool is_signed)
{
    out->size = size;
    computation_set(out, target, 0, formula_of(addend_narrow(SLOT_MEMORY, 8 * size, is_signed), 0));
}

static inline void computation_mask(struct computation *out, int target, int source, uint64_t mask)
{
    computation_set(out, target, 0, formula_of(addend_of(source, 1), 0));
    out->mask = mask;
}

/* The bits from `low` up to but not including `end`, which is at most 64. */
static inline uint64_t bits_between(unsigned low, unsigned end)
{
    return low >= end ? 0 : UINT64_MAX >> (64 - (end - low)) << low;
}
