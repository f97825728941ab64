/* What x86_64 and i386 instructions do to the general registers, the stack and the flow of control.
 */
#include "backends/code/computation.h"
#include "backends/x86_64/encoding.h"
#include "backends/x86_64/x86.h"

enum { RETURN_SLOT = R15 + 1 };

#define IMPLICIT_RESULTS (SLOT_BIT(RAX) | SLOT_BIT(RCX) | SLOT_BIT(RDX))

struct decoding {
    struct x86_encoding e;
    int word;          /* its size */
    uint64_t next;     /* the address after the instruction */
    int reg, rm;       /* as slots; `rm` means nothing if the operand is in memory */
    struct sum memory; /* the ModRM operand */
    bool memory_exact; /* false if the address is more than that sum */
    struct instruction *out;
};

/* Without REX, byte registers 4 to 7 are ah, ch, dh and bh. */
static int byte_slot_of(const struct x86_encoding *e, int number)
{
    return x86_slot_of(e->has_rex ? number : number & 3);
}

static void find_memory_operand(struct decoding *d)
{
    const struct x86_encoding *e = &d->e;
    d->memory =
        (struct sum){x86_slot_of(e->base), x86_slot_of(e->index), e->scale, e->displacement};
    if (e->rip_relative)
        d->memory = sum_constant(d->next + e->displacement);
    bool vector_index = e->map == MAP_0F38 && e->scheme != ENCODING_LEGACY &&
                        ((e->opcode & 0xfc) == 0x90 || (e->opcode & 0xfc) == 0xa0);
    d->memory_exact = !e->segment_based && !e->address_32 && !vector_index;
    if (e->scheme == ENCODING_EVEX && e->short_displacement && e->displacement) {
        d->memory.offset *= x86_evex_displacement_unit(e);
        d->memory_exact &= d->memory.offset != 0;
    }
}

static void access_operand(struct decoding *d, enum access_kind access)
{
    if (d->e.in_memory) {
        instruction_access(d->out, access, d->memory);
        d->out->has_operand = d->memory_exact;
    }
}

static void apply_form(struct decoding *d, char form)
{
    bool bytes = form >= 'a';
    char kind = bytes ? form - 'a' + 'A' : form;
    bool writes_rm = kind == FORM_WRITES_RM || kind == FORM_WRITES_BOTH;
    if (kind == FORM_WRITES_REG || kind == FORM_WRITES_BOTH)
        instruction_clobber(d->out, bytes ? byte_slot_of(&d->e, d->e.reg) : d->reg);
    if (writes_rm && !d->e.in_memory)
        instruction_clobber(d->out, bytes ? byte_slot_of(&d->e, d->e.rm) : d->rm);
    if (kind != FORM_NO_ACCESS)
        access_operand(d, writes_rm || kind == FORM_STORES ? ACCESS_WRITE : ACCESS_READ);
}

static void push(struct decoding *d, int slot)
{
    int size = d->e.operand_16 ? 2 : d->word;
    instruction_access(d->out, ACCESS_WRITE, sum_of(RSP, -size));
    instruction_add_step(d->out, STEP_STORE, slot, size, sum_of(RSP, -size));
    instruction_assign(d->out, RSP, sum_of(RSP, -size));
}

static void pop(struct decoding *d, int slot)
{
    int size = d->e.operand_16 ? 2 : d->word;
    instruction_access(d->out, ACCESS_READ, sum_of(RSP, 0));
    instruction_add_step(d->out, STEP_LOAD, slot, size, sum_of(RSP, 0));
    instruction_assign(d->out, RSP, sum_of(RSP, size));
}

static void branch_relative(struct decoding *d, enum flow flow, bool conditional)
{
    instruction_branch(d->out, flow, conditional, sum_constant(d->next + d->e.immediate));
    if (flow == FLOW_CALL)
        instruction_access(d->out, ACCESS_WRITE, sum_of(RSP, -d->word));
}

static void trap(struct decoding *d, enum flow flow)
{
    d->out->flow = flow;
    d->out->traps = true;
}

/* add, sub and cmp of two whole registers. */
static bool register_arithmetic(struct decoding *d)
{
    if (!d->e.wide || d->e.in_memory)
        return false;
    int to = d->e.opcode & 2 ? d->reg : d->rm, from = d->e.opcode & 2 ? d->rm : d->reg;
    if (d->e.opcode >= 0x38)
        instruction_compare(d->out, RSP, to, from);
    else
        instruction_assign(d->out, to, (struct sum){to, from, d->e.opcode < 0x28 ? 1 : -1, 0});
    d->out->adds_to_register = d->e.opcode < 0x28;
    return true;
}

static bool immediate_arithmetic(struct decoding *d)
{
    enum { ADD = 0, SUB = 5, CMP = 7 };
    const struct x86_encoding *e = &d->e;
    if (e->group == CMP)
        apply_form(d, FORM_READS);
    else if ((e->group == ADD || e->group == SUB) && e->wide && e->opcode != 0x80 && !e->in_memory)
        instruction_assign(d->out, d->rm, sum_of(d->rm, e->group ? -e->immediate : e->immediate));
    else
        return false;
    return true;
}

static bool move(struct decoding *d)
{
    bool loads = d->e.opcode == 0x8b;
    if (!d->e.wide || (d->e.in_memory && !d->memory_exact))
        return false;
    if (d->e.in_memory)
        instruction_add_step(d->out, loads ? STEP_LOAD : STEP_STORE, d->reg, d->word, d->memory);
    else
        instruction_assign(d->out, loads ? d->reg : d->rm, sum_of(loads ? d->rm : d->reg, 0));
    access_operand(d, loads ? ACCESS_READ : ACCESS_WRITE);
    return true;
}

static void move_immediate(struct decoding *d)
{
    if (d->e.operand_16 && !d->e.wide)
        instruction_clobber(d->out, d->rm);
    else
        instruction_assign(d->out, d->rm,
                           sum_of(NO_SLOT, d->e.wide ? d->e.immediate : (uint32_t)d->e.immediate));
}

static void string_operation(struct decoding *d)
{
    enum { MOVS = 0xa4, CMPS = 0xa6, STOS = 0xaa, LODS = 0xac };
    unsigned op = d->e.opcode & 0xfe;
    instruction_access(d->out, op == MOVS || op == STOS ? ACCESS_WRITE : ACCESS_READ,
                       sum_of(op == LODS ? RSI : RDI, 0));
    d->out->has_operand = !d->e.segment_based && !d->e.address_32;
    if (op == MOVS || op == CMPS)
        d->out->copy_source = RSI;
    d->out->clobbered = SLOT_BIT(RAX) | SLOT_BIT(RCX) | SLOT_BIT(RSI) | SLOT_BIT(RDI);
}

static bool is_x87_store(const struct x86_encoding *e)
{
    /* For each opcode from d8, a bit for each member of its group. */
    static const uint8_t STORES[] = {0, 0xcc, 0, 0x8e, 0, 0xce, 0, 0xce};
    return STORES[e->opcode - 0xd8] >> e->group & 1;
}

/* test, not, neg, mul, imul, div, idiv. */
static bool unary_group(struct decoding *d)
{
    if (d->e.group == 2 || d->e.group == 3)
        return false;
    apply_form(d, FORM_READS);
    if (d->e.group >= 4)
        d->out->clobbered = SLOT_BIT(RAX) | SLOT_BIT(RDX);
    d->out->divides = d->e.group >= 6;
    return true;
}

/* inc, dec, call, far call, jmp, far jmp, push. */
static bool indirect_group(struct decoding *d)
{
    const struct x86_encoding *e = &d->e;
    if (e->group < 2)
        return false;
    if (e->group == 2 || e->group == 4) {
        /* The return address's slot is never known, and stands here for a segment's base. */
        struct sum stored_at = d->memory_exact ? d->memory : sum_of(RETURN_SLOT, 0);
        instruction_branch(d->out, e->group == 2 ? FLOW_CALL : FLOW_JUMP, false,
                           e->in_memory ? stored_at : sum_of(d->rm, 0));
        d->out->target_in_memory = e->in_memory;
    } else if (e->group == 6) {
        push(d, e->in_memory ? NO_SLOT : d->rm);
    } else {
        d->out->flow = FLOW_STOP;
    }
    access_operand(d, ACCESS_READ);
    return true;
}

/* These return false to leave the instruction to its form. */
static bool one_byte_with_modrm(struct decoding *d)
{
    const struct x86_encoding *e = &d->e;
    switch (e->opcode) {
    case 0x01:
    case 0x03:
    case 0x29:
    case 0x2b:
    case 0x39:
    case 0x3b:
        return register_arithmetic(d);
    case 0x80:
    case 0x81:
    case 0x83:
        return immediate_arithmetic(d);
    case 0x89:
    case 0x8b:
        return move(d);
    case 0x8d: /* lea, with which i386 code is also padded */
        d->out->padding =
            e->is_32_bit && d->memory.base == d->reg && e->index < 0 && !e->displacement;
        if (e->wide && e->in_memory && !e->address_32)
            instruction_assign(d->out, d->reg, d->memory);
        else
            instruction_clobber(d->out, d->reg);
        return true;
    case 0x8f:
        pop(d, NO_SLOT);
        return false;
    case 0xc6:
    case 0xc7:
        if (e->group == 7) { /* xabort, xbegin */
            instruction_clobber(d->out, RAX);
            if (e->opcode == 0xc7)
                branch_relative(d, FLOW_JUMP, true);
        } else if (e->opcode == 0xc7 && !e->in_memory) {
            move_immediate(d);
        } else {
            return false;
        }
        return true;
    case 0xd8 ... 0xdf:
        if (e->opcode == 0xdf && !e->in_memory) /* fnstsw */
            instruction_clobber(d->out, RAX);
        apply_form(d, is_x87_store(e) ? FORM_STORES : FORM_READS);
        return true;
    case 0xf6:
    case 0xf7:
        return unary_group(d);
    case 0xff:
        return indirect_group(d);
    default:
        return false;
    }
}

static bool one_byte_control(struct decoding *d)
{
    switch (d->e.opcode) {
    case 0xe0 ... 0xe3: /* loop, jrcxz */
        instruction_clobber(d->out, RCX);
        /* fall through */
    case 0x70 ... 0x7f:
        branch_relative(d, FLOW_JUMP, true);
        return true;
    case 0xe8:
        if (d->e.is_32_bit && !d->e.immediate) /* how LLVM reads the pc */
            push(d, NO_SLOT);
        else
            branch_relative(d, FLOW_CALL, false);
        return true;
    case 0xe9:
    case 0xeb:
        branch_relative(d, FLOW_JUMP, false);
        return true;
    case 0xc2:
    case 0xc3:
        instruction_branch(d->out, FLOW_RETURN, false, sum_of(RSP, 0));
        instruction_access(d->out, ACCESS_READ, sum_of(RSP, 0));
        d->out->target_in_memory = true;
        return true;
    case 0xca:
    case 0xcb:
    case 0xcf: /* far returns */
        d->out->flow = FLOW_STOP;
        return true;
    case 0xcc:
    case 0xf1: /* int3, int1 */
        trap(d, FLOW_PAUSE);
        return true;
    case 0xf4: /* hlt, with which C libraries crash on purpose */
        trap(d, FLOW_STOP);
        return true;
    default:
        return false;
    }
}

static void one_byte_plain(struct decoding *d)
{
    struct instruction *out = d->out;
    switch (d->e.opcode) {
    case 0x40 ... 0x4f: /* inc, dec */
        instruction_clobber(out, d->rm);
        break;
    case 0x50 ... 0x57:
        push(d, d->rm);
        break;
    case 0x58 ... 0x5f:
        pop(d, d->rm);
        break;
    case 0x68:
    case 0x6a:
    case 0x9c:
        push(d, NO_SLOT);
        break;
    case 0x9d:
        pop(d, NO_SLOT);
        break;
    case 0x90 ... 0x97: /* xchg with rax */
        out->padding = d->rm == RAX && d->e.simd_prefix != 0xf3;
        out->clobbered = d->rm == RAX ? 0 : SLOT_BIT(RAX) | SLOT_BIT(d->rm);
        break;
    case 0x98:
    case 0x99: /* cltq, cqto */
        instruction_clobber(out, d->e.opcode == 0x98 ? RAX : RDX);
        break;
    case 0xa0 ... 0xa3: /* mov with a 64-bit address */
        instruction_access(out, d->e.opcode & 2 ? ACCESS_WRITE : ACCESS_READ,
                           sum_of(NO_SLOT, d->e.immediate));
        out->has_operand = d->memory_exact;
        instruction_clobber(out, RAX);
        break;
    case 0xa4 ... 0xa7:
    case 0xaa ... 0xaf:
    case 0x6c ... 0x6f:
        string_operation(d);
        break;
    case 0xb0 ... 0xb7:
        instruction_clobber(out, byte_slot_of(&d->e, d->e.rm));
        break;
    case 0xb8 ... 0xbf:
        move_immediate(d);
        break;
    case 0xc8: /* enter */
        push(d, RBP);
        instruction_assign(out, RBP, sum_of(RSP, 0));
        instruction_clobber(out, RSP);
        break;
    case 0xc9: /* leave */
        instruction_assign(out, RSP, sum_of(RBP, 0));
        pop(d, RBP);
        out->operand = sum_of(RBP, 0);
        break;
    case 0x3c:
    case 0x3d:
    case 0xa8:
    case 0xa9:
    case 0x9b:
    case 0xf5:
    case 0xf8 ... 0xfd:
        break; /* flags alone */
    default:
        if (!one_byte_control(d))
            out->clobbered = SLOT_BIT(RAX) | SLOT_BIT(RDX);
    }
}

static bool map_0f(struct decoding *d)
{
    const struct x86_encoding *e = &d->e;
    struct instruction *out = d->out;
    switch (e->opcode) {
    case 0x01:
    case 0x30 ... 0x37: /* xgetbv, rdtsc and their kin */
    case 0xb0:
    case 0xb1:
    case 0xc7: /* cmpxchg */
        out->clobbered = IMPLICIT_RESULTS;
        return false;
    case 0x05: /* syscall */
        out->clobbered = SLOT_BIT(RAX) | SLOT_BIT(RCX) | SLOT_BIT(R11);
        return true;
    case 0x0b:
    case 0xb9:
    case 0xff: /* ud2, ud1, ud0 */
        trap(d, FLOW_STOP);
        return true;
    case 0x1e: /* rdssp, among endbr64 and other hints */
        if (e->group == 1 && !e->in_memory)
            instruction_clobber(out, d->rm);
        return true;
    case 0x1f:
        out->padding = true;
        return true;
    case 0x80 ... 0x8f:
        branch_relative(d, FLOW_JUMP, true);
        return true;
    case 0xa0:
    case 0xa8:
        push(d, NO_SLOT);
        return true;
    case 0xa1:
    case 0xa9:
        pop(d, NO_SLOT);
        return true;
    case 0xa2: /* cpuid */
        out->clobbered = IMPLICIT_RESULTS | SLOT_BIT(RBX);
        return true;
    case 0xae: /* fxsave, stmxcsr and xsave; rdfsbase; fences */
        if (!e->in_memory && e->simd_prefix == 0xf3 && e->group < 2)
            instruction_clobber(out, d->rm);
        apply_form(d, 0x59 >> e->group & 1 ? FORM_STORES : FORM_READS);
        return true;
    case 0xba: /* bt, among bts, btr and btc */
        apply_form(d, e->group == 4 ? FORM_READS : FORM_WRITES_RM);
        return true;
    case 0xc8 ... 0xcf: /* bswap */
        instruction_clobber(out, d->rm);
        return true;
    default:
        return false;
    }
}

static bool decode(const uint8_t *bytes, uint64_t address, int word, struct instruction *out)
{
    struct decoding d;
    const struct x86_encoding *e = &d.e;
    if (!x86_encoding_parse(bytes, word == 4, &d.e))
        return false;
    out->length = e->length;
    d.out = out;
    d.word = word;
    d.next = address + e->length;
    d.reg = x86_slot_of(e->reg);
    d.rm = x86_slot_of(e->rm);
    find_memory_operand(&d);

    bool done = false;
    if (e->map == MAP_ONE_BYTE && e->form == FORM_NO_MODRM)
        one_byte_plain(&d);
    else if (e->map == MAP_ONE_BYTE)
        done = one_byte_with_modrm(&d);
    else if (e->map == MAP_0F && (e->scheme == ENCODING_LEGACY || e->opcode == 0xae))
        done = map_0f(&d);
    else if (e->map == MAP_0F38 && e->scheme == ENCODING_VEX &&
             (e->opcode == 0xf3 || e->opcode == 0xf6))
        instruction_clobber(out, x86_slot_of(e->vvvv)); /* blsr, mulx */
    else if (e->map == MAP_0F3A && (e->opcode == 0x61 || e->opcode == 0x63))
        instruction_clobber(out, RCX); /* pcmpestri, pcmpistri */
    if (!done)
        apply_form(&d, e->form);
    return true;
}

static bool decode_64(const uint8_t *bytes, uint64_t address, struct instruction *out)
{
    return decode(bytes, address, 8, out);
}

static bool decode_32(const uint8_t *bytes, uint64_t address, struct instruction *out)
{
    return decode(bytes, address, 4, out);
}

#define BOTH_MODES                                                                                 \
    .alignment = 1, .call_lengths = {5, 6, 2, 3, 4, 7}, .slot_count = RETURN_SLOT + 1,             \
    .first_float_slot = RETURN_SLOT + 1, .sp_slot = RSP, .fp_slot = RBP, .link_slot = RETURN_SLOT, \
    .call_pushes = true, .result_slot = RAX

const struct instruction_set x86_64_instructions = {
    BOTH_MODES,
    .decode = decode_64,
    .compute = x86_64_compute,
    .word_size = 8,
    .address_mask = UINT64_MAX,
    .cfa_above_entry_sp = 8,
    .callee_saved = SLOT_BIT(RBX) | SLOT_BIT(RBP) | SLOT_RANGE(R12, R15),
    .stub_scratch = SLOT_BIT(R11),
};

const struct instruction_set i386_instructions = {
    BOTH_MODES,
    .decode = decode_32,
    .compute = i386_compute,
    .word_size = 4,
    .address_mask = UINT32_MAX,
    .cfa_above_entry_sp = 4,
    .callee_saved = I386_SAVED,
    .stub_scratch = SLOT_BIT(RCX),
};
