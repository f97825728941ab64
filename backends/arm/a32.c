/* Decodes the ARM instruction set, A32. The classes are those of the ARMv7-A reference manual. */
#include "backends/arm/arm.h"

enum { ALWAYS = 14, UNCONDITIONAL = 15 };

static enum arm_indexing indexing(uint32_t word)
{
    return !field(word, 24, 1)  ? ARM_POST_INDEXED
           : field(word, 21, 1) ? ARM_PRE_INDEXED
                                : ARM_OFFSET;
}

static int sign_of_offset(uint32_t word)
{
    return field(word, 23, 1) ? 1 : -1;
}

static void data_processing(const struct arm_decoding *d, uint32_t word)
{
    static const enum arm_operation OPERATIONS[16] = {
        [2] = ARM_SUBTRACT, [4] = ARM_ADD, [8 ... 11] = ARM_COMPARE, [13] = ARM_MOVE};
    enum { MVN = 15 };
    enum arm_operation operation = OPERATIONS[field(word, 21, 4)];
    struct sum right = sum_of((int)field(word, 0, 4), 0);
    if (field(word, 25, 1)) {
        uint32_t value = rotate_right(field(word, 0, 8), 2 * field(word, 8, 4));
        operation = field(word, 21, 4) == MVN ? ARM_MOVE : operation;
        right = sum_constant(field(word, 21, 4) == MVN ? ~value : value);
    } else if (field(word, 4, 8) && operation != ARM_COMPARE) { /* shifted */
        operation = ARM_OTHER;
    }
    arm_compute(d, operation, (int)field(word, 12, 4), (int)field(word, 16, 4), right);
    d->out->padding = word == 0xe1a00000;
}

static void load_store(const struct arm_decoding *d, uint32_t word)
{
    int sign = sign_of_offset(word);
    struct sum offset = sum_constant(sign * (int64_t)field(word, 0, 12));
    /* An index with any other shift is given some scale, which makes the address unknown. */
    bool is_exact = !field(word, 25, 1) || (field(word, 5, 2) == 0 && field(word, 7, 5) <= 6);
    if (field(word, 25, 1))
        offset = (struct sum){NO_SLOT, field(word, 0, 4),
                              is_exact ? sign * (1 << field(word, 7, 5)) : 2, 0};
    arm_transfer(d, field(word, 20, 1), (int)field(word, 12, 4), field(word, 22, 1) ? 1 : 4,
                 (int)field(word, 16, 4), offset, indexing(word));
    d->out->has_operand = is_exact;
}

/* Multiplications, exclusive accesses, and loads and stores of halves and pairs. */
static void multiply_or_extra(const struct arm_decoding *d, uint32_t word)
{
    enum { HALF = 1, STORE_PAIR = 3 };
    unsigned kind = field(word, 5, 2);
    int first = (int)field(word, 12, 4), base = (int)field(word, 16, 4),
        sign = sign_of_offset(word);
    bool loads = field(word, 20, 1);
    struct sum offset =
        field(word, 22, 1)
            ? sum_constant(sign * (int64_t)(field(word, 8, 4) * 16 + field(word, 0, 4)))
            : (struct sum){NO_SLOT, field(word, 0, 4), sign, 0};
    if (kind == 0 && !field(word, 24, 1)) {
        d->out->clobbered =
            SLOT_BIT(base) | (field(word, 23, 1) || field(word, 21, 2) == 2 ? SLOT_BIT(first) : 0);
    } else if (kind == 0) {
        instruction_access(d->out, loads ? ACCESS_READ : ACCESS_WRITE, sum_of(base, 0));
        d->out->clobbered = (field(word, 20, 3) == 3 ? UINT64_C(3) : 1) << first;
    } else if (loads || kind == HALF) {
        arm_transfer(d, loads, first, 2, base, offset, indexing(word));
    } else {
        arm_transfer_pair(d, kind != STORE_PAIR, first, first + 1, base, offset, indexing(word));
    }
}

/* These stand where a comparison that sets no flags would. */
static void miscellaneous(const struct arm_decoding *d, uint32_t word)
{
    int to = (int)field(word, 12, 4);
    uint32_t wide = field(word, 16, 4) << 12 | field(word, 0, 12);
    if (field(word, 25, 1) && field(word, 21, 2) == 0) /* movw */
        instruction_assign(d->out, to, sum_constant(wide));
    else if (field(word, 25, 1) && field(word, 21, 2) == 2) /* movt */
        instruction_add_step(d->out, STEP_INSERT, to, 16, sum_constant(wide));
    else if (field(word, 25, 1)) /* hints, msr */
        d->out->padding = field(word, 0, 24) == 0x20f000;
    else if ((word & 0x0fffffd0) == 0x012fff10)
        arm_branch_to_register(d, field(word, 5, 1), (int)field(word, 0, 4));
    else if ((word & 0x0ff000f0) == 0x01200070) /* bkpt */
        arm_stop(d->out, true);
    else /* multiplications of halves; clz, mrs */
        instruction_clobber(d->out, field(word, 7, 1) ? (int)field(word, 16, 4)
                                    : to == PC        ? NO_SLOT
                                                      : to);
}

static void media(const struct arm_decoding *d, uint32_t word)
{
    enum { GCC_TRAP = 0xe7f000f0, LLVM_TRAP = 0xe7ffdefe, BREAKPOINT = 0xe7f001f0 };
    bool multiplies = field(word, 23, 2) == 2 || field(word, 20, 5) == 0x18;
    if ((word & 0x0ff000f0) == 0x07f000f0) /* udf */
        arm_stop(d->out, word == GCC_TRAP || word == LLVM_TRAP || word == BREAKPOINT);
    else
        instruction_clobber(d->out, (int)field(word, multiplies ? 16 : 12, 4));
}

static void unconditional(const struct arm_decoding *d, uint32_t word)
{
    if (field(word, 25, 3) == 5) /* blx */
        instruction_branch(
            d->out, FLOW_CALL, false,
            sum_constant(d->pc + signed_field(word, 0, 24) * 4 + field(word, 24, 1) * 2 + THUMB));
    else if (field(word, 25, 3) == 1 || (word & 0x0f100000) == 0x04000000)
        arm_vector(d, word, field(word, 26, 1));
}

static void conditional(const struct arm_decoding *d, uint32_t word)
{
    switch (field(word, 25, 3)) {
    case 0:
    case 1:
        if ((word & 0x02000090) == 0x90)
            multiply_or_extra(d, word);
        else if ((word & 0x01900000) == 0x01000000)
            miscellaneous(d, word);
        else
            data_processing(d, word);
        break;
    case 2:
    case 3:
        if ((word & 0x02000010) == 0x02000010)
            media(d, word);
        else
            load_store(d, word);
        break;
    case 4:
        arm_transfer_list(d, field(word, 20, 5), (int)field(word, 16, 4), field(word, 0, 16), 4);
        break;
    case 5: /* b, bl */
        instruction_branch(d->out, field(word, 24, 1) ? FLOW_CALL : FLOW_JUMP, false,
                           sum_constant(d->pc + signed_field(word, 0, 24) * 4));
        break;
    default:
        if (field(word, 24, 4) == 15) /* svc */
            instruction_clobber(d->out, 0);
        else
            arm_coprocessor(d, word);
    }
    d->out->conditional = field(word, 28, 4) != ALWAYS;
}

static bool decode(const uint8_t *bytes, uint64_t address, struct instruction *out)
{
    uint32_t word = bytes_load(bytes, 4, false);
    struct arm_decoding d = {address + 8, out};
    out->length = 4;
    if (field(word, 28, 4) == UNCONDITIONAL)
        unconditional(&d, word);
    else
        conditional(&d, word);
    return true;
}

const struct instruction_set arm_instructions = {
    ARM_INSTRUCTION_SET, .decode = decode,    .compute = arm_code_compute,
    .alignment = 4,      .call_lengths = {4}, .fp_slot = R11,
};
