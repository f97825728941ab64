#include "report/cfi_words.h"

#include <dwarf.h>

void cfi_put_register(struct output *out, const struct arch *arch, uint64_t number)
{
    if (number < arch->register_count && arch->registers[number].name) {
        output_text(out, arch->registers[number].name);
    } else {
        output_text(out, "reg");
        output_unsigned(out, number);
    }
}

void cfi_put_offset(struct output *out, int64_t offset)
{
    if (offset >= 0)
        output_char(out, '+');
    output_signed(out, offset);
}

void cfi_put_encoding(struct output *out, uint8_t encoding)
{
    static const char *const BASES[8] = {"",         "pcrel ",   "textrel ",
                                         "datarel ", "funcrel ", "aligned "};
    static const char *const FORMATS[16] = {
        [DW_EH_PE_absptr] = "absptr", "uleb128", "udata2", "udata4", "udata8",
        [DW_EH_PE_signed] = "signed", "sleb128", "sdata2", "sdata4", "sdata8",
    };
    const char *base = BASES[encoding >> 4 & 7], *format = FORMATS[encoding & 15];
    if (base && format)
        output_printf(out, "%s%s%s", encoding & DW_EH_PE_indirect ? "indirect " : "", base, format);
    else
        output_hex(out, encoding);
}

static void put_operand(struct output *out, const struct arch *arch, char kind, uint64_t value)
{
    output_char(out, ' ');
    if (kind == 'r')
        cfi_put_register(out, arch, value);
    else if (kind == 'a')
        output_hex(out, value);
    else if (strchr("sbhwq", kind))
        output_signed(out, (int64_t)value);
    else
        output_unsigned(out, value);
}

static void put_operation(struct output *out, const struct arch *arch, const Dwarf_Op *op,
                          bool first)
{
    const char *name = cfi_operation_name(op->atom), *operands = cfi_operation_operands(op->atom);
    output_text(out, first ? "" : "; ");
    output_text(out, name ? name : "DW_OP_unknown");
    if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) {
        put_operand(out, arch, 'r', op->atom - DW_OP_reg0);
    } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        put_operand(out, arch, 'r', op->atom - DW_OP_breg0);
        cfi_put_offset(out, (int64_t)op->number);
    } else if (op->atom == DW_OP_bregx) {
        put_operand(out, arch, 'r', op->number);
        cfi_put_offset(out, (int64_t)op->number2);
    } else if (operands && operands[0]) {
        put_operand(out, arch, operands[0], op->number);
        if (operands[1])
            put_operand(out, arch, operands[1], op->number2);
    }
}

void cfi_put_expression(struct output *out, const struct arch *arch, unsigned address_size,
                        struct cursor expression)
{
    Dwarf_Op op;
    for (bool first = true; cfi_operation_next(&expression, address_size, &op); first = false)
        put_operation(out, arch, &op, first);
}

void cfi_put_operations(struct output *out, const struct arch *arch, const Dwarf_Op *ops,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_operation(out, arch, &ops[i], i == 0);
}

void cfi_put_problem(struct output *out, const struct cfi_instruction_reader *reader)
{
    size_t offset = reader->cursor.offset;
    output_printf(out, "instruction 0x%02x at 0x%zx %s", reader->section->bytes[offset], offset,
                  reader->problem);
}
