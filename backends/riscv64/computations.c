/* The integer arithmetic of RV64GC and Zba that addresses are made with. */
#include "backends/code/computation.h"

enum { LOAD = 0x03, OP_IMM = 0x13, OP_IMM_32 = 0x1b, OP = 0x33, OP_32 = 0x3b };

static int general(uint32_t word, unsigned low)
{
    return field(word, low, 5) ? (int)field(word, low, 5) : NO_SLOT;
}

/* An operation on 32 bits extends its result with the sign. */
static void assign(struct computation *out, int target, bool is_narrow, struct formula value)
{
    computation_set(out, target, is_narrow ? 32 : 0, value);
    out->is_signed = true;
}

static void shift(struct computation *out, int target, int source, bool is_narrow, bool goes_left,
                  unsigned count)
{
    struct addend value = goes_left ? addend_times(addend_of(source, 1), UINT64_C(1) << count)
                                    : addend_narrow(source, is_narrow ? 32 : 0, false);
    assign(out, target, is_narrow, formula_of(value, 0));
    out->shift = goes_left ? 0 : count;
}

static void with_immediate(uint32_t word, bool is_narrow, struct computation *out)
{
    enum { ADDI, SLLI, SRLI = 5, ANDI = 7 };
    int to = general(word, 7), from = general(word, 15);
    unsigned function = field(word, 12, 3);
    if (function == ADDI)
        assign(out, to, is_narrow, formula_of(addend_of(from, 1), signed_field(word, 20, 12)));
    else if (function == ANDI)
        computation_mask(out, to, from, signed_field(word, 20, 12));
    else if ((function == SLLI || function == SRLI) && !field(word, 26, 6))
        shift(out, to, from, is_narrow, function == SLLI, field(word, 20, 6));
}

static void with_registers(uint32_t word, bool is_narrow, struct computation *out)
{
    enum { ADD, MUL, SHIFT_AND_ADD = 0x10, SUB = 0x20 };
    int to = general(word, 7), left = general(word, 15), right = general(word, 20);
    unsigned function = field(word, 12, 3), kind = field(word, 25, 7);
    if (!function && (kind == ADD || kind == SUB))
        assign(out, to, is_narrow,
               formula_sum(addend_of(left, 1), addend_of(right, kind == ADD ? 1 : -1)));
    else if (!function && kind == MUL)
        assign(out, to, is_narrow, formula_of(addend_product(addend_of(left, 1), right), 0));
    else if (kind == SHIFT_AND_ADD && function && function % 2 == 0)
        assign(out, to, false,
               formula_sum(
                   addend_times(addend_narrow(left, is_narrow ? 32 : 0, false), 1u << function / 2),
                   addend_of(right, 1)));
}

/* Quadrant 1's operations on x8 to x15. */
static void compressed_arithmetic(uint32_t half, int64_t immediate, struct computation *out)
{
    enum { SRLI, ANDI = 2, REGISTERS };
    int to = 8 + (int)field(half, 7, 3), right = 8 + (int)field(half, 2, 3);
    unsigned kind = field(half, 10, 2), operation = field(half, 5, 2);
    bool is_narrow = field(half, 12, 1);
    if (kind == SRLI)
        shift(out, to, to, false, false, immediate & 63);
    else if (kind == ANDI)
        computation_mask(out, to, to, immediate);
    else if (kind == REGISTERS && operation <= is_narrow) /* sub, subw, addw */
        assign(out, to, is_narrow,
               formula_sum(addend_of(to, 1), addend_of(right, operation ? 1 : -1)));
}

static void compressed(uint32_t half, const struct instruction *instruction,
                       struct computation *out)
{
    enum { ADDIW = 1, LW, ARITHMETIC = 4 };
    unsigned quadrant = field(half, 0, 2), function = field(half, 13, 3);
    int to = general(half, 7);
    int64_t immediate = sign_extend(field(half, 12, 1) << 5 | field(half, 2, 5), 6);
    if (quadrant == 1 && function == ADDIW)
        assign(out, to, true, formula_of(addend_of(to, 1), immediate));
    else if (quadrant == 1 && function == ARITHMETIC)
        compressed_arithmetic(half, immediate, out);
    else if (quadrant == 2 && !function)
        shift(out, to, to, false, true, immediate & 63);
    else if (quadrant != 1 && function == LW && instruction->step_count)
        computation_load(out, instruction->steps[0].slot, 4, true);
}

void riscv64_compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                     struct computation *out)
{
    (void)address;
    uint32_t word = bytes_load(bytes, 4, false);
    unsigned opcode = field(word, 0, 7);
    if (instruction->length == 2)
        compressed(field(word, 0, 16), instruction, out);
    else if (opcode == LOAD)
        computation_load(out, general(word, 7), 1u << field(word, 12, 2), !field(word, 14, 1));
    else if (opcode == OP_IMM || opcode == OP_IMM_32)
        with_immediate(word, opcode == OP_IMM_32, out);
    else if (opcode == OP || opcode == OP_32)
        with_registers(word, opcode == OP_32, out);
}
