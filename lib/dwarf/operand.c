/* Looking up the types, DIEs, blocks and indexed values that operations refer to. */
#include "dwarf/location.h"

#include <gelf.h>

bool location_number_type(const struct arch *arch, Dwarf_Die *type, struct number_type *out)
{
    Dwarf_Die base;
    if (dwarf_peel_type(type, &base) != 0)
        return false;
    uint64_t size = arch->word_size, encoding = DW_ATE_unsigned;
    die_number(&base, DW_AT_byte_size, &size);
    die_number(&base, DW_AT_encoding, &encoding);
    const char *name = dwarf_diename(&base);
    *out = (struct number_type){NUMBER_OPAQUE, size};
    if (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char)
        out->kind = NUMBER_SIGNED;
    else if (encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
             encoding == DW_ATE_boolean || encoding == DW_ATE_address || encoding == DW_ATE_UTF)
        out->kind = NUMBER_UNSIGNED;
    else if (encoding == DW_ATE_float && (size == 4 || size == 8))
        out->kind = NUMBER_FLOAT;
    else if (encoding == DW_ATE_float && size >= 12 &&
             arch->long_double != LONG_DOUBLE_TWO_DOUBLES && name && !strcmp(name, "long double"))
        out->kind = arch->long_double == LONG_DOUBLE_X87 ? NUMBER_X87 : NUMBER_BINARY128;
    return size >= 1 && size <= NUMBER_MAX_SIZE;
}

static bool resolve_type(const struct arch *arch, Dwarf_Attribute *attribute, const Dwarf_Op *op,
                         struct operand *out)
{
    Dwarf_Die type;
    if (dwarf_getlocation_die(attribute, op, &type) != 0)
        return false;
    const char *name = dwarf_diename(&type);
    out->is_one_bit =
        name && (!strcmp(name, "DW_ATE_signed_1") || !strcmp(name, "DW_ATE_unsigned_1"));
    return location_number_type(arch, &type, &out->type);
}

static bool resolve_parameter(const struct arch *arch, Dwarf_Attribute *attribute,
                              const Dwarf_Op *op, struct operand *out)
{
    Dwarf_Die type;
    struct number_type declared;
    if (dwarf_getlocation_die(attribute, op, &out->die) != 0)
        return false;
    out->die = die_origin(&out->die);
    /* The caller may describe a narrow argument with bits to spare. */
    if (die_reference(&out->die, DW_AT_type, &type) &&
        location_number_type(arch, &type, &declared) && declared.kind < NUMBER_FLOAT &&
        declared.size < arch->word_size)
        out->type = declared;
    return true;
}

static bool resolve_block(Dwarf_Attribute *attribute, const Dwarf_Op *op, struct operand *out)
{
    Dwarf_Attribute value;
    Dwarf_Block block;
    if (dwarf_getlocation_attr(attribute, op, &value) != 0 || dwarf_formblock(&value, &block) != 0)
        return false;
    out->bytes = block.data;
    out->size = block.length;
    return true;
}

static bool resolve_indexed(Dwarf_Attribute *attribute, const Dwarf_Op *op, uint64_t bias,
                            struct operand *out)
{
    Dwarf_Attribute value;
    if (dwarf_getlocation_attr(attribute, op, &value) != 0)
        return false;
    if (dwarf_formaddr(&value, &out->number) != 0)
        return dwarf_formudata(&value, &out->number) == 0;
    out->number += bias;
    return true;
}

/* Compilers ask for a register, with a type or not, or for what a register points to. Types
 * are found through the outer attribute, because libdw may give the inner one a made-up unit. */
static bool resolve_entry_value(const struct arch *arch, Dwarf_Attribute *attribute,
                                const Dwarf_Op *op, struct operand *out)
{
    Dwarf_Attribute inner;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_getlocation_attr(attribute, op, &inner) != 0 ||
        dwarf_getlocation(&inner, &ops, &count) != 0 || count < 1 || count > 2)
        return false;
    uint8_t first = ops[0].atom, last = ops[count - 1].atom;
    out->number = ops[0].number;
    if (count == 1 && first >= DW_OP_reg0 && first <= DW_OP_reg31) {
        out->number = first - DW_OP_reg0;
        return true;
    }
    if (count == 1)
        return first == DW_OP_regx ||
               ((first == DW_OP_regval_type || first == DW_OP_GNU_regval_type) &&
                resolve_type(arch, attribute, ops, out));
    if (first < DW_OP_breg0 || first > DW_OP_breg31 || ops[0].number != 0)
        return false;
    out->number = first - DW_OP_breg0;
    out->dereferenced = true;
    out->size = last == DW_OP_deref ? arch->word_size : ops[1].number;
    bool typed = last == DW_OP_deref_type || last == DW_OP_GNU_deref_type;
    return (typed ? resolve_type(arch, attribute, &ops[1], out)
                  : last == DW_OP_deref || last == DW_OP_deref_size) &&
           out->size >= 1 && out->size <= out->type.size;
}

static bool resolve(const struct location_context *context, Dwarf_Attribute *attribute,
                    const Dwarf_Op *op, struct operand *out)
{
    const struct arch *arch = context->debug->arch;
    out->type = (struct number_type){NUMBER_GENERIC, arch->word_size};
    switch (op->atom) {
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
    case DW_OP_constx:
    case DW_OP_GNU_const_index:
        return resolve_indexed(attribute, op, context->owner->bias, out);
    case DW_OP_implicit_value:
        return resolve_block(attribute, op, out);
    case DW_OP_const_type:
    case DW_OP_GNU_const_type:
        return resolve_type(arch, attribute, op, out) && resolve_block(attribute, op, out) &&
               out->size == out->type.size;
    case DW_OP_convert:
    case DW_OP_GNU_convert:
    case DW_OP_reinterpret:
    case DW_OP_GNU_reinterpret:
        return op->number == 0 || resolve_type(arch, attribute, op, out);
    case DW_OP_regval_type:
    case DW_OP_GNU_regval_type:
    case DW_OP_deref_type:
    case DW_OP_GNU_deref_type:
        return resolve_type(arch, attribute, op, out);
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        return resolve_entry_value(arch, attribute, op, out);
    case DW_OP_GNU_parameter_ref:
        return resolve_parameter(arch, attribute, op, out);
    case DW_OP_call2:
    case DW_OP_call4:
    case DW_OP_call_ref:
    case DW_OP_implicit_pointer:
    case DW_OP_GNU_implicit_pointer:
    case DW_OP_GNU_variable_value:
        return dwarf_getlocation_die(attribute, op, &out->die) == 0;
    default:
        return false;
    }
}

/* In split DWARF, gcc gives a thread-local variable's address in the file for its offset. */
static uint64_t thread_local_offset(struct module *module, uint64_t number)
{
    Elf *elf = module ? module_elf(module) : NULL;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_TLS && number >= segment.p_memsz)
            return number - segment.p_vaddr;
    return number;
}

bool location_resolve_operands(const struct location_context *context, Dwarf_Attribute *attribute,
                               struct expression *expression)
{
    struct operand *operands = NULL;
    for (size_t i = 0; i < expression->count; i++) {
        struct operand operand = {.resolved = true};
        if (!resolve(context, attribute, &expression->ops[i], &operand))
            continue;
        if (!operands)
            operands = arena_alloc(context->debug->arena, expression->count, sizeof *operands);
        if (!operands)
            return false;
        uint8_t next = i + 1 < expression->count ? expression->ops[i + 1].atom : DW_OP_nop;
        if (next == DW_OP_form_tls_address || next == DW_OP_GNU_push_tls_address)
            operand.number = thread_local_offset(expression->module, operand.number);
        operands[i] = operand;
    }
    expression->operands = operands;
    return true;
}
