/* What the operations that ARM and Thumb code share do to the registers, the stack and the flow. */
#include "backends/arm/arm.h"

static struct sum with_base(const struct arm_decoding *d, int base, struct sum offset)
{
    if (offset.index == PC)
        offset = sum_constant(d->pc);
    offset.base = (int8_t)(base == PC ? NO_SLOT : base);
    offset.offset += base == PC ? d->pc : 0;
    return offset;
}

void arm_compute(const struct arm_decoding *d, enum arm_operation operation, int to, int left,
                 struct sum right)
{
    struct instruction *out = d->out;
    int sign = operation == ARM_SUBTRACT ? -1 : 1;
    struct sum result =
        with_base(d, operation == ARM_MOVE ? NO_SLOT : left,
                  (struct sum){NO_SLOT, right.base, sign, sign * (int64_t)(int32_t)right.offset});
    out->adds_to_register = operation == ARM_ADD && right.base != NO_SLOT;
    if (operation == ARM_COMPARE)
        instruction_compare(out, SP, left, right.base);
    else if (to == PC && operation == ARM_MOVE && right.base != NO_SLOT)
        arm_branch_to_register(d, false, right.base);
    else if (to == PC) /* a switch, unless it adds a constant: pc's own slot is never known */
        instruction_branch(out, FLOW_JUMP, false,
                           (struct sum){PC, left == PC ? PC : NO_SLOT, 1, 0});
    else if (operation == ARM_OTHER)
        instruction_clobber(out, to);
    else
        instruction_assign(out, to, result);
    /* adr points to a table or to a 64-bit constant in the code. */
    if (operation == ARM_ADD && left == PC && sum_is_constant(result) && result.offset % 4 == 0) {
        out->literal_size = 4;
        out->operand = result;
    }
}

static void load_pc(struct instruction *out, bool returns, struct sum from)
{
    instruction_branch(out, returns ? FLOW_RETURN : FLOW_JUMP, false, from);
    out->target_in_memory = true;
}

void arm_transfer(const struct arm_decoding *d, bool loads, int slot, unsigned size, int base,
                  struct sum offset, enum arm_indexing indexing)
{
    struct instruction *out = d->out;
    struct sum moved = with_base(d, base, offset);
    struct sum at = indexing == ARM_POST_INDEXED ? with_base(d, base, sum_constant(0)) : moved;
    instruction_access(out, loads ? ACCESS_READ : ACCESS_WRITE, at);
    if (loads && base == PC && (at.index == NO_SLOT || slot == PC))
        out->literal_size = size;
    if (loads && slot == PC)
        load_pc(out, base == SP, at);
    else
        instruction_add_step(out, loads ? STEP_LOAD : STEP_STORE, slot, size, at);
    if (indexing != ARM_OFFSET && base != PC)
        instruction_assign(out, base, moved);
}

void arm_transfer_pair(const struct arm_decoding *d, bool loads, int first, int second, int base,
                       struct sum offset, enum arm_indexing indexing)
{
    struct instruction *out = d->out;
    struct sum at = with_base(d, base, indexing == ARM_POST_INDEXED ? sum_constant(0) : offset);
    at.offset += 4;
    if (loads && second == base)
        instruction_clobber(out, second);
    else
        instruction_add_step(out, loads ? STEP_LOAD : STEP_STORE, second, 4, at);
    arm_transfer(d, loads, first, 4, base, offset, indexing);
    out->literal_size *= 2;
}

void arm_transfer_list(const struct arm_decoding *d, unsigned mode, int base, uint64_t slots,
                       unsigned size)
{
    struct instruction *out = d->out;
    bool loads = mode & LIST_LOADS, ascends = mode & LIST_ASCENDS, before = mode & LIST_BEFORE;
    int64_t total = (int64_t)size * __builtin_popcountll(slots);
    struct sum at = sum_of(base, (ascends ? 0 : -total) + (ascends == before ? 4 : 0));
    instruction_access(out, loads ? ACCESS_READ : ACCESS_WRITE, at);
    if (loads && slots & SLOT_BIT(PC))
        load_pc(out, base == SP || slots & SLOT_BIT(SP), sum_of(base, at.offset + total - 4));
    instruction_transfer_many(out, loads ? STEP_LOAD : STEP_STORE, slots & ~SLOT_BIT(PC), size, at);
    if (mode & LIST_WRITES_BACK && !(loads && slots & SLOT_BIT(base)))
        instruction_assign(out, base, sum_of(base, ascends ? total : -total));
}

void arm_branch_to_register(const struct arm_decoding *d, bool links, int slot)
{
    instruction_branch(d->out,
                       links        ? FLOW_CALL
                       : slot == LR ? FLOW_RETURN
                                    : FLOW_JUMP,
                       false, with_base(d, slot, sum_constant(0)));
}

/* The slot of the double register that a field names, or that holds the single one that it names.
 */
static int float_slot(uint32_t word, unsigned low, unsigned extra_bit, bool is_double)
{
    return D0 + (int)(field(word, low, 4) + (is_double ? 16 * field(word, extra_bit, 1) : 0));
}

static void float_transfer(const struct arm_decoding *d, uint32_t word, bool is_double)
{
    unsigned mode = field(word, 20, 5), words = field(word, 0, 8);
    int slot = float_slot(word, 12, 22, is_double), base = (int)field(word, 16, 4);
    if (mode & LIST_BEFORE && !(mode & LIST_WRITES_BACK)) { /* vldr, vstr */
        struct sum offset = sum_constant(mode & LIST_ASCENDS ? 4 * words : -4 * (int64_t)words);
        arm_transfer(d, mode & LIST_LOADS, slot, is_double ? 8 : 4, base, offset, ARM_OFFSET);
        return;
    }
    unsigned count = MIN((words + !is_double) / 2, 32 - (unsigned)(slot - D0));
    uint64_t slots = (SLOT_BIT(count) - 1) << slot;
    if (is_double && words == 2 * count) {
        arm_transfer_list(d, mode, base, slots, 8);
        return;
    }
    instruction_access(d->out, mode & LIST_LOADS ? ACCESS_READ : ACCESS_WRITE,
                       sum_of(base, mode & LIST_ASCENDS ? 0 : -4 * (int64_t)words));
    d->out->clobbered = mode & LIST_LOADS ? slots : 0;
    if (mode & LIST_WRITES_BACK)
        instruction_assign(d->out, base,
                           sum_of(base, mode & LIST_ASCENDS ? 4 * words : -4 * (int64_t)words));
}

static void float_arithmetic(const struct arm_decoding *d, uint32_t word, bool is_double)
{
    enum { COMPARE = 4, CONVERT_PRECISION = 7, CONVERT_TO_INTEGER = 12 };
    unsigned unary = (word & 0xb00040) == 0xb00040 ? field(word, 16, 4) : 0;
    if (unary == CONVERT_PRECISION && field(word, 7, 1))
        is_double = !is_double;
    if ((unary & ~1u) != COMPARE)
        instruction_clobber(
            d->out, float_slot(word, 12, 22, is_double && (unary & ~1u) != CONVERT_TO_INTEGER));
}

void arm_coprocessor(const struct arm_decoding *d, uint32_t word)
{
    bool is_float = field(word, 9, 3) == 5, is_double = field(word, 8, 1),
         to_general = field(word, 20, 1);
    int general = (int)field(word, 12, 4);
    if (field(word, 21, 7) == 0x62) { /* vmov of two registers; mrrc, mcrr */
        d->out->clobbered = to_general ? SLOT_BIT(general) | SLOT_BIT(field(word, 16, 4))
                            : is_float ? SLOT_BIT(float_slot(word, 0, 5, is_double))
                                       : 0;
    } else if (!field(word, 25, 1)) {
        if (is_float)
            float_transfer(d, word, is_double);
    } else if (field(word, 4, 1)) { /* vmov of one register, vmrs, vmsr; mrc, mcr */
        if (to_general)
            instruction_clobber(d->out, general == PC ? NO_SLOT : general);
        else if (is_float && (is_double || !field(word, 21, 3)))
            instruction_clobber(d->out, float_slot(word, 16, 7, is_double));
    } else if (is_float) {
        float_arithmetic(d, word, is_double);
    }
}

void arm_vector(const struct arm_decoding *d, uint32_t word, bool is_transfer)
{
    int base = (int)field(word, 16, 4);
    bool loads = field(word, 21, 1);
    if (is_transfer)
        instruction_access(d->out, loads ? ACCESS_READ : ACCESS_WRITE, sum_of(base, 0));
    if (is_transfer && field(word, 0, 4) != PC)
        instruction_clobber(d->out, base);
    /* Only the first register that it writes is noted: code that uses d8 to d15 has saved them. */
    if (!is_transfer || loads)
        instruction_clobber(d->out, float_slot(word, 12, 22, true));
}
