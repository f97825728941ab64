/* What RV64GC instructions do to the registers, the stack and the flow of control. The formats are
 * those of the RISC-V unprivileged specification. */
#include "backends/code/computation.h"
#include "backends/riscv64/riscv64.h"

enum {
    LOAD = 0x03,
    LOAD_FP = 0x07,
    MISC_MEM = 0x0f,
    OP_IMM = 0x13,
    AUIPC = 0x17,
    OP_IMM_32 = 0x1b,
    STORE = 0x23,
    STORE_FP = 0x27,
    AMO = 0x2f,
    OP = 0x33,
    LUI = 0x37,
    OP_32 = 0x3b,
    MADD = 0x43,
    MSUB = 0x47,
    NMSUB = 0x4b,
    NMADD = 0x4f,
    OP_FP = 0x53,
    OP_V = 0x57,
    BRANCH = 0x63,
    JALR = 0x67,
    JAL = 0x6f,
    SYSTEM = 0x73,
};

static int general(uint32_t word, unsigned low)
{
    return field(word, low, 5) ? (int)field(word, low, 5) : NO_SLOT;
}

/* Immediates are scattered over an instruction. `places` has a character for each of its bits from
 * `high` down: the bit of the immediate that it gives, as a digit in base 36, or a dot for none. */
static uint32_t gather(uint32_t word, unsigned high, const char *places)
{
    uint32_t value = 0;
    for (; *places; places++, high--)
        if (*places != '.')
            value |= field(word, high, 1) << (*places <= '9' ? *places - '0' : *places - 'a' + 10);
    return value;
}

static void transfer(struct instruction *out, bool loads, int slot, unsigned size, struct sum at)
{
    instruction_access(out, loads ? ACCESS_READ : ACCESS_WRITE, at);
    instruction_add_step(out, loads ? STEP_LOAD : STEP_STORE, slot, size, at);
}

static void jump(struct instruction *out, int link, struct sum target)
{
    bool returns = link == NO_SLOT && target.base == RA && !target.offset;
    instruction_branch(out,
                       link == RA ? FLOW_CALL
                       : returns  ? FLOW_RETURN
                                  : FLOW_JUMP,
                       false, target);
    /* A PLT entry links in t1, and never comes back. Any other link is to code that does, having
     * changed the frame: the routines of -msave-restore. */
    if (link != NO_SLOT && link != RA && link != T1)
        out->flow = FLOW_STOP;
}

static void add(struct instruction *out, int to, int left, int right, int sign)
{
    instruction_assign(out, to, (struct sum){left, right, sign, 0});
    out->adds_to_register = sign > 0 && left != NO_SLOT;
}

/* Far calls are an auipc and a jalr. Taken as one instruction, they have a known target. */
static void upper_pc(uint32_t word, uint32_t next, uint64_t address, struct instruction *out)
{
    uint64_t value = address + signed_field(word, 12, 20) * 4096;
    if (field(next, 0, 7) == JALR && general(next, 15) == general(word, 7)) {
        out->length = 8;
        jump(out, general(next, 7), sum_constant(value + signed_field(next, 20, 12)));
    } else {
        instruction_assign(out, general(word, 7), sum_constant(value));
    }
}

static void load_store(uint32_t word, struct instruction *out)
{
    bool loads = !field(word, 5, 1), floating = field(word, 2, 1);
    unsigned width = field(word, 12, 3), data = loads ? 7 : 20;
    int64_t offset =
        loads ? signed_field(word, 20, 12) : signed_field(word, 25, 7) * 32 + field(word, 7, 5);
    if (floating && (width == 0 || width > 4)) /* a vector */
        instruction_access(out, loads ? ACCESS_READ : ACCESS_WRITE, sum_of(general(word, 15), 0));
    else
        transfer(out, loads, floating ? F0 + (int)field(word, data, 5) : general(word, data),
                 1 << (width & 3), sum_of(general(word, 15), offset));
}

static void environment(uint32_t word, struct instruction *out)
{
    enum { ECALL = 0x73, EBREAK = 0x100073, UNIMP = 0xc0001073 };
    out->traps = word == EBREAK;
    if (word == EBREAK || word == UNIMP)
        out->flow = FLOW_STOP;
    else
        instruction_clobber(out, word == ECALL ? A0 : general(word, 7));
}

static void floating_point(uint32_t word, struct instruction *out)
{
    enum { COMPARE = 0x14, TO_INTEGER = 0x18, MOVE_TO_INTEGER = 0x1c };
    unsigned operation = field(word, 27, 5);
    bool to_general =
        field(word, 0, 7) == OP_FP &&
        (operation == COMPARE || operation == TO_INTEGER || operation == MOVE_TO_INTEGER);
    instruction_clobber(out, to_general ? general(word, 7) : F0 + (int)field(word, 7, 5));
}

static void decode_whole(uint32_t word, uint32_t next, uint64_t address, struct instruction *out)
{
    int to = general(word, 7), left = general(word, 15), right = general(word, 20);
    int64_t immediate = signed_field(word, 20, 12);
    unsigned opcode = field(word, 0, 7), function = field(word, 12, 3);
    switch (opcode) {
    case LOAD:
    case LOAD_FP:
    case STORE:
    case STORE_FP:
        load_store(word, out);
        break;
    case OP_IMM:
    case OP_IMM_32: /* addi; addiw, which also completes a constant */
        out->padding = word == OP_IMM;
        if (function == 0 && (opcode == OP_IMM || immediate))
            instruction_assign(out, to, sum_of(left, immediate));
        else
            instruction_clobber(out, to);
        break;
    case OP:
    case OP_32: /* add, sub */
        if (opcode == OP && function == 0 && !(field(word, 25, 7) & ~0x20u))
            add(out, to, left, right, field(word, 30, 1) ? -1 : 1);
        else
            instruction_clobber(out, to);
        break;
    case LUI:
        instruction_assign(out, to, sum_constant(signed_field(word, 12, 20) * 4096));
        break;
    case AUIPC:
        upper_pc(word, next, address, out);
        break;
    case AMO: /* of which only lr does not write */
        instruction_access(out, field(word, 27, 5) == 2 ? ACCESS_READ : ACCESS_WRITE,
                           sum_of(left, 0));
        instruction_clobber(out, to);
        break;
    case BRANCH:
        instruction_compare(out, SP, left, right);
        instruction_branch(
            out, FLOW_JUMP, true,
            sum_constant(address + sign_extend(gather(word, 31, "ca98765.............4321b"), 13)));
        break;
    case JAL:
        jump(out, to,
             sum_constant(address + sign_extend(gather(word, 31, "ka987654321bjihgfedc"), 21)));
        break;
    case JALR:
        jump(out, to, sum_of(left, immediate));
        break;
    case SYSTEM:
        environment(word, out);
        break;
    case MADD:
    case MSUB:
    case NMSUB:
    case NMADD:
    case OP_FP:
        floating_point(word, out);
        break;
    case OP_V: /* vsetvl and vmv.x.s write a general register */
        if (function == 7 || (function == 2 && field(word, 26, 6) == 0x10))
            instruction_clobber(out, to);
        break;
    default:
        out->flow = opcode == MISC_MEM ? FLOW_NEXT : FLOW_STOP;
    }
}

/* Quadrant 0 works on x8 to x15, and quadrant 2 on the stack. */
static void compressed_load_store(uint32_t half, bool on_stack, struct instruction *out)
{
    enum { DOUBLE = 1, WORD = 2 };
    static const char *const OFFSETS[2][2][2] = {
        {{"543...76", "543...26"}, {"543...76", "543...26"}},
        {{"543876", "543276"}, {"5.....43876", "5.....43276"}}};
    bool loads = !field(half, 15, 1);
    unsigned kind = field(half, 13, 2);
    unsigned data = on_stack ? field(half, loads ? 7 : 2, 5) : 8 + field(half, 2, 3);
    struct sum at = sum_of(on_stack ? SP : 8 + (int)field(half, 7, 3),
                           gather(half, 12, OFFSETS[on_stack][loads][kind == WORD]));
    transfer(out, loads,
             kind == DOUBLE ? F0 + (int)data
             : data         ? (int)data
                            : NO_SLOT,
             kind == WORD ? 4 : 8, at);
}

static void quadrant_1(uint32_t half, uint64_t address, struct instruction *out)
{
    enum { ADDI, ADDIW, LI, UPPER, ARITHMETIC, J };
    unsigned function = field(half, 13, 3);
    int to = general(half, 7);
    int64_t immediate = sign_extend(gather(half, 12, "5.....43210"), 6);
    out->padding = half == 1;
    if (function == ADDIW && !immediate)
        instruction_clobber(out, to);
    else if (function <= LI)
        instruction_assign(out, to, sum_of(function == LI ? NO_SLOT : to, immediate));
    else if (function == UPPER && to == SP)
        instruction_assign(out, SP, sum_of(SP, sign_extend(gather(half, 12, "9.....46875"), 10)));
    else if (function == UPPER)
        instruction_assign(out, to, sum_constant(immediate * 4096));
    else if (function == ARITHMETIC)
        instruction_clobber(out, 8 + (int)field(half, 7, 3));
    else if (function == J)
        jump(out, NO_SLOT,
             sum_constant(address + sign_extend(gather(half, 12, "b498a673215"), 12)));
    else /* beqz, bnez */
        instruction_branch(out, FLOW_JUMP, true,
                           sum_constant(address + sign_extend(gather(half, 12, "843...76215"), 9)));
}

/* mv, add, jr, jalr, ebreak. */
static void compressed_registers(uint32_t half, struct instruction *out)
{
    int first = general(half, 7), second = general(half, 2);
    bool variant = field(half, 12, 1);
    if (second != NO_SLOT) {
        add(out, first, variant ? first : NO_SLOT, second, 1);
    } else if (first != NO_SLOT) {
        jump(out, variant ? RA : NO_SLOT, sum_of(first, 0));
    } else {
        out->flow = FLOW_STOP;
        out->traps = variant;
    }
}

static void decode_compressed(uint32_t half, uint64_t address, struct instruction *out)
{
    unsigned quadrant = field(half, 0, 2), function = field(half, 13, 3);
    if (quadrant == 1)
        quadrant_1(half, address, out);
    else if (function % 4)
        compressed_load_store(half, quadrant == 2, out);
    else if (quadrant == 2 && function)
        compressed_registers(half, out);
    else if (quadrant == 2) /* slli */
        instruction_clobber(out, general(half, 7));
    else if (function) /* Zcb's loads and stores of bytes and halves */
        transfer(
            out, !field(half, 11, 1), 8 + (int)field(half, 2, 3), 1,
            sum_of(8 + (int)field(half, 7, 3), gather(half, 6, field(half, 10, 1) ? ".1" : "01")));
    else if (half) /* addi4spn */
        instruction_assign(out, 8 + (int)field(half, 2, 3),
                           sum_of(SP, gather(half, 12, "54987623")));
    else
        out->flow = FLOW_STOP;
}

static bool decode(const uint8_t *bytes, uint64_t address, struct instruction *out)
{
    uint32_t word = bytes_load(bytes, 4, false);
    out->length = field(word, 0, 2) == 3 ? 4 : 2;
    if (out->length == 2)
        decode_compressed(field(word, 0, 16), address, out);
    else
        decode_whole(word, bytes_load(bytes + 4, 4, false), address, out);
    return true;
}

const struct instruction_set riscv64_instructions = {
    .decode = decode,
    .compute = riscv64_compute,
    .result_slot = A0,
    .reserved = SLOT_RANGE(GP, TP),
    .alignment = 2,
    .call_lengths = {8, 4, 2},
    .word_size = 8,
    .address_mask = UINT64_MAX,
    .slot_count = F0 + 28,
    .first_float_slot = F0,
    .sp_slot = SP,
    .fp_slot = S0,
    .link_slot = RA,
    .callee_saved = RISCV64_SAVED,
    .stub_scratch = SLOT_BIT(T1) | SLOT_BIT(T3),
};
