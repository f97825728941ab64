/* The integer arithmetic of s390 that addresses are made with.
 *
 * An operation on 32 bits leaves the upper half of its register alone. It is described as if it
 * cleared that half, which compiled code does not use. */
#include "backends/code/computation.h"
#include "backends/s390/opcodes.h"

enum operation { LOAD, ADD, SUBTRACT, MULTIPLY, DIVIDE };

/* Instructions with two operands, of which the second is a register or lies in memory. */
static const struct form {
    uint16_t opcodes[4];
    uint8_t operation;
    uint8_t bits; /* of the result */
    int8_t
        taken; /* the bits of the second operand; negative if they are extended with their sign */
} FORMS[] = {
    {{0x1800, 0x1200, 0x5800, 0xe358}, LOAD, 32, 32},
    {{0xe312, 0xc40d}, LOAD, 32, 32},
    {{0xe302}, LOAD, 64, 64},
    {{0xb914, 0xb912, 0xe314, 0xe332}, LOAD, 64, -32},
    {{0xc40c}, LOAD, 64, -32},
    {{0xb916, 0xe316, 0xc40e}, LOAD, 64, 32},
    {{0xb907, 0xe315, 0xc404}, LOAD, 64, -16},
    {{0xb985, 0xe391, 0xc406}, LOAD, 64, 16},
    {{0xb906, 0xe377}, LOAD, 64, -8},
    {{0xb984, 0xe390}, LOAD, 64, 8},
    {{0xb927, 0x4800, 0xe378, 0xc405}, LOAD, 32, -16},
    {{0xb995, 0xe395, 0xc402}, LOAD, 32, 16},
    {{0xb926, 0xe376}, LOAD, 32, -8},
    {{0xb994, 0xe394}, LOAD, 32, 8},
    {{0x1a00, 0x5a00, 0xe35a, 0x1e00}, ADD, 32, 32},
    {{0xb908, 0xe308, 0xb90a, 0xe30a}, ADD, 64, 64},
    {{0xb918, 0xe318}, ADD, 64, -32},
    {{0xb91a, 0xe31a}, ADD, 64, 32},
    {{0x1b00, 0x5b00, 0xe35b, 0x1f00}, SUBTRACT, 32, 32},
    {{0xb909, 0xe309, 0xb90b, 0xe30b}, SUBTRACT, 64, 64},
    {{0xb919, 0xe319}, SUBTRACT, 64, -32},
    {{0xb252, 0x7100, 0xe351}, MULTIPLY, 32, 32},
    {{0xb90c, 0xe30c}, MULTIPLY, 64, 64},
    {{0xb91c, 0xe31c}, MULTIPLY, 64, -32},
    {{0x1d00, 0x5d00, 0xb91d, 0xe31d}, DIVIDE, 0, -32},
    {{0xb997, 0xe397}, DIVIDE, 0, 32},
    {{0xb90d, 0xe30d}, DIVIDE, 0, -64},
    {{0xb987, 0xe387}, DIVIDE, 0, 64},
};

struct decoding {
    const uint8_t *bytes;
    unsigned opcode;
    int r1, r2; /* the two register fields; `r2` is R3 in some formats */
    struct computation *out;
};

static void apply(const struct decoding *d, const struct form *form, int source)
{
    unsigned taken = form->taken < 0 ? -form->taken : form->taken;
    struct addend first = addend_of(d->r1, 1),
                  second = addend_narrow(source, taken, form->taken < 0);
    d->out->size = taken / 8;
    if (form->operation == DIVIDE)
        d->out->divisor = second;
    else if (form->operation == LOAD || form->operation == MULTIPLY)
        computation_set(
            d->out, d->r1, form->bits,
            formula_of(form->operation == LOAD ? second : addend_product(second, d->r1), 0));
    else
        computation_set(
            d->out, d->r1, form->bits,
            formula_sum(first, addend_times(second, form->operation == ADD ? 1 : UINT64_MAX)));
}

static int64_t immediate(const struct decoding *d, unsigned at, unsigned size)
{
    return sign_extend(bytes_load(d->bytes + at, size, true), size * 8);
}

static void assign(const struct decoding *d, unsigned bits, int source, uint64_t scale, int64_t add)
{
    computation_set(d->out, d->r1, bits,
                    formula_of(addend_times(addend_of(source, 1), scale), add));
}

/* Only by a constant, which is an address with no base. */
static void shift(const struct decoding *d, unsigned bits, int source, bool goes_left)
{
    unsigned count = d->bytes[3] & 63;
    if (d->bytes[2] >> 4)
        return;
    if (goes_left) {
        assign(d, bits, source, UINT64_C(1) << count, 0);
    } else {
        computation_set(d->out, d->r1, bits, formula_of(addend_narrow(source, bits, false), 0));
        d->out->shift = count;
    }
}

/* risbg, when it zeroes the rest, keeps a run of bits: in place, or moved left from the low end. */
static void select_bits(const struct decoding *d)
{
    unsigned end = 64 - (d->bytes[2] & 63), low = 63 - (d->bytes[3] & 63), turn = d->bytes[4] & 63;
    if (!(d->bytes[3] & 0x80) || low >= end)
        return;
    if (!turn)
        computation_mask(d->out, d->r1, d->r2, bits_between(low, end));
    else if (turn == low)
        computation_set(
            d->out, d->r1, 0,
            formula_of(addend_times(addend_narrow(d->r2, end - low, false), UINT64_C(1) << low),
                       0));
}

static void with_immediate(const struct decoding *d)
{
    unsigned op = d->opcode, bits = op & 1 ? 64 : 32;
    switch (op) {
    case 0xa708: /* lhi */
        assign(d, 32, NO_SLOT, 0, immediate(d, 2, 2));
        break;
    case 0xa70a:
    case 0xecd8: /* ahi, ahik */
        assign(d, 32, op == 0xa70a ? d->r1 : d->r2, 1, immediate(d, 2, 2));
        break;
    case 0xa70c:
    case 0xa70d: /* mhi, mghi */
        assign(d, bits, d->r1, immediate(d, 2, 2), 0);
        break;
    case 0xc200:
    case 0xc201: /* msgfi, msfi */
        assign(d, 96 - bits, d->r1, immediate(d, 2, 4), 0);
        break;
    case 0xa507: /* nill */
        computation_mask(d->out, d->r1, d->r1, immediate(d, 2, 2) | ~UINT64_C(0xffff));
        break;
    case 0x8800:
    case 0x8900: /* srl, sll */
        shift(d, 32, d->r1, op == 0x8900);
        break;
    case 0xeb0c:
    case 0xeb0d:
    case 0xebde:
    case 0xebdf: /* srlg, sllg, srlk, sllk */
        shift(d, op < 0xebde ? 64 : 32, d->r2, op & 1);
        break;
    case 0xec55:
    case 0xec59:
        select_bits(d);
        break;
    default:
        break;
    }
}

static struct formula based(const struct decoding *d, unsigned at)
{
    int base = d->bytes[at] >> 4;
    return formula_of(addend_of(base ? base : NO_SLOT, 1), immediate(d, at, 2) & 0xfff);
}

/* mvc, clc, xc and their kin have both operands in memory. */
static void storage_to_storage(const struct decoding *d)
{
    struct computation *out = d->out;
    out->addresses[0] = based(d, 2);
    out->addresses[1] = based(d, 4);
    out->address_count = 2;
    out->access = d->opcode == 0xd500 ? ACCESS_READ : ACCESS_WRITE;
    out->size = d->bytes[1] + 1;
    if (d->opcode == 0xd200 && (out->size == 4 || out->size == 8))
        computation_load(out, SLOT_MEMORY, out->size, false);
}

/* The instructions of libc's string functions, which have their addresses in registers. */
static void addresses_in(const struct decoding *d, enum access_kind access, int first, int second)
{
    d->out->access = access;
    d->out->advances = SLOT_BIT(first) | (second == NO_SLOT ? 0 : SLOT_BIT(second));
    d->out->addresses[0] = formula_of(addend_of(first, 1), 0);
    d->out->addresses[1] = formula_of(addend_of(second, 1), 0);
    d->out->address_count = second == NO_SLOT ? 1 : 2;
}

static void other(const struct decoding *d, unsigned word_size)
{
    switch (d->opcode) {
    case 0xb9e8 ... 0xb9eb:
    case 0xb9f8 ... 0xb9fb: /* agrk, sgrk, ark, srk and their logical forms */
        computation_set(
            d->out, d->r1, d->opcode & 0x10 ? 32 : 64,
            formula_sum(addend_of(d->r2, 1), addend_of(d->bytes[2] >> 4, d->opcode & 1 ? -1 : 1)));
        break;
    case 0xb24f: /* ear. A pointer of 64 bits is put together from a0 and, last, a1. */
        if (d->r2 == (word_size == 8))
            assign(d, 0, SLOT_THREAD_POINTER, 1, 0);
        break;
    case 0xe544:
    case 0xe548:
    case 0xe54c: /* mvhhi, mvghi, mvhi */
        d->out->size = d->opcode == 0xe544 ? 2 : d->opcode == 0xe548 ? 8 : 4;
        computation_set(d->out, SLOT_MEMORY, 0, formula_constant(immediate(d, 4, 2)));
        break;
    case 0x4200:
    case 0x4300:
    case 0x9200:
    case 0x9500:
    case 0xe372:
    case 0xeb52: /* stc, ic, mvi, cli, stcy, mviy */
        d->out->size = 1;
        break;
    case 0x4000:
    case 0xe370: /* sth, sthy */
        d->out->size = 2;
        break;
    case 0x7000:
    case 0xeb6a:
    case 0xeb6e: /* ste, asi, alsi */
        d->out->size = 4;
        break;
    case 0xeb7a:
    case 0xeb7e: /* agsi, algsi */
        d->out->size = 8;
        break;
    case 0xd100 ... 0xd700:
        storage_to_storage(d);
        break;
    case 0xb25e: /* srst */
        addresses_in(d, ACCESS_READ, d->r2, NO_SLOT);
        break;
    case 0x0e00:
    case 0xa800:
    case 0xb255: /* mvcl, mvcle, mvst */
        addresses_in(d, ACCESS_WRITE, d->r1, d->r2);
        break;
    case 0x0f00:
    case 0xa900:
    case 0xb25d: /* clcl, clcle, clst */
        addresses_in(d, ACCESS_READ, d->r1, d->r2);
        break;
    default:
        with_immediate(d);
    }
}

static void compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                    unsigned word_size, struct computation *out)
{
    unsigned page = bytes[0];
    unsigned fields = bytes[page == 0xb2 || page == 0xb3 || page == 0xb9 ? 3 : 1];
    struct decoding d = {bytes, s390_opcode(bytes), (int)fields >> 4, (int)fields & 15, out};
    for (const struct form *form = FORMS; form < FORMS + COUNT_OF(FORMS) && d.opcode; form++) {
        for (size_t i = 0; i < COUNT_OF(form->opcodes); i++) {
            if (form->opcodes[i] == d.opcode) {
                apply(&d, form, instruction->access == ACCESS_UNKNOWN ? d.r2 : SLOT_MEMORY);
                return;
            }
        }
    }
    if (d.opcode == 0xc600 || (d.opcode == 0x4400 && !d.r2)) { /* exrl, ex */
        out->addresses[0] =
            d.opcode == 0x4400 ? based(&d, 2) : formula_constant(address + 2 * immediate(&d, 2, 4));
        out->executes = true;
    }
    other(&d, word_size);
}

void s390x_compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                   struct computation *out)
{
    compute(bytes, address, instruction, 8, out);
}

void s390_compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                  struct computation *out)
{
    compute(bytes, address, instruction, 4, out);
}
