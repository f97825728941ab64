/* What Power instructions do to the registers, the stack and the flow of control. The opcodes are
 * those of the Power ISA 3.1, but bits are counted from the low end here. */
#include "backends/code/computation.h"
#include "backends/ppc64le/ppc64le.h"

#include <stdlib.h>

struct decoding {
    uint32_t word;
    int rt, ra, rb;
    int base; /* `ra` in an address, where r0 stands for zero */
    struct instruction *out;
};

/* `slot` is NO_SLOT for a register that is not followed. */
static void transfer(struct decoding *d, bool loads, int slot, unsigned size, struct sum at,
                     bool updates)
{
    instruction_access(d->out, loads ? ACCESS_READ : ACCESS_WRITE, at);
    instruction_add_step(d->out, loads ? STEP_LOAD : STEP_STORE, slot, size, at);
    if (updates)
        instruction_assign(d->out, d->ra, at);
}

/* lwz to stfdu, by their primary opcode. The indexed forms come in the same order. */
static void load_store(struct decoding *d, unsigned opcode, struct sum at)
{
    /* For each pair of opcodes, without and with update: the size, negative for a store. */
    static const int8_t SIZES[] = {4, 1, -4, -1, 2, 2, -2, 0, 4, 8, -4, -8};
    int size = SIZES[(opcode - 32) / 2];
    if (size)
        transfer(d, size > 0, opcode >= 48 ? FLOAT_SLOT(d->rt) : d->rt, abs(size), at, opcode & 1);
    else
        d->out->flow = FLOW_STOP; /* lmw and stmw, which little-endian code cannot use */
}

static void branch(struct decoding *d, bool conditional, struct sum target)
{
    bool links = field(d->word, 0, 1);
    instruction_branch(d->out,
                       links               ? FLOW_CALL
                       : target.base == LR ? FLOW_RETURN
                                           : FLOW_JUMP,
                       conditional, target);
}

static bool is_conditional(const struct decoding *d)
{
    return (d->rt & 0x14) != 0x14;
}

static void branch_direct(struct decoding *d, uint64_t address, unsigned width)
{
    int64_t offset = signed_field(d->word, 2, width) * 4;
    if (offset == 4 && field(d->word, 0, 2) == 1) /* it only reads the pc */
        instruction_clobber(d->out, LR);
    else
        branch(d, width == 14 && is_conditional(d),
               sum_constant((field(d->word, 1, 1) ? 0 : address) + offset));
}

static void trap(struct decoding *d)
{
    d->out->traps = true;
    d->out->flow = d->rt == 31 ? FLOW_STOP : FLOW_NEXT;
}

static void move_special(struct decoding *d, unsigned operation)
{
    enum {
        MFVSRD = 51,
        MFVSRWZ = 115,
        MTVSRD = 179,
        MTVSRWA = 211,
        MTVSRWZ = 243,
        MFVSRLD = 307,
        MFSPR = 339,
        MTVSRWS = 403,
        MTVSRDD = 435,
        MTSPR = 467
    };
    int special = d->rb ? NO_SLOT : d->ra == 8 ? LR : d->ra == 9 ? CTR : NO_SLOT;
    switch (operation) {
    case MTSPR:
        instruction_assign(d->out, special, sum_of(d->rt, 0));
        break;
    case MFVSRD:
    case MFVSRWZ:
    case MFVSRLD:
        instruction_clobber(d->out, d->ra);
        break;
    case MTVSRD:
    case MTVSRWA:
    case MTVSRWZ:
    case MTVSRWS:
    case MTVSRDD:
        instruction_clobber(d->out, field(d->word, 0, 1) ? NO_SLOT : FLOAT_SLOT(d->rt));
        break;
    default:
        if (operation == MFSPR && special != NO_SLOT)
            instruction_assign(d->out, d->rt, sum_of(special, 0));
        else
            instruction_clobber(d->out, d->rt);
    }
}

static void arithmetic(struct decoding *d, unsigned operation)
{
    enum { SUBF = 40, ADD = 266 };
    if (operation == ADD || operation == SUBF)
        instruction_assign(d->out, d->rt,
                           operation == ADD ? (struct sum){d->ra, d->rb, 1, 0}
                                            : (struct sum){d->rb, d->ra, -1, 0});
    else
        instruction_clobber(d->out, d->rt);
    d->out->adds_to_register = operation == ADD;
}

/* Loads and stores with a byte reversal or a reservation, among cache hints and barriers. */
static void special_access(struct decoding *d, unsigned operation, struct sum at)
{
    static const uint16_t LOADS[] = {20, 52, 84, 116, 276, 532, 534, 790};
    static const uint16_t STORES[] = {150, 182, 214, 660, 662, 694, 726, 918, 1014};
    for (size_t i = 0; i < COUNT_OF(LOADS); i++)
        if (operation == LOADS[i])
            transfer(d, true, d->rt, 1, at, false);
    for (size_t i = 0; i < COUNT_OF(STORES); i++)
        if (operation == STORES[i])
            transfer(d, false, NO_SLOT, 1, at, false);
}

/* Primary opcode 31. The low five bits of the extended opcode group its instructions by kind. */
static void extended(struct decoding *d)
{
    enum { OR = 444, COMPARES = 64 };
    unsigned operation = field(d->word, 1, 10), row = operation / 32;
    struct sum at = {d->base, d->rb, 1, 0};
    switch (operation % 32) {
    case 0: /* compares; setb and its kin */
        if (operation < COMPARES)
            instruction_compare(d->out, SP, d->ra, d->rb);
        else if (row == 4 || row >= 12)
            instruction_clobber(d->out, d->rt);
        break;
    case 4:
        trap(d);
        break;
    case 7:
    case 12:
    case 13: /* vector loads and stores */
        transfer(d, !(row & 4),
                 operation % 32 == 7 || field(d->word, 0, 1) ? NO_SLOT : FLOAT_SLOT(d->rt), 1, at,
                 false);
        d->out->has_operand = operation % 32 != 13; /* in some of which rb is a length */
        break;
    case 8 ... 11:
    case 15:
        arithmetic(d, operation);
        break;
    case 19:
        move_special(d, operation);
        break;
    case 20:
    case 22:
        special_access(d, operation, at);
        break;
    case 21: /* ldx, stdx and lwax */
        transfer(d, !(row & 4), d->rt, row < 8 ? 8 : 4, at, row & 1);
        break;
    case 23:
        if (row < 24)
            load_store(d, 32 + row, at);
        else /* lfiwax, stfiwx */
            transfer(d, !(row & 4), FLOAT_SLOT(d->rt), 4, at, false);
        break;
    case 24 ... 28: /* shifts and logic, which write ra */
        if (operation == OR && d->rt == d->rb)
            instruction_assign(d->out, d->ra, sum_of(d->rt, 0));
        else
            instruction_clobber(d->out, d->ra);
        break;
    default:
        break;
    }
}

static void floating_point(struct decoding *d, unsigned opcode)
{
    enum { MTFSF = 711 };
    unsigned operation = field(d->word, 1, 10);
    /* These write only a condition or the status register, and VSX may write a vector register. */
    bool writes = opcode == 60 ? !field(d->word, 0, 1) && (field(d->word, 2, 9) & ~0x31u) != 0x46
                               : opcode == 59 || (operation % 32 > 7 ||
                                                  (operation % 32 == 7 && operation != MTFSF));
    instruction_clobber(d->out, writes ? FLOAT_SLOT(d->rt) : NO_SLOT);
}

/* Opcodes 57 and 61: VSX loads and stores with a displacement. */
static void vector_access(struct decoding *d, unsigned opcode, int64_t offset)
{
    bool is_quad = opcode == 61 && field(d->word, 0, 2) == 1;
    bool loads = opcode == 57 || (is_quad && !field(d->word, 2, 1));
    int slot = is_quad && !field(d->word, 3, 1) ? FLOAT_SLOT(d->rt) : NO_SLOT;
    transfer(d, loads, slot, 1, sum_of(d->base, offset & (is_quad ? ~15 : ~3)), false);
}

/* Power10 puts the high bits of a displacement in a prefix, and may count it from the pc. */
static void prefixed(struct decoding *d, uint32_t prefix, uint64_t address)
{
    enum { EIGHT_BYTE = 0, MODIFIED = 2, PADDI = 14, PLWA = 41, PLD = 57, PSTD = 61 };
    unsigned type = field(prefix, 24, 2), opcode = field(d->word, 26, 6);
    int64_t offset = signed_field(prefix, 0, 18) * 65536 + field(d->word, 0, 16);
    struct sum at = field(prefix, 20, 1) ? sum_constant(address + offset) : sum_of(d->base, offset);
    d->out->length = 8;
    if (type == MODIFIED && opcode == PADDI)
        instruction_assign(d->out, d->rt, at);
    else if (type == MODIFIED && opcode - 32 < 24)
        load_store(d, opcode, at);
    else if (type == EIGHT_BYTE)
        transfer(d, !(opcode & 4),
                 opcode == PLD || opcode == PSTD || opcode == PLWA ? d->rt : NO_SLOT,
                 opcode == PLWA ? 4 : 8, at, false);
}

static void with_immediate(struct decoding *d, unsigned opcode, int64_t immediate)
{
    enum { ADDI = 14, ADDIS = 15, ORI = 24 };
    if (opcode == ADDI || opcode == ADDIS)
        instruction_assign(d->out, d->rt,
                           sum_of(d->base, opcode == ADDIS ? immediate * 65536 : immediate));
    else if (opcode == ORI && d->ra == d->rt && !immediate)
        d->out->padding = true;
    else if (opcode == ORI && d->ra == d->rt) /* after lis, to complete a constant */
        instruction_add_step(d->out, STEP_INSERT, d->ra, 0, sum_constant((uint16_t)immediate));
    else
        instruction_clobber(d->out, opcode < 16 ? d->rt : d->ra);
}

static struct decoding start(const uint8_t *bytes, struct instruction *out)
{
    uint32_t word = bytes_load(bytes, 4, false);
    int ra = (int)field(word, 16, 5);
    return (struct decoding){
        word, (int)field(word, 21, 5), ra, (int)field(word, 11, 5), ra ? ra : NO_SLOT, out};
}

static bool decode(const uint8_t *bytes, uint64_t address, struct instruction *out)
{
    enum { BCLR = 16, BCCTR = 528, ADDPCIS = 2 };
    struct decoding d = start(bytes, out);
    uint32_t word = d.word;
    unsigned opcode = field(word, 26, 6), operation = field(word, 1, 10);
    int64_t immediate = signed_field(word, 0, 16);
    out->length = 4;
    switch (opcode) {
    case 1:
        d = start(bytes + 4, out);
        prefixed(&d, word, address);
        break;
    case 2:
    case 3:
        trap(&d);
        break;
    case 4: /* vector arithmetic, of which vextu, vclzlsbb and maddld write a general register */
        if ((word & 0x63f) == 0x60d || (word & 0x1e07ff) == 0x602 || (word & 0x3c) == 0x30)
            instruction_clobber(out, d.rt);
        break;
    case 10:
    case 11: /* compares */
        break;
    case 7:
    case 8:
    case 12 ... 15:
    case 20 ... 30:
        with_immediate(&d, opcode, immediate);
        break;
    case 16:
    case 18:
        branch_direct(&d, address, opcode == 16 ? 14 : 24);
        break;
    case 17: /* sc, and scv, which also takes the link register */
        out->clobbered =
            SLOT_BIT(0) | SLOT_RANGE(R3, R12) | SLOT_BIT(CTR) | (word & 1 ? SLOT_BIT(LR) : 0);
        break;
    case 19:
        if (operation == BCLR || operation == BCCTR)
            branch(&d, is_conditional(&d), sum_of(operation == BCLR ? LR : CTR, 0));
        else if (operation % 32 == ADDPCIS)
            instruction_clobber(out, d.rt);
        break;
    case 31:
        extended(&d);
        break;
    case 32 ... 55:
        load_store(&d, opcode, sum_of(d.base, immediate));
        break;
    case 58:
    case 62: /* ld and std, with update in the low bit; lwa */
        transfer(&d, opcode == 58, d.rt, word & 2 ? 4 : 8, sum_of(d.base, immediate & ~3),
                 word & 1);
        break;
    case 57:
    case 61:
        vector_access(&d, opcode, immediate);
        break;
    case 59:
    case 60:
    case 63:
        floating_point(&d, opcode);
        break;
    default:
        out->flow = opcode ? FLOW_NEXT : FLOW_STOP;
    }
    return true;
}

const struct instruction_set ppc64le_instructions = {
    .decode = decode,
    .compute = ppc64le_compute,
    .result_slot = R3,
    .reserved = SLOT_BIT(TOC) | SLOT_BIT(R13),
    .holds_entry = SLOT_BIT(R12),
    .alignment = 4,
    .call_lengths = {4},
    .word_size = 8,
    .address_mask = UINT64_MAX,
    .slot_count = SLOT_COUNT,
    .first_float_slot = F14,
    .sp_slot = SP,
    .fp_slot = R31,
    .link_slot = LR,
    .saves_below_sp = RED_ZONE,
    .callee_saved = PPC64LE_SAVED,
    .stub_scratch = SLOT_BIT(R11) | SLOT_BIT(R12) | SLOT_BIT(CTR),
};
