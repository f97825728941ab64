/* The integer arithmetic of ARM and Thumb code that addresses are made with. */
#include "backends/arm/arm.h"

/* to = left + sign * (right << shift). The pc is left to the decoders, which know its value. */
static void add_shifted(struct computation *out, int to, int left, int sign, int right,
                        unsigned shift)
{
    if (to != PC && left != PC && right != PC)
        computation_set(out, to, 0,
                        formula_sum(addend_of(left, 1),
                                    addend_times(addend_of(right, sign), UINT64_C(1) << shift)));
}

static void multiply_add(struct computation *out, int to, int left, int right, int added)
{
    computation_set(out, to, 0,
                    formula_sum(addend_product(addend_of(left, 1), right), addend_of(added, 1)));
}

static void extend(struct computation *out, int to, int from, bool is_byte, bool is_signed)
{
    computation_set(out, to, 0, formula_of(addend_narrow(from, is_byte ? 8 : 16, is_signed), 0));
}

/* The low 28 bits of mrc from TPIDRURO are the same in both sets. */
static void read_thread_pointer(uint32_t word, struct computation *out)
{
    if ((word & 0x0fff0fff) == 0x0e1d0f70)
        computation_set(out, (int)field(word, 12, 4), 0,
                        formula_of(addend_of(SLOT_THREAD_POINTER, 1), 0));
}

void arm_code_compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                      struct computation *out)
{
    enum { SUB = 2, RSB, ADD, MOV = 13, BIC };
    (void)address;
    uint32_t word = bytes_load(bytes, 4, false);
    int to = (int)field(word, 12, 4), left = (int)field(word, 16, 4),
        right = (int)field(word, 0, 4);
    unsigned code = field(word, 21, 4), shift = field(word, 7, 5);
    bool shifts_left = !field(word, 25, 3) && !field(word, 4, 3);
    if (field(word, 28, 4) == 15)
        return;
    if (shifts_left && (code == ADD || code == SUB || code == MOV))
        add_shifted(out, to, code == MOV ? NO_SLOT : left, code == SUB ? -1 : 1, right, shift);
    else if (shifts_left && code == RSB && to != PC && left != PC && right != PC)
        computation_set(out, to, 0,
                        formula_sum(addend_of(left, -1), addend_of(right, INT64_C(1) << shift)));
    else if (field(word, 25, 3) == 1 && code == BIC && to != PC && left != PC)
        computation_mask(out, to, left,
                         ~(uint64_t)rotate_right(field(word, 0, 8), 2 * field(word, 8, 4)));
    else if ((word & 0x0fc000f0) == 0x90) /* mul, mla */
        multiply_add(out, left, right, (int)field(word, 8, 4), field(word, 21, 1) ? to : NO_SLOT);
    else if ((word & 0x0faf0ff0) == 0x06af0070) /* sxtb, sxth, uxtb, uxth */
        extend(out, to, right, !field(word, 20, 1), !field(word, 22, 1));
    else if ((word & 0x0e1000d0) == 0x001000d0 && instruction->step_count) /* ldrsb, ldrsh */
        computation_load(out, to, 1 + field(word, 5, 1), true);
    else
        read_thread_pointer(word, out);
}

static void narrow(uint32_t half, struct computation *out)
{
    enum { LDRSB = 3, LDRH = 5, LDRSH = 7 };
    int to = (int)field(half, 0, 3), from = (int)field(half, 3, 3);
    unsigned form = field(half, 9, 3);
    if (!field(half, 11, 5)) /* lsls */
        add_shifted(out, to, NO_SLOT, 1, from, field(half, 6, 5));
    else if (field(half, 6, 10) == 0x10d) /* muls */
        multiply_add(out, to, to, from, NO_SLOT);
    else if (field(half, 8, 8) == 0xb2)
        extend(out, to, from, field(half, 6, 1), !field(half, 7, 1));
    else if (field(half, 12, 4) == 5 && (form == LDRSB || form == LDRH || form == LDRSH))
        computation_load(out, to, form == LDRSB ? 1 : 2, form != LDRH);
}

static void wide(uint32_t word, struct computation *out)
{
    enum { BIC = 1, ORR, ADD = 8, SUB = 13, RSB };
    int to = (int)field(word, 8, 4), left = (int)field(word, 16, 4), right = (int)field(word, 0, 4),
        third = (int)field(word, 12, 4);
    unsigned code = field(word, 21, 4), shift = field(word, 12, 3) * 4 + field(word, 6, 2);
    bool shifts_left = field(word, 25, 7) == 0x75 && !field(word, 4, 2) && to != PC;
    if (shifts_left && (code == ADD || code == SUB || (code == ORR && left == PC)))
        add_shifted(out, to, code == ORR ? NO_SLOT : left, code == SUB ? -1 : 1, right, shift);
    else if (shifts_left && code == RSB)
        computation_set(out, to, 0,
                        formula_sum(addend_of(left, -1), addend_of(right, INT64_C(1) << shift)));
    else if ((word & 0xffe0f000) == 0xf0200000) /* bic with a plain byte */
        computation_mask(out, to, left, ~(uint64_t)field(word, 0, 8));
    else if ((word & 0xfff000f0) == 0xfb000000) /* mul, mla */
        multiply_add(out, to, left, right, third == PC ? NO_SLOT : third);
    else if ((word & 0xffaff0f0) == 0xfa0ff080)
        extend(out, to, right, field(word, 22, 1), !field(word, 20, 1));
    else if ((word & 0xff500000) == 0xf9100000 && third != PC) /* ldrsb, ldrsh */
        computation_load(out, third, 1 + field(word, 21, 1), true);
    else if (field(word, 28, 4) == 14)
        read_thread_pointer(word, out);
}

void thumb_compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                   struct computation *out)
{
    (void)address;
    uint32_t half = bytes_load(bytes, 2, false);
    if (instruction->length == 2)
        narrow(half, out);
    else
        wide(half << 16 | bytes_load(bytes + 2, 2, false), out);
}
