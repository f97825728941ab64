#include "dwarf/spared_registers.h"

#include "dwarf/scopes.h"
#include "dwarf/site_index.h"

static bool may_use_scratch_registers(const struct variable_location *location)
{
    return location->kind == LOCATION_REGISTER || location->kind == LOCATION_RELATIVE ||
           location->kind == LOCATION_COMPUTED;
}

/* A location that is no list may be just where a variable once was. But gcc does follow an argument
 * that comes in one register. */
static bool is_tracked(Dwarf_Die *variable, Dwarf_Attribute *attribute,
                       const struct variable_location *location)
{
    Dwarf_Block block;
    return dwarf_formblock(attribute, &block) != 0 ||
           (location->kind == LOCATION_REGISTER && dwarf_tag(variable) == DW_TAG_formal_parameter);
}

/* gcc ends an entry one byte before the return address if the call overwrites what it uses. It
 * describes call sites only where it tracks variables in that way. */
bool spared_registers_are_used(const struct location_context *context, Dwarf_Die *variable,
                               Dwarf_Attribute *attribute, const struct variable_location *location)
{
    struct function *function = place_function(context->place);
    if (!function || !may_use_scratch_registers(location) || !unit_is_from_gcc(function->unit) ||
        !is_tracked(variable, attribute, location))
        return false;
    uint64_t pc = context->place->address + 1;
    Dwarf_Op *after;
    size_t count;
    return dwarf_getlocation_addr(attribute, location_address(context) + 1 - context->owner->bias,
                                  &after, &count, 1) > 0 &&
           after == location->expression.ops && site_index_find(context->debug, function, pc);
}

static bool load_context(const struct debug_info *debug, const struct register_origin *origin,
                         struct registers *out)
{
    if (!origin->signal_frame)
        return debug->arch->load_registers(origin->notes, out);
    struct signal_frame frame;
    if (!debug->arch->read_signal_frame(origin, debug->memory, &frame))
        return false;
    *out = frame.interrupted;
    return true;
}

const struct saved_registers *spared_registers_of(struct debug_info *debug,
                                                  const struct activation *activation,
                                                  struct arena *scratch)
{
    const struct saved_registers *own = activation->registers;
    struct registers all = {0};
    if (!own || !own->origin.follows_context || !activation->cfa ||
        !load_context(debug, &own->origin, &all) ||
        all.known & debug->arch->callee_saved & ~own->known)
        return NULL;
    /* Anything from another unit, such as a profiling hook, may save the register and reuse it. */
    struct function *stopped = function_at(debug, all.pc);
    if (!stopped || stopped->unit != place_function(activation->place)->unit)
        return NULL;
    uint64_t value;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if (saved_registers_get(own, slot, &value))
            registers_set(&all, slot, value);
    all.origin = own->origin;
    all.origin.whole_context = true;
    return registers_save(&all, scratch);
}
