/* The integer arithmetic of A64 that addresses are made with. */
#include "backends/code/computation.h"

static int or_zero(uint32_t word, unsigned low)
{
    return field(word, low, 5) == 31 ? NO_SLOT : (int)field(word, low, 5);
}

static unsigned width_of(uint32_t word)
{
    return field(word, 31, 1) ? 64 : 32;
}

/* The register in bits 16 to 20, extended as bits 13 to 15 say. */
static struct addend extended(uint32_t word, unsigned shift)
{
    struct addend addend =
        addend_narrow(or_zero(word, 16), 8u << field(word, 13, 2), field(word, 15, 1));
    return addend_times(addend, UINT64_C(1) << shift);
}

static void add_immediate(uint32_t word, struct computation *out)
{
    int64_t amount = field(word, 10, 12) << (field(word, 22, 1) * 12);
    if (width_of(word) == 32)
        computation_set(
            out, or_zero(word, 0), 32,
            formula_of(addend_of(field(word, 5, 5), 1), field(word, 30, 1) ? -amount : amount));
}

static void add_registers(uint32_t word, struct computation *out)
{
    bool is_extended = field(word, 21, 1);
    struct addend right = is_extended ? extended(word, field(word, 10, 3))
                                      : addend_times(addend_of(or_zero(word, 16), 1),
                                                     UINT64_C(1) << field(word, 10, 6));
    if (!field(word, 22, 2)) /* no shift to the right */
        computation_set(
            out, or_zero(word, 0), width_of(word),
            formula_sum(addend_of(is_extended ? (int)field(word, 5, 5) : or_zero(word, 5), 1),
                        addend_times(right, field(word, 30, 1) ? UINT64_MAX : 1)));
}

/* Only a mask of one run of bits, which may wrap round, and not one that repeats. */
static void and_immediate(uint32_t word, struct computation *out)
{
    unsigned width = width_of(word), turn = field(word, 16, 6), last = field(word, 10, 6);
    if (field(word, 22, 1) != (width == 64) || last >= width || turn >= width)
        return;
    uint64_t run = bits_between(0, last + 1);
    uint64_t mask = turn ? run >> turn | run << (width - turn) : run;
    computation_mask(out, or_zero(word, 0), or_zero(word, 5), mask & bits_between(0, width));
}

/* sbfm and ubfm, which stand for extensions and shifts. */
static void move_bits(uint32_t word, struct computation *out)
{
    unsigned width = width_of(word), turn = field(word, 16, 6), last = field(word, 10, 6);
    bool is_signed = !field(word, 30, 1);
    if (turn >= width || last >= width)
        return;
    /* A plain shift to the left drops only bits that would not fit. */
    struct addend source = last + 1 == turn ? addend_of(or_zero(word, 5), 1)
                                            : addend_narrow(or_zero(word, 5), last + 1, is_signed);
    if (last < turn)
        source = addend_times(source, UINT64_C(1) << (width - turn));
    else if (turn && is_signed)
        return;
    else
        out->shift = turn;
    computation_set(out, or_zero(word, 0), width, formula_of(source, 0));
}

/* madd and msub, and their forms that widen 32 bits. */
static void multiply_add(uint32_t word, struct computation *out)
{
    unsigned form = field(word, 21, 3);
    struct addend product = addend_product(
        addend_narrow(or_zero(word, 5), form ? 32 : 0, form == 1), or_zero(word, 16));
    if (form == 0 || form == 1 || form == 5)
        computation_set(out, or_zero(word, 0), width_of(word),
                        formula_sum(addend_of(or_zero(word, 10), 1),
                                    addend_times(product, field(word, 15, 1) ? UINT64_MAX : 1)));
}

static void load_store_register(uint32_t word, struct computation *out)
{
    bool is_vector = field(word, 26, 1), is_unusual = !field(word, 24, 1) && field(word, 21, 1);
    unsigned operation = field(word, 22, 2);
    unsigned order = is_vector && operation >= 2 ? 4 : field(word, 30, 2);
    out->size = 1u << order;
    if (is_unusual && field(word, 10, 2) != 2) /* an atomic operation */
        return;
    if (is_unusual) {
        out->addresses[0] = formula_sum(addend_of(field(word, 5, 5), 1),
                                        extended(word, field(word, 12, 1) * order));
        out->address_count = 1;
    }
    if (is_vector || !operation)
        return;
    computation_load(out, or_zero(word, 0), out->size, operation >= 2);
    out->bits = operation == 3 ? 32 : 0;
}

void aarch64_compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                     struct computation *out)
{
    (void)address;
    uint32_t word = bytes_load(bytes, 4, false);
    bool accesses = instruction->access != ACCESS_UNKNOWN;
    if (field(word, 23, 6) == 0x22)
        add_immediate(word, out);
    else if (field(word, 24, 5) == 0x0b)
        add_registers(word, out);
    else if (field(word, 23, 8) == 0x24)
        and_immediate(word, out);
    else if (field(word, 23, 7) == 0x26)
        move_bits(word, out);
    else if (field(word, 24, 7) == 0x1b)
        multiply_add(word, out);
    else if ((word & 0xffe0ffe0) == 0x2a0003e0) /* mov of 32 bits */
        computation_set(out, or_zero(word, 0), 32, formula_of(addend_of(or_zero(word, 16), 1), 0));
    else if ((word & ~31u) == 0xd53bd040) /* mrs from tpidr_el0 */
        computation_set(out, or_zero(word, 0), 0, formula_of(addend_of(SLOT_THREAD_POINTER, 1), 0));
    else if (accesses && (word & 0x3a000000) == 0x38000000)
        load_store_register(word, out);
    else if ((word & 0x3ffffc00) == 0x08dffc00) /* ldar */
        computation_load(out, or_zero(word, 0), 1u << field(word, 30, 2), false);
    else if (accesses && (word & 0xfe000000) == 0xac000000) /* a pair of whole vectors */
        out->size = 32;
}
