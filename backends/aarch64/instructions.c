/* What A64 instructions do to the registers, the stack and the flow of control. The classes and
 * their fields are those of the Arm Architecture Reference Manual's encoding index. */
#include "backends/code/computation.h"

enum { X16 = 16, X17 = 17, FP = 29, LR = 30, SP = 31, D0 = 32 };

/* Register 31 is the stack pointer in some fields, and zero in those that this reads. */
static int register_or_zero(uint32_t word, unsigned low)
{
    unsigned number = field(word, low, 5);
    return number == 31 ? NO_SLOT : (int)number;
}

static int data_register(uint32_t word, unsigned low)
{
    return field(word, 26, 1) ? D0 + (int)field(word, low, 5) : register_or_zero(word, low);
}

static struct sum relative(uint64_t address, uint32_t word, unsigned low, unsigned width)
{
    return sum_constant(address + signed_field(word, low, width) * 4);
}

static void move_wide(uint32_t word, struct instruction *out)
{
    enum { MOVN, MOVK = 3 };
    int to = register_or_zero(word, 0);
    unsigned operation = field(word, 29, 2), shift = field(word, 21, 2) * 16;
    uint64_t bits = field(word, 5, 16), mask = field(word, 31, 1) ? UINT64_MAX : UINT32_MAX;
    if (operation == MOVK)
        instruction_add_step(out, STEP_INSERT, to, shift, sum_constant(bits));
    else
        instruction_assign(
            out, to, sum_constant((operation == MOVN ? ~(bits << shift) : bits << shift) & mask));
}

static void data_immediate(uint32_t word, uint64_t address, struct instruction *out)
{
    bool wide = field(word, 31, 1), sets_flags = field(word, 29, 1);
    int to = register_or_zero(word, 0), to_or_sp = field(word, 0, 5);
    switch (field(word, 23, 3)) {
    case 0:
    case 1: { /* adr, adrp */
        int64_t offset = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
        instruction_assign(
            out, to,
            sum_constant(wide ? (address & ~UINT64_C(4095)) + offset * 4096 : address + offset));
        break;
    }
    case 2: { /* add, sub */
        int64_t amount = field(word, 10, 12) << (field(word, 22, 1) * 12);
        if (wide)
            instruction_assign(out, sets_flags ? to : to_or_sp,
                               sum_of(field(word, 5, 5), field(word, 30, 1) ? -amount : amount));
        else
            instruction_clobber(out, sets_flags ? to : to_or_sp);
        break;
    }
    case 3: /* addg, subg */
        instruction_clobber(out, to_or_sp);
        break;
    case 4: /* and, orr, eor, ands */
        instruction_clobber(out, field(word, 29, 2) == 3 ? to : to_or_sp);
        break;
    case 5:
        move_wide(word, out);
        break;
    default:
        instruction_clobber(out, to);
    }
}

static void add_registers(uint32_t word, struct instruction *out)
{
    bool extended = field(word, 21, 1), subtracts = field(word, 30, 1);
    bool sets_flags = field(word, 29, 1);
    int to = extended && !sets_flags ? (int)field(word, 0, 5) : register_or_zero(word, 0);
    int left = extended ? (int)field(word, 5, 5) : register_or_zero(word, 5);
    int right = register_or_zero(word, 16);
    bool whole = extended ? field(word, 10, 5) == 3 << 3 : field(word, 10, 6) == 0;
    out->adds_to_register = !subtracts;
    if (to == NO_SLOT)
        instruction_compare(out, SP, left, right);
    else if (whole && field(word, 31, 1))
        instruction_assign(out, to, (struct sum){left, right, subtracts ? -1 : 1, 0});
    else
        instruction_clobber(out, to);
}

static void data_registers(uint32_t word, struct instruction *out)
{
    if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
        instruction_assign(out, register_or_zero(word, 0), sum_of(register_or_zero(word, 16), 0));
    } else if (field(word, 24, 5) == 0x0b) {
        add_registers(word, out);
    } else if ((word & 0xffff801f) == (0xdac10000 | LR)) {
        /* Signing leaves it the return address, which the unwinder strips in any case. */
    } else if (field(word, 21, 8) != 0xd2) { /* not ccmp or ccmn */
        instruction_clobber(out, register_or_zero(word, 0));
        out->divides = (word & 0x7fe0f800) == 0x1ac00800;
    }
}

static void floating_and_simd(uint32_t word, struct instruction *out)
{
    bool converts = (word & 0x5f20fc00) == 0x1e200000 || (word & 0x5f200000) == 0x1e000000;
    unsigned operation = field(word, 16, 3);
    int to = field(word, 0, 5), from = field(word, 5, 5);
    if ((word & 0xfffffc00) == 0x9e660000) /* fmov x, d */
        instruction_assign(out, register_or_zero(word, 0), sum_of(D0 + from, 0));
    else if ((word & 0xfffffc00) == 0x9e670000) /* fmov d, x */
        instruction_assign(out, D0 + to, sum_of(register_or_zero(word, 5), 0));
    else if ((converts && operation != 2 && operation != 3 && operation != 7) ||
             (word & 0xbfe0ec00) == 0x0e002c00) /* to an integer; smov, umov */
        instruction_clobber(out, register_or_zero(word, 0));
    else if ((word & 0x5f203c00) != 0x1e202000 && (word & 0x5f200c00) != 0x1e200400)
        instruction_clobber(out, D0 + to); /* unless fcmp or fccmp */
}

static void scalable_vector(uint32_t word, struct instruction *out)
{
    unsigned to = field(word, 0, 5);
    if (field(word, 31, 1)) {
        out->access = field(word, 29, 2) == 3 ? ACCESS_WRITE : ACCESS_READ;
        if (out->access == ACCESS_READ)
            instruction_clobber(out, D0 + to);
        /* ld1 and st1 with no offset, which would count in vectors of unknown length. */
        if ((word & 0xbe1fa000) == 0xa400a000 && field(word, 14, 1) == field(word, 30, 1))
            instruction_access(out, out->access, sum_of(field(word, 5, 5), 0));
    } else if ((word & 0xffa0f000) == 0x04205000) { /* addvl, addpl */
        instruction_clobber(out, to);
    } else if ((word & 0xffa0f000) == 0x04a05000 || (word & 0xff20e000) == 0x0420e000 ||
               (word & 0xff30c000) == 0x25208000 || (word & 0xff2ee000) == 0x0520a000) {
        instruction_clobber(out, register_or_zero(word, 0)); /* rdvl, counts, lasta */
    } else {
        instruction_clobber(out, D0 + to);
    }
}

static void branch_to_register(uint32_t word, struct instruction *out)
{
    enum { BR, BLR, RET };
    unsigned operation = field(word, 21, 3);
    int through = field(word, 5, 5);
    if (operation == RET && through == 31) /* retaa, retab */
        through = LR;
    if (operation > RET || through == 31)
        out->flow = FLOW_STOP;
    else
        instruction_branch(out,
                           operation == BR    ? FLOW_JUMP
                           : operation == BLR ? FLOW_CALL
                                              : FLOW_RETURN,
                           false, sum_of(through, 0));
}

static void branch_or_system(uint32_t word, uint64_t address, struct instruction *out)
{
    if (field(word, 26, 5) == 0x05) { /* b, bl */
        instruction_branch(out, field(word, 31, 1) ? FLOW_CALL : FLOW_JUMP, false,
                           relative(address, word, 0, 26));
    } else if (field(word, 25, 6) == 0x1a) { /* cbz */
        instruction_branch(out, FLOW_JUMP, true, relative(address, word, 5, 19));
    } else if (field(word, 25, 6) == 0x1b) { /* tbz */
        instruction_branch(out, FLOW_JUMP, true, relative(address, word, 5, 14));
    } else if (field(word, 24, 8) == 0x54) { /* b.cond */
        instruction_branch(out, FLOW_JUMP, field(word, 0, 4) < 14, relative(address, word, 5, 19));
    } else if (field(word, 25, 7) == 0x6b) {
        branch_to_register(word, out);
    } else if (field(word, 21, 11) == 0x6a0) { /* svc */
        instruction_clobber(out, 0);
    } else if (field(word, 22, 10) != 0x354) { /* brk, hlt, or unallocated */
        out->flow = FLOW_STOP;
        out->traps = field(word, 21, 11) == 0x6a1;
    } else if (field(word, 21, 1)) { /* mrs */
        instruction_clobber(out, register_or_zero(word, 0));
    } else if ((word & ~31u) == 0xd50b7420) { /* dc zva */
        instruction_access(out, ACCESS_WRITE, sum_of(register_or_zero(word, 0), 0));
    } else {
        out->padding = word == 0xd503201f;
    }
}

/* Of a q register, the half that calls preserve comes first in memory. */
static void transfer(struct instruction *out, bool loads, int slot, unsigned size, struct sum at)
{
    instruction_add_step(out, loads ? STEP_LOAD : STEP_STORE, slot, size > 8 ? 8 : size, at);
}

static void load_store_pair(uint32_t word, struct instruction *out)
{
    enum { POST_INDEX = 1, PRE_INDEX = 3 };
    bool loads = field(word, 22, 1), vector = field(word, 26, 1);
    unsigned kind = field(word, 30, 2), mode = field(word, 23, 2);
    unsigned size = vector ? 4u << kind : kind == 2 ? 8 : 4;
    bool tags = !vector && kind == 1 && !loads; /* stgp */
    int64_t offset = signed_field(word, 15, 7) * (tags ? 16 : size);
    int base = field(word, 5, 5), first = data_register(word, 0), second = data_register(word, 10);
    struct sum at = sum_of(base, mode == POST_INDEX ? 0 : offset);
    instruction_access(out, loads ? ACCESS_READ : ACCESS_WRITE, at);
    if (first != base)
        transfer(out, loads, first, size, at);
    transfer(out, loads, second, size, sum_of(base, at.offset + size));
    if (first == base)
        transfer(out, loads, first, size, at);
    if (mode == POST_INDEX || mode == PRE_INDEX)
        instruction_assign(out, base, sum_of(base, offset));
}

static void load_store_register(uint32_t word, struct instruction *out)
{
    enum { POST_INDEX = 1, REGISTER_OFFSET = 2, PRE_INDEX = 3 };
    bool vector = field(word, 26, 1);
    unsigned operation = field(word, 22, 2), mode = field(word, 10, 2);
    unsigned size = vector && operation >= 2 ? 16 : 1u << field(word, 30, 2);
    bool loads = vector ? operation & 1 : operation != 0;
    int base = field(word, 5, 5), data = data_register(word, 0);
    int64_t offset = signed_field(word, 12, 9);
    struct sum at = sum_of(base, mode == POST_INDEX ? 0 : offset);
    bool exact = true, writes_back = mode & 1;
    if (field(word, 24, 1)) {
        at.offset = field(word, 10, 12) * size;
        writes_back = false;
    } else if (field(word, 21, 1) && mode == REGISTER_OFFSET) {
        at = (struct sum){base, register_or_zero(word, 16), field(word, 12, 1) ? size : 1, 0};
        exact = field(word, 13, 1);  /* not a 32-bit index */
    } else if (field(word, 21, 1)) { /* atomics, ldapr; ldraa */
        bool atomic = mode == 0;
        instruction_access(out, atomic && field(word, 12, 4) != 12 ? ACCESS_WRITE : ACCESS_READ,
                           sum_of(base, 0));
        out->has_operand = atomic;
        instruction_clobber(out, data);
        instruction_clobber(out, mode == PRE_INDEX ? base : NO_SLOT);
        return;
    }
    if (!vector && size == 8 && operation == 2) /* prfm */
        return;
    instruction_access(out, loads ? ACCESS_READ : ACCESS_WRITE, at);
    out->has_operand = exact;
    if (exact)
        transfer(out, loads, data, size, at);
    else if (loads)
        instruction_clobber(out, data);
    if (writes_back)
        instruction_assign(out, base, sum_of(base, offset));
}

static void load_store_exclusive(uint32_t word, struct instruction *out)
{
    bool ordered = field(word, 23, 1), pair = field(word, 21, 1);
    bool swaps = pair && (ordered || !field(word, 31, 1)); /* cas, casp */
    bool loads = field(word, 22, 1) && !swaps;
    instruction_access(out, loads ? ACCESS_READ : ACCESS_WRITE, sum_of(field(word, 5, 5), 0));
    if (loads) {
        instruction_clobber(out, register_or_zero(word, 0));
        instruction_clobber(out, pair ? register_or_zero(word, 10) : NO_SLOT);
    } else if (swaps || !ordered) {
        instruction_clobber(out, register_or_zero(word, 16));
        instruction_clobber(out,
                            swaps && !ordered ? register_or_zero(word | 1 << 16, 16) : NO_SLOT);
    }
}

/* ld1 to ld4, st1 to st4. */
static void load_store_structures(uint32_t word, struct instruction *out)
{
    static const uint8_t REGISTER_COUNTS[16] = {4, 4, 4, 4, 3, 3, 3, 1, 2, 2, 2};
    bool loads = field(word, 22, 1);
    unsigned count = field(word, 24, 1) ? field(word, 13, 1) * 2 + field(word, 21, 1) + 1
                                        : REGISTER_COUNTS[field(word, 12, 4)];
    instruction_access(out, loads ? ACCESS_READ : ACCESS_WRITE, sum_of(field(word, 5, 5), 0));
    for (unsigned i = 0; loads && i < count; i++)
        instruction_clobber(out, D0 + (field(word, 0, 5) + i) % 32);
    if (field(word, 23, 1))
        instruction_clobber(out, field(word, 5, 5));
}

/* ldapur and stlur; memory tags; memory copy and set. */
static void load_store_extension(uint32_t word, struct instruction *out)
{
    bool tags = field(word, 21, 1), indexed = field(word, 10, 2);
    bool loads = !indexed && field(word, 22, 2);
    int base = field(word, 5, 5);
    if (!tags && !indexed)
        instruction_access(out, loads ? ACCESS_READ : ACCESS_WRITE,
                           sum_of(base, signed_field(word, 12, 9)));
    else if (tags && indexed)
        instruction_access(
            out, ACCESS_WRITE,
            sum_of(base, field(word, 10, 2) == 1 ? 0 : signed_field(word, 12, 9) * 16));
    if (loads || (!tags && indexed))
        instruction_clobber(out, data_register(word, 0));
    if (field(word, 10, 1))
        instruction_clobber(out, base);
    if (!tags && field(word, 10, 2) == 1)
        instruction_clobber(out, register_or_zero(word, 16));
}

static void load_store(uint32_t word, uint64_t address, struct instruction *out)
{
    unsigned kind = field(word, 28, 2), size_code = field(word, 30, 2);
    if (kind == 3) {
        load_store_register(word, out);
    } else if (kind == 2) {
        load_store_pair(word, out);
    } else if (kind == 0 && field(word, 26, 1)) {
        load_store_structures(word, out);
    } else if (kind == 0) {
        load_store_exclusive(word, out);
    } else if (field(word, 24, 1)) {
        load_store_extension(word, out);
    } else if (size_code != 3) { /* a literal, unless prfm */
        instruction_access(out, ACCESS_READ, relative(address, word, 5, 19));
        transfer(out, true, data_register(word, 0), size_code == 1 ? 8 : 4, out->operand);
    }
}

static bool decode(const uint8_t *bytes, uint64_t address, struct instruction *out)
{
    enum { UNALLOCATED_SIMD_GROUPS = 1 << 8 | 1 << 10 | 1 << 13 | 1 << 14 | 1 << 15 };
    uint32_t word = bytes_load(bytes, 4, false);
    unsigned class = field(word, 25, 4);
    out->length = 4;
    if ((class & 14) == 8)
        data_immediate(word, address, out);
    else if ((class & 14) == 10)
        branch_or_system(word, address, out);
    else if ((class & 5) == 4)
        load_store(word, address, out);
    else if ((class & 7) == 5)
        data_registers(word, out);
    else if ((class & 7) == 7 && !(UNALLOCATED_SIMD_GROUPS >> field(word, 28, 4) & 1))
        floating_and_simd(word, out);
    else if (class == 2)
        scalable_vector(word, out);
    else if (class == 0 && field(word, 31, 1)) /* SME */
        out->clobbered = ~(SLOT_BIT(D0) - 1);
    else /* udf, or unallocated */
        out->undefined = true;
    if (out->undefined)
        out->flow = FLOW_STOP;
    return true;
}

const struct instruction_set aarch64_instructions = {
    .decode = decode,
    .compute = aarch64_compute,
    .alignment = 4,
    .call_lengths = {4},
    .word_size = 8,
    .address_mask = UINT64_MAX,
    .slot_count = D0 + 16,
    .first_float_slot = D0,
    .sp_slot = SP,
    .fp_slot = FP,
    .link_slot = LR,
    .callee_saved = (SLOT_BIT(LR) - SLOT_BIT(19)) | (SLOT_BIT(D0 + 16) - SLOT_BIT(D0 + 8)),
    .stub_scratch = SLOT_BIT(X16) | SLOT_BIT(X17),
};
