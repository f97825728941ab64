/* The integer arithmetic of x86_64 and i386 that addresses are made with. */
#include "backends/code/computation.h"
#include "backends/x86_64/encoding.h"
#include "backends/x86_64/x86.h"

enum { ADD, OR, AND = 4, SUB, XOR };

struct decoding {
    struct x86_encoding e;
    unsigned bits; /* of its operands */
    int reg, rm;   /* `rm` is SLOT_MEMORY for an operand in memory */
    struct formula address;
    struct computation *out;
};

/* A write to 8 or 16 bits of a register leaves the rest of it as it was, which is not followed. */
static void assign(struct decoding *d, int target, struct formula value)
{
    if (d->bits >= 32 || target == SLOT_MEMORY)
        computation_set(d->out, target, d->bits, value);
}

/* Without REX, byte registers 4 to 7 are the second bytes of others. */
static bool is_high_byte(const struct x86_encoding *e)
{
    return !e->in_memory && !e->has_rex && e->rm >= 4;
}

static void combine(struct decoding *d, unsigned operation, int target, int source)
{
    if (operation == ADD || operation == SUB)
        assign(d, target,
               formula_sum(addend_of(target, 1), addend_of(source, operation == ADD ? 1 : -1)));
    else if (operation == XOR && target == source)
        assign(d, target, formula_constant(0));
}

static void combine_immediate(struct decoding *d, unsigned operation, int target)
{
    int64_t immediate = d->e.immediate;
    if (operation == ADD || operation == SUB)
        assign(d, target,
               formula_of(addend_of(target, 1), operation == ADD ? immediate : -immediate));
    if (operation != AND && operation != OR)
        return;
    assign(d, target, formula_of(addend_of(target, 1), 0));
    d->out->mask = operation == AND ? immediate : ~immediate;
    d->out->set_bits = operation == OR ? immediate : 0;
}

static void shift(struct decoding *d, unsigned count)
{
    enum { SHL = 4, SHR };
    count &= d->bits == 64 ? 63 : 31;
    if (d->e.group == SHL) {
        assign(d, d->rm, formula_of(addend_times(addend_of(d->rm, 1), UINT64_C(1) << count), 0));
    } else if (d->e.group == SHR) {
        assign(d, d->rm, formula_of(addend_narrow(d->rm, d->bits, false), 0));
        d->out->shift = count;
    }
}

static void unary(struct decoding *d)
{
    enum { NEG = 3, DIV = 6, IDIV };
    if (d->e.group == NEG)
        assign(d, d->rm, formula_of(addend_of(d->rm, -1), 0));
    else if (d->e.group >= DIV && !(d->bits == 8 && is_high_byte(&d->e)))
        d->out->divisor = addend_narrow(d->rm, d->bits, d->e.group == IDIV);
}

static void move(struct decoding *d)
{
    const struct x86_encoding *e = &d->e;
    switch (e->opcode) {
    case 0x63: /* movslq */
        d->out->size = 4;
        if (!e->is_32_bit)
            assign(d, d->reg, formula_of(addend_narrow(d->rm, 32, true), 0));
        break;
    case 0x89:
        assign(d, d->rm, formula_of(addend_of(d->reg, 1), 0));
        break;
    case 0x8b:
        assign(d, d->reg, formula_of(addend_of(d->rm, 1), 0));
        break;
    case 0x8d: /* lea */
        if (e->in_memory && !e->address_32 && !e->segment_based)
            assign(d, d->reg, d->address);
        break;
    case 0x98: /* cltq */
        assign(d, RAX, formula_of(addend_narrow(RAX, d->bits / 2, true), 0));
        break;
    case 0xa1:
        assign(d, RAX, formula_of(addend_of(SLOT_MEMORY, 1), 0));
        break;
    case 0xc6:
    case 0xc7:
        if (e->in_memory && !e->group)
            assign(d, SLOT_MEMORY, formula_constant(e->immediate));
        break;
    default:
        break;
    }
}

static void one_byte(struct decoding *d)
{
    const struct x86_encoding *e = &d->e;
    unsigned op = e->opcode;
    if (op < 0x40 && (op & 5) == 1)
        combine(d, op >> 3, op & 2 ? d->reg : d->rm, op & 2 ? d->rm : d->reg);
    else if (op < 0x40 && (op & 7) == 5)
        combine_immediate(d, op >> 3, RAX);
    else if (op == 0x81 || op == 0x83)
        combine_immediate(d, e->group, d->rm);
    else if (op >= 0x40 && op <= 0x4f) /* inc, dec */
        assign(d, d->rm, formula_of(addend_of(d->rm, 1), op & 8 ? -1 : 1));
    else if (op == 0xff && e->group < 2)
        assign(d, d->rm, formula_of(addend_of(d->rm, 1), e->group ? -1 : 1));
    else if (op == 0xff && e->group == 6 && e->in_memory) /* push */
        computation_set(d->out, SLOT_PUSHED, 0, formula_of(addend_of(SLOT_MEMORY, 1), 0));
    else if (op == 0x68 || op == 0x6a)
        computation_set(d->out, SLOT_PUSHED, 0, formula_constant(e->immediate));
    else if (op == 0x69 || op == 0x6b) /* imul */
        assign(d, d->reg, formula_of(addend_of(d->rm, e->immediate), 0));
    else if (op == 0xc1 || op == 0xd1)
        shift(d, op == 0xc1 ? (unsigned)e->immediate : 1);
    else if (op == 0xf6 || op == 0xf7)
        unary(d);
    else
        move(d);
}

/* The size of an SSE or AVX move; 0 for any other instruction. */
static unsigned vector_move_size(const struct x86_encoding *e)
{
    unsigned whole = e->scheme == ENCODING_LEGACY ? 16 : e->vector_size;
    switch (e->opcode) {
    case 0x10:
    case 0x11:
        return e->simd_prefix == 0xf3 ? 4 : e->simd_prefix == 0xf2 ? 8 : whole;
    case 0x28:
    case 0x29:
    case 0x6f:
    case 0x7f:
        return whole;
    case 0x12:
    case 0x13:
    case 0x16:
    case 0x17:
    case 0xd6:
        return 8;
    case 0x6e:
    case 0x7e:
        return (e->wide && !e->is_32_bit) || e->simd_prefix == 0xf3 ? 8 : 4;
    default:
        return 0;
    }
}

static void two_bytes(struct decoding *d)
{
    const struct x86_encoding *e = &d->e;
    bool is_legacy = e->scheme == ENCODING_LEGACY;
    d->out->size = vector_move_size(e);
    if (is_legacy && (e->opcode & 0xf6) == 0xb6) { /* movzx, movsx */
        d->out->size = e->opcode & 1 ? 2 : 1;
        if (d->out->size == 2 || !is_high_byte(e))
            assign(d, d->reg, formula_of(addend_narrow(d->rm, 8 * d->out->size, e->opcode & 8), 0));
    } else if (is_legacy && e->opcode == 0xaf) { /* imul */
        d->out->size = d->bits / 8;
        assign(d, d->reg, formula_of(addend_product(addend_of(d->rm, 1), d->reg), 0));
    } else if (is_legacy && (e->opcode & 0xf0) == 0x90) { /* setcc */
        d->out->size = 1;
    }
}

/* Whether the low bit of its opcode chooses between bytes and wider operands. */
static bool has_width_bit(unsigned op)
{
    return (op < 0x40 && (op & 7) < 6) || (op >= 0x80 && op <= 0x8b) ||
           (op >= 0xa0 && op <= 0xa3) || (op >= 0xd0 && op <= 0xd3) || (op & 0xf8) == 0xc0 ||
           (op & 0xf6) == 0xf6;
}

/* The thread's own segment starts at its pointer. The other segments start at 0. */
static void find_address(struct decoding *d, uint64_t next)
{
    const struct x86_encoding *e = &d->e;
    bool is_absolute = e->map == MAP_ONE_BYTE && (e->opcode & 0xfc) == 0xa0;
    d->address = (struct formula){
        {addend_of(x86_slot_of(e->base), 1), addend_of(x86_slot_of(e->index), e->scale),
         addend_of(e->segment_based ? SLOT_THREAD_POINTER : NO_SLOT, 1)},
        is_absolute ? e->immediate : (int64_t)((e->rip_relative ? next : 0) + e->displacement)};
    if (e->segment_based && (e->in_memory || is_absolute) && !e->address_32 &&
        e->scheme != ENCODING_EVEX) {
        d->out->addresses[0] = d->address;
        d->out->address_count = 1;
    }
}

static void compute(const uint8_t *bytes, uint64_t address, bool is_32_bit, struct computation *out)
{
    struct decoding d = {.out = out};
    const struct x86_encoding *e = &d.e;
    if (!x86_encoding_parse(bytes, is_32_bit, &d.e))
        return;
    d.bits = e->wide && !is_32_bit ? 64 : e->operand_16 ? 16 : 32;
    d.reg = x86_slot_of(e->reg);
    d.rm = e->in_memory ? SLOT_MEMORY : x86_slot_of(e->rm);
    find_address(&d, address + e->length);
    if (e->map == MAP_0F)
        two_bytes(&d);
    if (e->map != MAP_ONE_BYTE)
        return;
    if (e->opcode >= 0xa4 && e->opcode <= 0xaf && (e->opcode & 0xfe) != 0xa8)
        out->advances = SLOT_BIT(RSI) | SLOT_BIT(RDI);
    if (has_width_bit(e->opcode) && !(e->opcode & 1))
        d.bits = 8;
    if (e->opcode == 0xff && e->group >= 2) /* calls, jumps and pushes take whole words */
        d.bits = is_32_bit ? 32 : 64;
    if (has_width_bit(e->opcode) || e->opcode == 0x69 || e->opcode == 0x6b)
        out->size = d.bits / 8;
    one_byte(&d);
}

void x86_64_compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                    struct computation *out)
{
    (void)instruction;
    compute(bytes, address, false, out);
}

void i386_compute(const uint8_t *bytes, uint64_t address, const struct instruction *instruction,
                  struct computation *out)
{
    (void)instruction;
    compute(bytes, address, true, out);
}
