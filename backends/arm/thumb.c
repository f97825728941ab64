/* Decodes the Thumb-2 instruction set, T32. The classes are those of the ARMv7-A reference manual.
 * A 32-bit instruction has its first half in the high bits of `word`. */
#include "backends/arm/arm.h"

static void branch(const struct arm_decoding *d, enum flow flow, bool conditional, int64_t offset)
{
    instruction_branch(d->out, flow, conditional, sum_constant(d->pc + offset + THUMB));
}

/* For loads of literals and adr, which round the pc down. */
static struct arm_decoding aligned(const struct arm_decoding *d)
{
    return (struct arm_decoding){d->pc & ~3u, d->out};
}

/* Shifts, and add, sub, mov and cmp on r0 to r7. */
static void narrow_arithmetic(const struct arm_decoding *d, uint32_t half)
{
    static const enum arm_operation WITH_BYTE[] = {ARM_MOVE, ARM_COMPARE, ARM_ADD, ARM_SUBTRACT};
    int to = (int)field(half, 0, 3), left = (int)field(half, 3, 3), right = (int)field(half, 6, 3),
        both = (int)field(half, 8, 3);
    if (field(half, 13, 1))
        arm_compute(d, WITH_BYTE[field(half, 11, 2)], both, both, sum_constant(field(half, 0, 8)));
    else if (field(half, 11, 2) == 3)
        arm_compute(d, field(half, 9, 1) ? ARM_SUBTRACT : ARM_ADD, to, left,
                    field(half, 10, 1) ? sum_constant(right) : sum_of(right, 0));
    else
        arm_compute(d, field(half, 6, 7) ? ARM_OTHER : ARM_MOVE, to, NO_SLOT, sum_of(left, 0));
}

static void narrow_registers(const struct arm_decoding *d, uint32_t half)
{
    static const enum arm_operation ON_ANY[] = {ARM_ADD, ARM_COMPARE, ARM_MOVE};
    enum { TST = 8, CMP = 10, CMN = 11, BRANCH = 3 };
    unsigned operation = field(half, 6, 4);
    int to = (int)(field(half, 7, 1) * 8 + field(half, 0, 3)), right = (int)field(half, 3, 4);
    if (!field(half, 10, 1))
        instruction_clobber(d->out, operation == TST || operation == CMP || operation == CMN
                                        ? NO_SLOT
                                        : (int)field(half, 0, 3));
    else if (field(half, 8, 2) == BRANCH)
        arm_branch_to_register(d, field(half, 7, 1), right);
    else
        arm_compute(d, ON_ANY[field(half, 8, 2)], to, to, sum_of(right, 0));
    d->out->padding = half == 0x46c0;
}

static void narrow_load_store(const struct arm_decoding *d, uint32_t half)
{
    enum { INDEXED = 5, WORD, BYTE, HALF, ON_STACK };
    unsigned class = field(half, 12, 4), size = class == BYTE ? 1 : class == HALF ? 2 : 4;
    int slot = (int)field(half, 0, 3), base = (int)field(half, 3, 3);
    if (class == INDEXED)
        arm_transfer(d, field(half, 9, 3) > 2, slot, field(half, 9, 2) ? 1 : 4, base,
                     (struct sum){NO_SLOT, field(half, 6, 3), 1, 0}, ARM_OFFSET);
    else if (class == ON_STACK)
        arm_transfer(d, field(half, 11, 1), (int)field(half, 8, 3), 4, SP,
                     sum_constant(4 * field(half, 0, 8)), ARM_OFFSET);
    else
        arm_transfer(d, field(half, 11, 1), slot, size, base,
                     sum_constant(size * field(half, 6, 5)), ARM_OFFSET);
}

static void narrow_miscellaneous(const struct arm_decoding *d, uint32_t half)
{
    switch (field(half, 8, 4)) {
    case 0:
        arm_compute(d, field(half, 7, 1) ? ARM_SUBTRACT : ARM_ADD, SP, SP,
                    sum_constant(4 * field(half, 0, 7)));
        break;
    case 1:
    case 3:
    case 9:
    case 11: /* cbz, cbnz */
        branch(d, FLOW_JUMP, true, field(half, 9, 1) * 64 + field(half, 3, 5) * 2);
        break;
    case 2:
    case 10: /* extensions, reversals */
        instruction_clobber(d->out, (int)field(half, 0, 3));
        break;
    case 4:
    case 5: /* push */
        arm_transfer_list(d, LIST_BEFORE | LIST_WRITES_BACK, SP,
                          field(half, 0, 8) | field(half, 8, 1) << LR, 4);
        break;
    case 12:
    case 13: /* pop */
        arm_transfer_list(d, LIST_ASCENDS | LIST_WRITES_BACK | LIST_LOADS, SP,
                          field(half, 0, 8) | field(half, 8, 1) << PC, 4);
        break;
    case 14: /* bkpt */
        arm_stop(d->out, true);
        break;
    case 15: /* it; hints */
        d->out->predicated_count = field(half, 0, 4) ? 4 - __builtin_ctz(half) : 0;
        d->out->padding = half == 0xbf00;
        break;
    default:
        break;
    }
}

static void narrow_branch(const struct arm_decoding *d, uint32_t half)
{
    enum { UDF = 14, SVC = 15, GCC_TRAP = 0xdeff, LLVM_TRAP = 0xdefe, BREAKPOINT = 0xde01 };
    if (field(half, 8, 4) == UDF)
        arm_stop(d->out, half == GCC_TRAP || half == LLVM_TRAP || half == BREAKPOINT);
    else if (field(half, 8, 4) == SVC)
        instruction_clobber(d->out, 0);
    else
        branch(d, FLOW_JUMP, true, signed_field(half, 0, 8) * 2);
}

static void decode_narrow(const struct arm_decoding *d, uint32_t half)
{
    struct arm_decoding literal = aligned(d);
    int high_field = (int)field(half, 8, 3);
    struct sum words = sum_constant(4 * field(half, 0, 8));
    switch (field(half, 12, 4)) {
    case 0 ... 3:
        narrow_arithmetic(d, half);
        break;
    case 4:
        if (field(half, 11, 1))
            arm_transfer(&literal, true, high_field, 4, PC, words, ARM_OFFSET);
        else
            narrow_registers(d, half);
        break;
    case 5 ... 9:
        narrow_load_store(d, half);
        break;
    case 10:
        arm_compute(&literal, ARM_ADD, high_field, field(half, 11, 1) ? SP : PC, words);
        break;
    case 11:
        narrow_miscellaneous(d, half);
        break;
    case 12:
        arm_transfer_list(d, LIST_ASCENDS | LIST_WRITES_BACK | field(half, 11, 1), high_field,
                          field(half, 0, 8), 4);
        break;
    case 13:
        narrow_branch(d, half);
        break;
    default:
        branch(d, FLOW_JUMP, false, signed_field(half, 0, 11) * 2);
    }
}

/* ldrd and strd, exclusive accesses, and table branches. */
static void pair_or_exclusive(const struct arm_decoding *d, uint32_t word)
{
    struct arm_decoding literal = aligned(d);
    int base = (int)field(word, 16, 4), first = (int)field(word, 12, 4),
        second = (int)field(word, 8, 4);
    bool loads = field(word, 20, 1), before = field(word, 24, 1), writes_back = field(word, 21, 1),
         up = field(word, 23, 1);
    int64_t offset = 4 * (int64_t)field(word, 0, 8);
    if (before || writes_back) {
        arm_transfer_pair(&literal, loads, first, second, base, sum_constant(up ? offset : -offset),
                          !before       ? ARM_POST_INDEXED
                          : writes_back ? ARM_PRE_INDEXED
                                        : ARM_OFFSET);
    } else if (up && loads && field(word, 5, 3) == 0) { /* tbb, tbh */
        instruction_branch(d->out, FLOW_JUMP, false, (struct sum){PC, PC, 1, 0});
        d->out->table_entry_size = base == PC ? 1 + field(word, 4, 1) : 0;
    } else {
        instruction_access(d->out, loads ? ACCESS_READ : ACCESS_WRITE,
                           sum_of(base, up ? 0 : offset));
        d->out->clobbered = (loads ? SLOT_BIT(first) | SLOT_BIT(second)
                                   : SLOT_BIT(up ? (int)field(word, 0, 4) : second)) &
                            ~SLOT_BIT(PC);
    }
}

static void data_processing(const struct arm_decoding *d, uint32_t word, struct sum right,
                            bool is_shifted)
{
    enum { ORR = 2, ORN = 3, ADD = 8, SUB = 13 };
    unsigned code = field(word, 21, 4);
    int to = (int)field(word, 8, 4), left = (int)field(word, 16, 4);
    bool inverts = code == ORN && sum_is_constant(right);
    enum arm_operation operation = to == PC                                 ? ARM_COMPARE
                                   : is_shifted                             ? ARM_OTHER
                                   : code == ADD                            ? ARM_ADD
                                   : code == SUB                            ? ARM_SUBTRACT
                                   : left == PC && (code == ORR || inverts) ? ARM_MOVE
                                                                            : ARM_OTHER;
    arm_compute(d, operation, to, left, inverts ? sum_constant(~right.offset) : right);
}

static uint32_t expand_immediate(uint32_t bits)
{
    static const uint32_t SPREADS[] = {1, 0x00010001, 0x01000100, 0x01010101};
    return bits >> 10 ? rotate_right(0x80 | field(bits, 0, 7), bits >> 7)
                      : field(bits, 0, 8) * SPREADS[bits >> 8];
}

static void with_immediate(const struct arm_decoding *d, uint32_t word)
{
    enum { ADDW = 0, MOVW = 4, SUBW = 10, MOVT = 12 };
    struct arm_decoding literal = aligned(d);
    uint32_t bits = field(word, 26, 1) << 11 | field(word, 12, 3) << 8 | field(word, 0, 8);
    unsigned code = field(word, 20, 5);
    int to = (int)field(word, 8, 4), left = (int)field(word, 16, 4);
    if (!field(word, 25, 1))
        data_processing(d, word, sum_constant(expand_immediate(bits)), false);
    else if (code == ADDW || code == SUBW)
        arm_compute(&literal, code == ADDW ? ARM_ADD : ARM_SUBTRACT, to, left, sum_constant(bits));
    else if (code == MOVW || code == MOVT)
        instruction_add_step(d->out, code == MOVW ? STEP_SET : STEP_INSERT, to, 16,
                             sum_constant(left << 12 | bits));
    else
        instruction_clobber(d->out, to);
}

static void branch_or_control(const struct arm_decoding *d, uint32_t word)
{
    uint32_t sign = field(word, 26, 1), j1 = field(word, 13, 1), j2 = field(word, 11, 1),
             low = field(word, 0, 11) * 2;
    int64_t far = sign_extend(
        sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 | field(word, 16, 10) << 12 | low, 25);
    if (field(word, 12, 1)) /* b, bl */
        branch(d, field(word, 14, 1) ? FLOW_CALL : FLOW_JUMP, false, far);
    else if (field(word, 14, 1)) /* blx, to ARM code */
        instruction_branch(d->out, FLOW_CALL, false, sum_constant(aligned(d).pc + far));
    else if (field(word, 23, 3) != 7)
        branch(d, FLOW_JUMP, true,
               sign_extend(sign << 20 | j2 << 19 | j1 << 18 | field(word, 16, 6) << 12 | low, 21));
    else if (sign) /* udf */
        arm_stop(d->out, false);
    else if (field(word, 21, 2) == 3) /* mrs */
        instruction_clobber(d->out, (int)field(word, 8, 4));
    else
        d->out->padding = word == 0xf3af8000;
}

static void load_store(const struct arm_decoding *d, uint32_t word)
{
    struct arm_decoding literal = aligned(d);
    int base = (int)field(word, 16, 4), slot = (int)field(word, 12, 4);
    unsigned size = 1 << field(word, 21, 2);
    bool loads = field(word, 20, 1), is_long = field(word, 23, 1) || base == PC;
    int64_t amount = field(word, 0, is_long ? 12 : 8);
    struct sum offset = sum_constant(field(word, is_long ? 23 : 9, 1) ? amount : -amount);
    enum arm_indexing indexing = is_long || !field(word, 8, 1) ? ARM_OFFSET
                                 : field(word, 10, 1)          ? ARM_PRE_INDEXED
                                                               : ARM_POST_INDEXED;
    if (!is_long && !field(word, 11, 1))
        offset = (struct sum){NO_SLOT, field(word, 0, 4), 1 << field(word, 4, 2), 0};
    if (field(word, 24, 1) && !loads)
        arm_vector(d, word, true);
    else if (slot != PC || size == 4) /* not pld */
        arm_transfer(&literal, loads, slot, size, base, offset, indexing);
}

static void decode_wide(const struct arm_decoding *d, uint32_t word)
{
    struct arm_decoding literal = aligned(d);
    enum { MULTIPLE = 4, SHIFTED, COPROCESSOR, COPROCESSOR_MORE, SINGLE = 12, REGISTERS };
    switch (field(word, 25, 4)) {
    case MULTIPLE:
        if (field(word, 22, 1))
            pair_or_exclusive(d, word);
        else
            arm_transfer_list(d, field(word, 20, 5), (int)field(word, 16, 4), field(word, 0, 16),
                              4);
        break;
    case SHIFTED:
        data_processing(d, word, sum_of((int)field(word, 0, 4), 0), word & 0x70f0);
        break;
    case COPROCESSOR:
    case COPROCESSOR_MORE:
    case COPROCESSOR + 8:
    case COPROCESSOR_MORE + 8:
        if (field(word, 24, 2) == 3)
            arm_vector(d, word, false);
        else
            arm_coprocessor(&literal, word);
        break;
    case SINGLE:
        load_store(d, word);
        break;
    case REGISTERS: /* of which long multiplications write two */
        d->out->clobbered = (SLOT_BIT(field(word, 8, 4)) |
                             (field(word, 23, 2) == 3 ? SLOT_BIT(field(word, 12, 4)) : 0)) &
                            ~SLOT_BIT(PC);
        break;
    default:
        if (field(word, 15, 1))
            branch_or_control(d, word);
        else
            with_immediate(d, word);
    }
}

static bool decode(const uint8_t *bytes, uint64_t address, struct instruction *out)
{
    uint32_t half = bytes_load(bytes, 2, false);
    struct arm_decoding d = {address + 4, out};
    out->length = half >= 0xe800 ? 4 : 2;
    if (out->length == 4)
        decode_wide(&d, half << 16 | bytes_load(bytes + 2, 2, false));
    else
        decode_narrow(&d, half);
    return true;
}

const struct instruction_set thumb_instructions = {
    ARM_INSTRUCTION_SET, .decode = decode,       .compute = thumb_compute,
    .alignment = 2,      .call_lengths = {4, 2}, .mode = THUMB,
    .fp_slot = R7,
};
