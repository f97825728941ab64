/* The integer arithmetic of Power that addresses are made with. Bits count from the low end. */
#include "backends/code/computation.h"

/* A rotation with a mask is a mask in place, or a shift either way. */
static void rotate(uint32_t word, unsigned width, unsigned turn, unsigned low, unsigned end,
                   struct computation *out)
{
    int to = (int)field(word, 16, 5), from = (int)field(word, 21, 5);
    if (low >= end)
        return;
    if (!turn) {
        computation_mask(out, to, from, bits_between(low, end));
    } else if (turn == low) {
        struct addend kept = addend_narrow(from, end == width ? 0 : end - low, false);
        computation_set(out, to, width, formula_of(addend_times(kept, UINT64_C(1) << turn), 0));
    } else if (!low && end == turn) {
        computation_set(out, to, width, formula_of(addend_narrow(from, width, false), 0));
        out->shift = width - turn;
    }
}

static void rotate_doubleword(uint32_t word, struct computation *out)
{
    enum { RLDICL, RLDICR, RLDIC };
    unsigned turn = field(word, 11, 5) | field(word, 1, 1) << 5, kind = field(word, 2, 3);
    unsigned bound = field(word, 6, 5) | field(word, 5, 1) << 5;
    if (kind == RLDICR)
        rotate(word, 64, turn, 63 - bound, 64, out);
    else if (kind == RLDICL || kind == RLDIC)
        rotate(word, 64, turn, kind == RLDIC ? turn : 0, 64 - bound, out);
}

static void extended(uint32_t word, struct computation *out)
{
    enum {
        MULLD = 233,
        MULLW = 235,
        LWAX = 341,
        LHAX = 343,
        EXTSH = 922,
        EXTSB = 954,
        EXTSW = 986
    };
    int rt = (int)field(word, 21, 5), ra = (int)field(word, 16, 5), rb = (int)field(word, 11, 5);
    unsigned operation = field(word, 1, 10);
    unsigned bits = operation == EXTSW ? 32 : operation == EXTSH ? 16 : operation == EXTSB ? 8 : 0;
    if (bits)
        computation_set(out, ra, 0, formula_of(addend_narrow(rt, bits, true), 0));
    else if (operation == MULLD || operation == MULLW)
        computation_set(
            out, rt, 0,
            formula_of(addend_product(addend_narrow(ra, operation == MULLW ? 32 : 0, true), rb),
                       0));
    else if (operation == LWAX || operation == LHAX)
        computation_load(out, rt, operation == LWAX ? 4 : 2, true);
}

void ppc64le_compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                     struct computation *out)
{
    enum { MULLI = 7, RLWINM = 21, ANDI = 28, ROTATE = 30, EXTENDED, LHA = 42, LD = 58 };
    (void)address, (void)instruction;
    uint32_t word = bytes_load(bytes, 4, false);
    int rt = (int)field(word, 21, 5), ra = (int)field(word, 16, 5);
    unsigned opcode = field(word, 26, 6);
    if (opcode == MULLI)
        computation_set(out, rt, 0, formula_of(addend_of(ra, signed_field(word, 0, 16)), 0));
    else if (opcode == RLWINM)
        rotate(word, 32, field(word, 11, 5), 31 - field(word, 1, 5), 32 - field(word, 6, 5), out);
    else if (opcode == ANDI)
        computation_mask(out, ra, rt, field(word, 0, 16));
    else if (opcode == ROTATE)
        rotate_doubleword(word, out);
    else if (opcode == EXTENDED)
        extended(word, out);
    else if (opcode == LHA || (opcode == LD && field(word, 0, 2) == 2)) /* or lwa */
        computation_load(out, rt, opcode == LHA ? 2 : 4, true);
}
