#include "dwarf/misdescribed.h"

#include "dwarf/scopes.h"

/* Whether an operation pushes a slot's address. Only LLVM has a register for its frame base or,
 * where it has put off a function's prologue, an offset from the CFA. */
static bool is_llvm_slot(const struct expression *expression, size_t index)
{
    const struct variable_location *base = expression->frame_base;
    uint8_t opcode = expression->ops[index].atom;
    if (base && base->kind == LOCATION_COMPUTED)
        return opcode == DW_OP_fbreg && base->expression.ops[0].atom == DW_OP_call_frame_cfa;
    return base && base->kind == LOCATION_REGISTER &&
           (opcode == DW_OP_fbreg || opcode == DW_OP_breg0 + base->dwarf_number);
}

/* 0 unless the variable is a number or an enum. */
static uint64_t number_size(Dwarf_Die *variable, bool *is_integer)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    uint64_t size = 0, encoding = 0;
    if (!dwarf_formref_die(dwarf_attr_integrate(variable, DW_AT_type, &attribute), &type) ||
        dwarf_peel_type(&type, &type) != 0 ||
        (dwarf_tag(&type) != DW_TAG_base_type && dwarf_tag(&type) != DW_TAG_enumeration_type))
        return 0;
    die_number(&type, DW_AT_byte_size, &size);
    die_number(&type, DW_AT_encoding, &encoding);
    *is_integer = encoding != DW_ATE_float && encoding != DW_ATE_complex_float;
    return size;
}

/* Whether the operations after `index` convert their number before they read memory or end a piece.
 * Only numbers are converted, never addresses. */
static bool is_converted_next(const struct expression *expression, size_t index)
{
    while (++index < expression->count) {
        uint8_t opcode = expression->ops[index].atom;
        if (opcode == DW_OP_convert || opcode == DW_OP_deref || opcode == DW_OP_deref_size ||
            opcode == DW_OP_piece || opcode == DW_OP_bit_piece)
            return opcode == DW_OP_convert;
    }
    return false;
}

/* LLVM 14 can leave out the DW_OP_deref of a spilled number, and so computes with its address. */
static bool lacks_dereference(Dwarf_Die *variable, const struct expression *expression)
{
    bool is_integer;
    for (size_t i = 0; i + 1 < expression->count; i++) {
        uint8_t next = expression->ops[i + 1].atom;
        if (!is_llvm_slot(expression, i) || next == DW_OP_deref || next == DW_OP_deref_size)
            continue;
        if (is_converted_next(expression, i) ||
            (expression->ops[expression->count - 1].atom == DW_OP_stack_value &&
             number_size(variable, &is_integer)))
            return true;
    }
    return false;
}

/* So it does for the frame of a coroutine, which is on the heap. */
static bool is_coroutine_frame(Dwarf_Die *variable, const struct variable_location *location)
{
    const char *name = location->kind == LOCATION_FRAME ? dwarf_diename(variable) : NULL;
    return name && !strcmp(name, "__coro_frame");
}

/* For the low half of a big-endian slot, LLVM 14 adds 4 to the slot's contents, not its address. */
static bool offsets_contents(const struct expression *expression)
{
    const Dwarf_Op *ops = expression->ops;
    for (size_t i = 0; i + 2 < expression->count; i++)
        if (is_llvm_slot(expression, i) && ops[i + 1].atom == DW_OP_deref_size &&
            ops[i + 1].number == 8 && ops[i + 2].atom == DW_OP_plus_uconst &&
            ops[i + 2].number == 4)
            return true;
    return false;
}

/* A narrow integer that was widened lies at the far end of a big-endian slot or floating-point
 * register. LLVM's lists and gcc name the near end all the same, as they do if it was not. */
static bool may_be_widened(const struct arch *arch, Dwarf_Die *variable, bool is_list,
                           const struct variable_location *location)
{
    const struct expression *expression = &location->expression;
    const Dwarf_Op *ops = expression->ops;
    bool has_addend = expression->count == 2 && ops[1].atom == DW_OP_plus_uconst;
    bool in_slot = is_list && (expression->count == 1 || has_addend) && is_llvm_slot(expression, 0);
    bool in_register = location->kind == LOCATION_REGISTER &&
                       location->dwarf_number < arch->register_count &&
                       arch->registers[location->dwarf_number].floating;
    bool is_integer = false;
    uint64_t size = in_slot || in_register ? number_size(variable, &is_integer) : 0;
    uint64_t offset = ops[0].number + (has_addend ? ops[1].number : 0);
    return size && size < arch->word_size && is_integer &&
           (in_register || offset % (size < 4 ? 4 : 8) == 0);
}

/* gcc does not follow an integer argument that takes two registers, and names them for the whole
 * function. LLVM gives aarch64's zero register the number of the stack pointer. */
static bool is_in_wrong_pair(const struct arch *arch, Dwarf_Die *variable, bool is_list,
                             const struct expression *expression)
{
    if (expression->count != 4 || expression->ops[1].atom != DW_OP_piece)
        return false;
    bool is_integer = false, is_suspect = false;
    for (size_t i = 0; i < expression->count; i += 2) {
        uint8_t opcode = expression->ops[i].atom;
        if (opcode >= DW_OP_reg0 && opcode <= DW_OP_reg31)
            is_suspect |= !is_list || arch_slot(arch, opcode - DW_OP_reg0) == arch->sp_slot;
    }
    return is_suspect && number_size(variable, &is_integer) && is_integer;
}

/* gcc aligns a local beyond the stack's alignment at run time, and then claims for the whole
 * function the register in which it first worked the address out. */
static bool is_in_passing_register(const struct location_context *context, Dwarf_Die *variable,
                                   const struct variable_location *location)
{
    const struct arch *arch = context->debug->arch;
    struct function *function = place_function(context->place);
    if (location->kind != LOCATION_RELATIVE || !function || dwarf_tag(variable) != DW_TAG_variable)
        return false;
    int slot = arch_slot(arch, location->dwarf_number);
    return slot != NO_SLOT && slot != arch->sp_slot && !(arch->callee_saved & SLOT_BIT(slot)) &&
           unit_is_from_gcc(function->unit);
}

/* An ms_abi function gets the address of whatever does not fit a register, against the rules that
 * argument_correct knows. LLVM names the slot of that address. */
static bool is_windows_argument(const struct location_context *context, Dwarf_Die *variable,
                                const struct expression *expression)
{
    enum { LLVM_WIN64_CONVENTION = 0xc1 };
    struct function *function = place_function(context->place);
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    uint64_t convention, size;
    return expression->count == 1 && is_llvm_slot(expression, 0) && function &&
           die_number(&function->die, DW_AT_calling_convention, &convention) &&
           convention == LLVM_WIN64_CONVENTION && dwarf_tag(variable) == DW_TAG_formal_parameter &&
           dwarf_formref_die(dwarf_attr_integrate(variable, DW_AT_type, &attribute), &type) &&
           (dwarf_aggregate_size(&type, &size) != 0 || size > 8 || size & (size - 1));
}

bool location_is_misdescribed(const struct location_context *context, Dwarf_Die *variable,
                              Dwarf_Attribute *attribute, const struct variable_location *location)
{
    const struct arch *arch = context->debug->arch;
    Dwarf_Block block;
    if (location->kind == LOCATION_ABSENT || location->kind == LOCATION_CFA)
        return false;
    bool is_list = dwarf_formblock(attribute, &block) != 0;
    return lacks_dereference(variable, &location->expression) ||
           is_coroutine_frame(variable, location) ||
           is_windows_argument(context, variable, &location->expression) ||
           is_in_wrong_pair(arch, variable, is_list, &location->expression) ||
           (!is_list && is_in_passing_register(context, variable, location)) ||
           (arch->big_endian && (offsets_contents(&location->expression) ||
                                 may_be_widened(arch, variable, is_list, location)));
}

bool variable_is_in_argument_slot(const struct variable *variable,
                                  const struct activation *activation, uint64_t address)
{
    const struct expression *expression = &variable->location->expression;
    return activation && activation->cfa && address >= activation->cfa && expression->count == 1 &&
           is_llvm_slot(expression, 0);
}
