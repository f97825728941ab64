#include "dwarf/cfi_entry_instructions.h"

#include "base/array.h"

#include <dwarf.h>
#include <elfutils/known-dwarf.h>

enum { PRIMARY_OPCODE = 0xc0, PRIMARY_OPERAND = 0x3f };

/* Operands, by letter. `r`: a register; `R`: a second one; `i`: a register in the opcode.
 * `u`, `s`, `n`: an unsigned, signed or negated offset from the CFA, factored. `o`: an offset that
 * defines the CFA; `O`: the same, signed and factored. `0`, `1`, `2`, `4`, `8`: an advance in the
 * opcode or in that many bytes. `a`: an address; `z`: a size; `e`: an expression. */
struct instruction_form {
    const char *name, *operands;
};

#define FORM(opcode, operands) [opcode] = {#opcode, operands}
static const struct instruction_form FORMS[] = {
    FORM(DW_CFA_nop, ""),
    FORM(DW_CFA_set_loc, "a"),
    FORM(DW_CFA_advance_loc1, "1"),
    FORM(DW_CFA_advance_loc2, "2"),
    FORM(DW_CFA_advance_loc4, "4"),
    FORM(DW_CFA_offset_extended, "ru"),
    FORM(DW_CFA_restore_extended, "r"),
    FORM(DW_CFA_undefined, "r"),
    FORM(DW_CFA_same_value, "r"),
    FORM(DW_CFA_register, "rR"),
    FORM(DW_CFA_remember_state, ""),
    FORM(DW_CFA_restore_state, ""),
    FORM(DW_CFA_def_cfa, "ro"),
    FORM(DW_CFA_def_cfa_register, "r"),
    FORM(DW_CFA_def_cfa_offset, "o"),
    FORM(DW_CFA_def_cfa_expression, "e"),
    FORM(DW_CFA_expression, "re"),
    FORM(DW_CFA_offset_extended_sf, "rs"),
    FORM(DW_CFA_def_cfa_sf, "rO"),
    FORM(DW_CFA_def_cfa_offset_sf, "O"),
    FORM(DW_CFA_val_offset, "ru"),
    FORM(DW_CFA_val_offset_sf, "rs"),
    FORM(DW_CFA_val_expression, "re"),
    FORM(DW_CFA_MIPS_advance_loc8, "8"),
    [0x2c] = {"DW_CFA_AARCH64_negate_ra_state_with_pc", ""},
    /* SPARC's DW_CFA_GNU_window_save has the same number. No other target uses it. */
    FORM(DW_CFA_AARCH64_negate_ra_state, ""),
    FORM(DW_CFA_GNU_args_size, "z"),
    FORM(DW_CFA_GNU_negative_offset_extended, "rn"),
    FORM(DW_CFA_advance_loc, "0"),
    FORM(DW_CFA_offset, "iu"),
    FORM(DW_CFA_restore, "i"),
};

static void read_offset(struct cfi_instruction_reader *reader, char kind,
                        struct cfi_instruction *out)
{
    struct cursor *cursor = &reader->cursor;
    uint64_t number =
        kind == 's' || kind == 'O' ? (uint64_t)cursor_sleb128(cursor) : cursor_uleb128(cursor);
    if (kind != 'o')
        number *= (uint64_t)reader->cie->data_alignment;
    out->has_offset = true;
    out->offset_from_cfa = kind != 'o' && kind != 'O';
    out->offset = (int64_t)(kind == 'n' ? -number : number);
}

static void read_operand(struct cfi_instruction_reader *reader, char kind, unsigned in_opcode,
                         struct cfi_instruction *out)
{
    struct cursor *cursor = &reader->cursor;
    const struct cfi_cie *cie = reader->cie;
    if (kind == 'r' || kind == 'i') {
        out->has_register = true;
        out->number = kind == 'i' ? in_opcode : cursor_uleb128(cursor);
    } else if (kind == 'R') {
        out->has_source = true;
        out->source = cursor_uleb128(cursor);
    } else if (kind >= '0' && kind <= '8') {
        out->has_delta = out->has_location = true;
        out->delta =
            (kind == '0' ? in_opcode : cursor_unsigned(cursor, kind - '0')) * cie->code_alignment;
        out->location = reader->location += out->delta;
    } else if (kind == 'a') {
        uint8_t encoding =
            cie->address_encoding == DW_EH_PE_omit ? DW_EH_PE_absptr : cie->address_encoding;
        out->has_location = true;
        out->location = reader->location =
            cfi_entry_read_pointer(reader->section, cie, cursor, encoding).value;
    } else if (kind == 'z') {
        out->has_size = true;
        out->size = cursor_uleb128(cursor);
    } else if (kind == 'e') {
        uint64_t size = cursor_uleb128(cursor);
        out->has_expression = true;
        out->expression = cursor_over(cursor_take(cursor, size), size, cursor->big_endian);
    } else {
        read_offset(reader, kind, out);
    }
}

static bool is_readable(struct cursor expression, unsigned address_size)
{
    Dwarf_Op operation;
    while (cfi_operation_next(&expression, address_size, &operation))
        continue;
    return !expression.failed;
}

bool cfi_instruction_next(struct cfi_instruction_reader *reader, struct cfi_instruction *out)
{
    struct cursor *cursor = &reader->cursor;
    if (reader->problem || cursor_remaining(cursor) == 0)
        return false;
    size_t start = cursor->offset;
    unsigned byte = cursor_unsigned(cursor, 1);
    const struct instruction_form *form =
        &FORMS[byte & PRIMARY_OPCODE ? byte & PRIMARY_OPCODE : byte];
    *out = (struct cfi_instruction){.name = form->name};
    for (const char *kind = form->operands; kind && *kind; kind++)
        read_operand(reader, *kind, byte & PRIMARY_OPERAND, out);
    if (!form->name)
        reader->problem = "is unknown";
    else if (cursor->failed)
        reader->problem = "runs past the end of the entry";
    else if (!is_readable(out->expression, reader->cie->address_size))
        reader->problem = "has an expression that cannot be read";
    if (reader->problem)
        cursor->offset = start;
    return !reader->problem;
}

const char *cfi_operation_name(uint8_t atom)
{
#define DWARF_ONE_KNOWN_DW_OP(name, constant) [constant] = "DW_OP_" #name,
    static const char *const NAMES[UINT8_MAX + 1] = {DWARF_ALL_KNOWN_DW_OP};
    return NAMES[atom];
}

const char *cfi_operation_operands(uint8_t atom)
{
    static const char *const CONSTANTS[] = {"1", "b", "2", "h", "4", "w", "8", "q", "u", "s"};
    switch (atom) {
    case DW_OP_addr:
        return "a";
    case DW_OP_const1u ... DW_OP_consts:
        return CONSTANTS[atom - DW_OP_const1u];
    case DW_OP_pick:
    case DW_OP_deref_size:
    case DW_OP_xderef_size:
        return "1";
    case DW_OP_plus_uconst:
    case DW_OP_piece:
        return "u";
    case DW_OP_bra:
    case DW_OP_skip:
        return "h";
    case DW_OP_breg0 ... DW_OP_breg31:
    case DW_OP_fbreg:
        return "s";
    case DW_OP_regx:
        return "r";
    case DW_OP_bregx:
        return "rs";
    case DW_OP_bit_piece:
        return "uu";
    case DW_OP_implicit_value:
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        return "B";
    case DW_OP_deref:
    case DW_OP_dup ... DW_OP_over:
    case DW_OP_swap ... DW_OP_plus:
    case DW_OP_shl ... DW_OP_xor:
    case DW_OP_eq ... DW_OP_ne:
    case DW_OP_lit0 ... DW_OP_reg31:
    case DW_OP_nop:
    case DW_OP_form_tls_address:
    case DW_OP_call_frame_cfa:
    case DW_OP_stack_value:
    case DW_OP_GNU_push_tls_address:
    case DW_OP_GNU_uninit:
        return "";
    default:
        return NULL;
    }
}

static uint64_t read_operation_operand(struct cursor *cursor, char kind, unsigned address_size)
{
    static const char SIGNED_SIZES[] = "bhwq";
    const char *fixed = strchr(SIGNED_SIZES, kind);
    if (fixed)
        return cursor_signed(cursor, 1u << (fixed - SIGNED_SIZES));
    if (kind == 'a' || (kind >= '1' && kind <= '8'))
        return cursor_unsigned(cursor, kind == 'a' ? address_size : (unsigned)(kind - '0'));
    if (kind == 's')
        return cursor_sleb128(cursor);
    uint64_t number = cursor_uleb128(cursor);
    if (kind == 'B')
        cursor_take(cursor, number);
    return number;
}

bool cfi_operation_next(struct cursor *expression, unsigned address_size, Dwarf_Op *out)
{
    if (expression->failed || cursor_remaining(expression) == 0)
        return false;
    *out = (Dwarf_Op){.offset = expression->offset};
    out->atom = cursor_unsigned(expression, 1);
    const char *operands = cfi_operation_operands(out->atom);
    expression->failed |= !operands;
    if (operands && operands[0])
        out->number = read_operation_operand(expression, operands[0], address_size);
    if (operands && operands[0] && operands[1])
        out->number2 = read_operation_operand(expression, operands[1], address_size);
    return !expression->failed;
}
