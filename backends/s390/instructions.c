/* What s390 instructions do to the registers, the stack and the flow of control, in the 64-bit and
 * the 31-bit addressing mode. */
#include "backends/code/computation.h"
#include "backends/s390/opcodes.h"
#include "base/cursor.h"

enum { FP = 11, POOL_BASE = 13, LINK = 14, SP = 15, F0 = 16, ALWAYS = 15 };

struct decoding {
    const uint8_t *bytes;
    uint64_t address;
    unsigned word_size, opcode;
    int r1, r2; /* the two register fields; `r2` is X2 or R3 in some formats */
    struct instruction *out;
};

/* DWARF numbers them f0 f2 f4 f6 f1 f3 f5 f7, and the upper eight likewise. */
static int float_slot(unsigned number)
{
    return F0 + (number & 8) + (number & 1) * 4 + (number >> 1 & 3);
}

/* In an address, register 0 stands for none. */
static int address_register(unsigned number)
{
    return number ? (int)number : NO_SLOT;
}

static int64_t immediate(const struct decoding *d, unsigned size)
{
    return sign_extend(bytes_load(d->bytes + 2, size, true), size * 8);
}

static struct sum relative(const struct decoding *d, unsigned size)
{
    return sum_constant(d->address + immediate(d, size) * 2);
}

static struct sum storage_operand(const struct decoding *d)
{
    unsigned page = d->bytes[0], op = d->opcode & 0xff;
    if (page == 0xc4 || page == 0xc6)
        return relative(d, 4);
    struct sum sum = sum_of(address_register(d->bytes[2] >> 4), immediate(d, 2) & 0xfff);
    if (page == 0xe3 || page == 0xeb || (page == 0xed && op >= 0x64 && op <= 0x67))
        sum.offset += (int8_t)d->bytes[4] * 4096;
    if ((page >= 0x40 && page <= 0x7f) || page == 0xe3 || page == 0xed ||
        ((page == 0xe6 || page == 0xe7) && op < 0x10)) {
        sum.index = address_register(d->bytes[1] & 15);
        sum.scale = 1;
    }
    return sum;
}

/* The register that a floating-point or vector result goes to; 16 and up overlay nothing. */
static unsigned float_result(const struct decoding *d)
{
    unsigned page = d->bytes[0];
    bool multiply_and_add = (d->opcode & 0xce) == 0x0e;
    if (page == 0xe6 || page == 0xe7)
        return d->r1 | (d->bytes[4] & 8) << 1;
    if (multiply_and_add && (page == 0xb3 || page == 0xed))
        return d->bytes[page == 0xb3 ? 2 : 4] >> 4;
    return d->r1;
}

static void apply_effects(struct decoding *d, unsigned effects)
{
    struct instruction *out = d->out;
    unsigned partner = effects & WRITES_PAIRS ? 1 : 0;
    if (effects & WRITES_R1)
        out->clobbered |= SLOT_BIT(d->r1) | SLOT_BIT(d->r1 | partner);
    if (effects & WRITES_R2)
        out->clobbered |= SLOT_BIT(d->r2) | SLOT_BIT(d->r2 | partner);
    if (effects & WRITES_LOW)
        out->clobbered |= SLOT_BIT(3) - 1;
    unsigned number = effects & WRITES_F1 ? float_result(d) : 16;
    if (number < 16)
        out->clobbered |= SLOT_BIT(float_slot(number)) | SLOT_BIT(float_slot(number | partner * 2));
}

static void describe_access(struct decoding *d, unsigned effects)
{
    unsigned page = d->bytes[0];
    bool two_operands = (page >= 0xd0 && page <= 0xe2) || page >= 0xf0 || page == 0xe8;
    if (effects & (READS | STORES))
        instruction_access(d->out, effects & STORES ? ACCESS_WRITE : ACCESS_READ,
                           storage_operand(d));
    /* Either operand may be the one at fault, unless they share their base, as in clearing. */
    if (two_operands && d->bytes[2] >> 4 != d->bytes[4] >> 4) {
        d->out->has_operand = false;
        d->out->access = effects & STORES ? ACCESS_UNKNOWN : d->out->access;
    }
    d->out->divides = effects & DIVIDES;
    d->out->traps = effects & TRAPS;
}

static void jump_if(struct decoding *d, unsigned mask, struct sum target)
{
    struct instruction *out = d->out;
    if (mask == 0) {
        out->padding = true;
    } else if (sum_is_constant(target) && (uint64_t)target.offset == d->address + 2) {
        /* __builtin_trap jumps into its own offset, which is no instruction. */
        out->flow = mask == ALWAYS ? FLOW_PAUSE : FLOW_NEXT;
        out->traps = true;
    } else {
        instruction_branch(out, FLOW_JUMP, mask != ALWAYS, target);
    }
}

/* With a register other than r14 this is no call, but a way to the address of a literal pool. */
static void branch_and_save(struct decoding *d, struct sum target)
{
    bool calls = d->r1 == LINK || d->opcode == 0xc005;
    instruction_branch(d->out, calls ? FLOW_CALL : FLOW_JUMP, false, target);
    instruction_clobber(d->out, d->r1);
}

static bool branch_by_register(struct decoding *d)
{
    switch (d->opcode) {
    case 0x0700: /* bcr */
        if (d->r2 == 0)
            d->out->padding = d->r1 == 0;
        else
            jump_if(d, d->r1, sum_of(d->r2, 0));
        return true;
    case 0x0500:
    case 0x0d00: /* balr, basr */
        if (d->r2 == 0)
            instruction_assign(d->out, d->r1, sum_constant(d->address + 2));
        else
            branch_and_save(d, sum_of(d->r2, 0));
        return true;
    case 0x4700: /* bc */
        jump_if(d, d->r1, storage_operand(d));
        return true;
    case 0x4500:
    case 0x4d00: /* bal, bas */
        branch_and_save(d, storage_operand(d));
        return true;
    case 0xe347: /* bic */
        jump_if(d, d->r1, storage_operand(d));
        d->out->target_in_memory = true;
        return true;
    case 0xece4:
    case 0xece5:
    case 0xecf6:
    case 0xecf7:
    case 0xecfc ... 0xecff: /* compare and branch */
        instruction_branch(d->out, FLOW_JUMP, true, storage_operand(d));
        return true;
    default:
        return false;
    }
}

/* These return false to leave the registers that change to the table of effects. */
static bool branch(struct decoding *d)
{
    switch (d->opcode) {
    case 0xa704:
    case 0xc004: /* brc, brcl */
        jump_if(d, d->r1, relative(d, d->out->length - 2));
        return true;
    case 0xa705:
    case 0xc005: /* bras, brasl */
        branch_and_save(d, relative(d, d->out->length - 2));
        return true;
    case 0xec64:
    case 0xec65:
    case 0xec76:
    case 0xec77: /* compare registers and jump */
        instruction_compare(d->out, SP, d->r1, d->r2);
        /* fall through */
    case 0x8400:
    case 0x8500:
    case 0xa706:
    case 0xa707:
    case 0xec44:
    case 0xec45:
    case 0xec7c ... 0xec7f:
        instruction_branch(d->out, FLOW_JUMP, true, relative(d, 2));
        return false;
    case 0xcc06: /* brcth */
        instruction_branch(d->out, FLOW_JUMP, true, relative(d, 4));
        return false;
    case 0x0000: /* what a trap jumps to, if its second byte is 1 */
        d->out->flow = FLOW_PAUSE;
        d->out->traps = d->bytes[1] == 1;
        d->out->undefined = true;
        return true;
    default:
        return branch_by_register(d);
    }
}

static bool transfer(struct decoding *d, enum step_kind kind, int slot, unsigned size)
{
    instruction_add_step(d->out, kind, slot, size, storage_operand(d));
    return true;
}

static bool transfer_multiple(struct decoding *d, enum step_kind kind, unsigned size)
{
    transfer(d, kind, d->r1, size);
    for (int slot = d->r1; slot != d->r2; slot = (slot + 1) % 16)
        d->out->steps[0].later_slots |= SLOT_BIT((slot + 1) % 16);
    return true;
}

static bool load_or_store(struct decoding *d)
{
    switch (d->opcode) {
    case 0x5000:
    case 0xe350:
        return transfer(d, STEP_STORE, d->r1, 4);
    case 0x5800:
    case 0xe358:
    case 0xc40d:
        return transfer(d, STEP_LOAD, d->r1, 4);
    case 0xe324:
        return transfer(d, STEP_STORE, d->r1, 8);
    case 0xe304:
    case 0xc408:
        return transfer(d, STEP_LOAD, d->r1, 8);
    case 0x6000:
    case 0xed67:
        return transfer(d, STEP_STORE, float_slot(d->r1), 8);
    case 0x6800:
    case 0xed65:
        return transfer(d, STEP_LOAD, float_slot(d->r1), 8);
    case 0x9000:
    case 0xeb90:
        return transfer_multiple(d, STEP_STORE, 4);
    case 0x9800:
    case 0xeb98:
        return transfer_multiple(d, STEP_LOAD, 4);
    case 0xeb24:
        return transfer_multiple(d, STEP_STORE, 8);
    case 0xeb04:
        return transfer_multiple(d, STEP_LOAD, 8);
    case 0xeb96: /* lmh changes only the upper halves */
        return d->word_size == 4 || transfer_multiple(d, STEP_LOAD, 4);
    case 0xe736: /* vlm */
        d->out->clobbered = d->bytes[4] & 8 ? 0 : SLOT_BIT(F0 + 16) - SLOT_BIT(F0);
        return true;
    default:
        return false;
    }
}

/* An operation on `size` bytes of R1 is followed only if that covers an address. */
static bool assign(struct decoding *d, unsigned size, struct sum sum)
{
    if (size >= d->word_size)
        instruction_assign(d->out, d->r1, sum);
    return size >= d->word_size;
}

static bool arithmetic(struct decoding *d)
{
    unsigned op = d->opcode;
    switch (op) {
    case 0x1800:
    case 0x1200:
    case 0xb904:
    case 0xb902: /* lr, ltr, lgr, ltgr */
        return assign(d, op > 0xb900 ? 8 : 4, sum_of(d->r2, 0));
    case 0x4100:
    case 0xe371: /* la, lay */
        d->out->adds_to_register = storage_operand(d).index != NO_SLOT;
        return assign(d, 8, storage_operand(d));
    case 0xc000: /* larl */
        return assign(d, 8, relative(d, 4));
    case 0xa708:
    case 0xa709: /* lhi, lghi */
        return assign(d, op & 1 ? 8 : 4, sum_of(NO_SLOT, immediate(d, 2)));
    case 0xc001: /* lgfi */
        return assign(d, 8, sum_of(NO_SLOT, immediate(d, 4)));
    case 0xa70a:
    case 0xa70b: /* ahi, aghi */
        return assign(d, op & 1 ? 8 : 4, sum_of(d->r1, immediate(d, 2)));
    case 0xecd8:
    case 0xecd9: /* ahik, aghik */
        return assign(d, op & 1 ? 8 : 4, sum_of(d->r2, immediate(d, 2)));
    case 0xc208:
    case 0xc209: /* agfi, afi */
        return assign(d, op & 1 ? 4 : 8, sum_of(d->r1, immediate(d, 4)));
    case 0xc204:
    case 0xc205: /* slgfi, slfi */
        return assign(d, op & 1 ? 4 : 8, sum_of(d->r1, -(immediate(d, 4) & UINT32_MAX)));
    case 0xc20a:
    case 0xc20b: /* algfi, alfi */
        return assign(d, op & 1 ? 4 : 8, sum_of(d->r1, immediate(d, 4) & UINT32_MAX));
    case 0x1a00:
    case 0xb908: /* ar, agr */
        d->out->adds_to_register = true;
        return assign(d, op > 0xb900 ? 8 : 4, (struct sum){d->r1, d->r2, 1, 0});
    case 0x1b00:
    case 0xb909: /* sr, sgr */
        return assign(d, op > 0xb900 ? 8 : 4, (struct sum){d->r1, d->r2, -1, 0});
    case 0x5a00:
    case 0xe308:
    case 0xe318: /* a, ag, agf */
        d->out->adds_to_register = true;
        if (d->out->operand.base == POOL_BASE && (op != 0x5a00 || d->word_size == 4))
            d->out->added_literal = op == 0xe308 ? 8 : 4;
        return false;
    case 0x1500:
    case 0x1900:
    case 0xb920:
    case 0xb921: /* clr, cr, cgr, clgr */
        instruction_compare(d->out, SP, d->r1, d->r2);
        return true;
    case 0xb3c1: /* ldgr */
        instruction_assign(d->out, float_slot(d->r1), sum_of(d->r2, 0));
        return true;
    case 0xb3cd: /* lgdr */
        return assign(d, 8, sum_of(float_slot(d->r2), 0));
    case 0x2800: /* ldr */
        instruction_assign(d->out, float_slot(d->r1), sum_of(float_slot(d->r2), 0));
        return true;
    default:
        return false;
    }
}

static bool decode(const uint8_t *bytes, uint64_t address, unsigned word_size,
                   struct instruction *out)
{
    unsigned page = bytes[0];
    unsigned fields = bytes[page == 0xb2 || page == 0xb3 || page == 0xb9 ? 3 : 1];
    struct decoding d = {bytes,       address,     word_size, s390_opcode(bytes),
                         fields >> 4, fields & 15, out};
    out->length = page < 0x40 ? 2 : page < 0xc0 ? 4 : 6;
    out->undefined = page == 0x01 && bytes[1] > 0x0e && bytes[1] != 0xff;
    unsigned effects = s390_effects(d.opcode);
    describe_access(&d, effects);
    if (!load_or_store(&d) && !arithmetic(&d) && !branch(&d))
        apply_effects(&d, effects);
    /* Compilers also use r14 as scratch, but jump through it only to return. */
    if (out->flow == FLOW_JUMP && !out->target_in_memory && out->target.base == LINK &&
        out->target.index == NO_SLOT)
        out->flow = FLOW_RETURN;
    return true;
}

static bool decode_64(const uint8_t *bytes, uint64_t address, struct instruction *out)
{
    return decode(bytes, address, 8, out);
}

static bool decode_31(const uint8_t *bytes, uint64_t address, struct instruction *out)
{
    return decode(bytes, address, 4, out);
}

#define R6_TO_R13 (SLOT_BIT(LINK) - SLOT_BIT(6))

const struct instruction_set s390x_instructions = {
    .decode = decode_64,
    .compute = s390x_compute,
    .result_slot = 2,
    .alignment = 2,
    .call_lengths = {6, 2, 4},
    .word_size = 8,
    .address_mask = UINT64_MAX,
    .slot_count = F0 + 16,
    .first_float_slot = F0,
    .sp_slot = SP,
    .fp_slot = FP,
    .link_slot = LINK,
    .cfa_above_entry_sp = 160,
    .callee_area = 160,
    .callee_saved = R6_TO_R13 | (SLOT_BIT(F0 + 16) - SLOT_BIT(F0 + 8)), /* f8 to f15 */
    .stub_scratch = SLOT_BIT(0) | SLOT_BIT(1),
};

const struct instruction_set s390_instructions = {
    .decode = decode_31,
    .compute = s390_compute,
    .result_slot = 2,
    .alignment = 2,
    .call_lengths = {6, 2, 4},
    .word_size = 4,
    .address_mask = INT32_MAX,
    .slot_count = F0 + 16,
    .first_float_slot = F0,
    .sp_slot = SP,
    .fp_slot = FP,
    .link_slot = LINK,
    .cfa_above_entry_sp = 96,
    .callee_area = 96,
    .callee_saved = R6_TO_R13 | SLOT_BIT(F0 + 2) | SLOT_BIT(F0 + 3), /* f4 and f6 */
    .stub_scratch = SLOT_BIT(0) | SLOT_BIT(1),
};
