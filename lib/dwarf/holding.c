#include "dwarf/holding.h"

#include "dwarf/location.h"
#include "dwarf/scopes.h"

static bool names_register(const Dwarf_Op *op, uint64_t *number)
{
    *number = op->atom == DW_OP_regx ? op->number : (uint64_t)op->atom - DW_OP_reg0;
    return op->atom == DW_OP_regx || *number < 32;
}

static bool adds_to_register(const Dwarf_Op *op, uint64_t *number, uint64_t *addend)
{
    bool is_long = op->atom == DW_OP_bregx;
    *number = is_long ? op->number : (uint64_t)op->atom - DW_OP_breg0;
    *addend = is_long ? op->number2 : op->number;
    return is_long || *number < 32;
}

static bool reads_entry_value(const struct expression *expression, size_t index, uint64_t *number)
{
    uint8_t atom = expression->ops[index].atom;
    if ((atom != DW_OP_entry_value && atom != DW_OP_GNU_entry_value) || !expression->operands)
        return false;
    const struct operand *operand = &expression->operands[index];
    *number = operand->number;
    return operand->resolved && !operand->dereferenced;
}

/* Reads the operations in [first, end), which hold no piece. */
static bool read_holding(const struct arch *arch, const struct expression *expression, size_t first,
                         size_t end, struct holding *out)
{
    const Dwarf_Op *ops = expression->ops;
    uint64_t number;
    if (first + 1 == end && names_register(&ops[first], &number))
        return (out->slot = arch_slot(arch, number)) != NO_SLOT;
    if (first == end)
        return false;
    out->at_entry = reads_entry_value(expression, first, &number);
    if (!out->at_entry && !adds_to_register(&ops[first], &number, &out->addend))
        return false;
    if (++first < end && ops[first].atom == DW_OP_plus_uconst)
        out->addend += ops[first++].number;
    out->is_address = first == end;
    out->slot = arch_slot(arch, number);
    return out->slot != NO_SLOT &&
           (out->is_address || (first + 1 == end && ops[first].atom == DW_OP_stack_value));
}

size_t variable_holdings(const struct arch *arch, const struct variable *variable,
                         struct holding out[HOLDING_LIMIT])
{
    const struct expression *expression = &variable->location->expression;
    size_t count = 0, first = 0;
    uint64_t offset = 0;
    for (size_t i = 0; i < expression->count && count < HOLDING_LIMIT; i++) {
        const Dwarf_Op *op = &expression->ops[i];
        if (op->atom == DW_OP_bit_piece)
            return count;
        if (op->atom != DW_OP_piece)
            continue;
        out[count] = (struct holding){.offset = offset, .size = op->number};
        count += op->number && read_holding(arch, expression, first, i, &out[count]);
        offset += op->number;
        first = i + 1;
    }
    if (first)
        return count;
    *out = (struct holding){0};
    return read_holding(arch, expression, 0, expression->count, out);
}

uint64_t variable_slots_read(const struct arch *arch, const struct variable *variable)
{
    const struct expression *expression = &variable->location->expression;
    uint64_t slots = 0, number, addend;
    for (const Dwarf_Op *op = expression->ops; op < expression->ops + expression->count; op++)
        if ((names_register(op, &number) || adds_to_register(op, &number, &addend)) &&
            arch_slot(arch, number) != NO_SLOT)
            slots |= SLOT_BIT(arch_slot(arch, number));
    return slots;
}

const struct variable *variable_elsewhere(struct debug_info *debug, const struct variable *variable,
                                          const struct place *place, struct arena *arena)
{
    const struct function *function = place_function(place);
    struct variable *copy = ARENA_NEW(arena, struct variable);
    struct variable_location *location = ARENA_NEW(arena, struct variable_location);
    if (!function || !copy || !location || place->module != variable->module ||
        !module_turn_to(place->module, PART_DWARF))
        return NULL;
    struct location_context context = location_context_at(debug, function->unit->owner, place);
    *copy = *variable;
    copy->location = location;
    location_decode_variable(&context, &copy->die, location);
    return copy;
}
