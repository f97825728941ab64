#include "dwarf/entry_value.h"

#include "dwarf/location.h"
#include "dwarf/scopes.h"
#include "dwarf/site_index.h"

#define NO_REGISTER UINT64_MAX

struct call_parameter {
    uint64_t dwarf_number; /* of the register that passes it */
    const void *formal;    /* the callee's DIE for it, if it is not passed at all */
    struct expression value, data;
};

struct call_parameters {
    struct variable_location target; /* of an indirect call */
    ARRAY(struct call_parameter) list;
};

static struct variable_location decode_either(const struct location_context *context,
                                              Dwarf_Die *die, unsigned name, unsigned gnu_name)
{
    Dwarf_Attribute attribute;
    struct variable_location location = {0};
    if (dwarf_attr(die, name, &attribute) || dwarf_attr(die, gnu_name, &attribute))
        location_decode(context, &attribute, &location);
    return location;
}

static struct call_parameter decode_parameter(const struct location_context *context,
                                              Dwarf_Die *die)
{
    struct call_parameter parameter = {
        .dwarf_number = NO_REGISTER,
        .value =
            decode_either(context, die, DW_AT_call_value, DW_AT_GNU_call_site_value).expression,
        .data = decode_either(context, die, DW_AT_call_data_value, DW_AT_GNU_call_site_data_value)
                    .expression,
    };
    struct variable_location where = decode_either(context, die, DW_AT_location, DW_AT_location);
    if (where.kind == LOCATION_REGISTER)
        parameter.dwarf_number = where.dwarf_number;
    Dwarf_Die formal;
    if (die_reference(die, DW_AT_call_parameter, &formal) ||
        die_reference(die, DW_AT_abstract_origin, &formal))
        parameter.formal = die_origin(&formal).addr;
    return parameter;
}

static bool decode_site(struct debug_info *debug, const struct place *place, struct call_site *site)
{
    struct call_parameters *parameters = ARENA_NEW(debug->arena, struct call_parameters);
    if (!parameters)
        return false;
    struct function *function = place_function(place);
    struct location_context context = location_context_at(debug, function->unit->owner, place);
    parameters->target =
        decode_either(&context, &site->die, DW_AT_call_target, DW_AT_GNU_call_site_target);
    FOR_EACH_CHILD (child, &site->die) {
        if (!ARRAY_PUSH(debug->arena, &parameters->list, decode_parameter(&context, &child)))
            return false;
    }
    if (!site->has_destination && !site->is_tail)
        site->destination = destination_of_call(debug, function, site, site->pc);
    site->parameters = parameters;
    return true;
}

static bool site_calls(const struct call_site *site, const struct evaluation *in_caller,
                       const struct function *callee)
{
    if (site->destination.kind != DESTINATION_UNKNOWN)
        return site->destination.address == callee->entry;
    struct number target;
    return evaluator_compute(in_caller, &site->parameters->target.expression, NULL, &target) ==
               VALUE_OK &&
           module_set_function_start(in_caller->debug->modules, (uint64_t)target.bits) ==
               callee->entry;
}

static const struct expression *find_expression(const struct call_parameters *parameters,
                                                const struct operand *wanted)
{
    for (size_t i = 0; i < parameters->list.count; i++) {
        const struct call_parameter *parameter = &parameters->list.items[i];
        if (wanted->die.addr ? parameter->formal == wanted->die.addr
                             : parameter->dwarf_number == wanted->number)
            return wanted->dereferenced ? &parameter->data : &parameter->value;
    }
    return NULL;
}

/* The caller's number as the callee would have read it. Floating-point bits lie at one end of their
 * register or the other, so they are taken only at their own size. */
static bool retype(struct number *number, const struct operand *wanted)
{
    size_t size = wanted->dereferenced ? wanted->size : wanted->type.size;
    bool integers = number_is_integer(number) && wanted->type.kind < NUMBER_FLOAT;
    if (!integers && number->type.size != size)
        return false;
    wide_bits bits = number_make((struct number_type){NUMBER_UNSIGNED, size}, number->bits).bits;
    *number = number_make(wanted->type, bits);
    return true;
}

/* The site of the call that an activation is making, with its parameters decoded; or NULL. */
static struct call_site *site_in_progress(struct debug_info *debug, const struct activation *caller)
{
    struct call_site *site =
        site_index_find(debug, place_function(caller->place), caller->place->address + 1);
    return site && (site->parameters || decode_site(debug, caller->place, site)) ? site : NULL;
}

const struct expression *entry_value_passed_in(struct debug_info *debug,
                                               const struct activation *caller,
                                               uint64_t dwarf_number)
{
    const struct call_site *site = site_in_progress(debug, caller);
    return site ? find_expression(site->parameters, &(struct operand){.number = dwarf_number})
                : NULL;
}

enum value_status entry_value_find(const struct evaluation *evaluation,
                                   const struct operand *wanted, struct number *out)
{
    struct debug_info *debug = evaluation->debug;
    const struct activation *callee = evaluation->activation;
    const struct activation *caller = callee ? callee->caller : NULL;
    if (!caller || evaluation->nesting >= EVALUATOR_MAX_NESTING)
        return VALUE_OPTIMIZED_OUT;
    struct function *function = place_function(callee->place);
    struct call_site *site = site_in_progress(debug, caller);
    if (!function || !site)
        return VALUE_OPTIMIZED_OUT;
    struct evaluation in_caller = evaluation_in(debug, caller, evaluation->steps);
    in_caller.nesting = evaluation->nesting + 1;
    const struct expression *expression = find_expression(site->parameters, wanted);
    struct number number;
    if (!expression || !site_calls(site, &in_caller, function) ||
        tail_calls_may_reenter(debug, function) ||
        evaluator_compute(&in_caller, expression, NULL, &number) != VALUE_OK ||
        !retype(&number, wanted))
        return VALUE_OPTIMIZED_OUT;
    *out = number;
    return VALUE_OK;
}

/* The register in which a parameter arrives. Its list starts with that, if with anything. */
static uint64_t register_at_entry(const struct function *function, Dwarf_Die *parameter)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr base, start, end, entry = function->entry - function->unit->owner->bias;
    Dwarf_Op *ops;
    size_t count;
    if (dwarf_tag(parameter) != DW_TAG_formal_parameter ||
        dwarf_getlocations(dwarf_attr(parameter, DW_AT_location, &attribute), 0, &base, &start,
                           &end, &ops, &count) <= 0 ||
        (start != entry && end != (Dwarf_Addr)-1) || count != 1)
        return NO_REGISTER;
    return ops->atom >= DW_OP_reg0 && ops->atom <= DW_OP_reg31 ? (uint64_t)ops->atom - DW_OP_reg0
           : ops->atom == DW_OP_regx                           ? ops->number
                                                               : NO_REGISTER;
}

/* If a function starts with `a = b`, LLVM has both in b's register from its first instruction. And
 * the part that gcc splits off a function is entered after the source's entry. */
static uint64_t find_passing_register(const struct place *place, Dwarf_Die *parameter)
{
    struct function *function = place_function(place);
    uint64_t wanted = function ? register_at_entry(function, parameter) : NO_REGISTER;
    const struct symbol *symbol =
        wanted == NO_REGISTER ? NULL : module_symbol_at(place->module, function->entry);
    if (!symbol || strstr(symbol->name, ".part."))
        return NO_REGISTER;
    bool is_own = false; /* and not that of an inlined function */
    FOR_EACH_CHILD (child, &function->die) {
        is_own |= child.addr == parameter->addr;
        if (child.addr != parameter->addr && register_at_entry(function, &child) == wanted)
            return NO_REGISTER;
    }
    return is_own ? wanted : NO_REGISTER;
}

enum value_status entry_value_of_argument(const struct evaluation *evaluation,
                                          const struct variable *argument, size_t size,
                                          struct number *out)
{
    const struct arch *arch = evaluation->arch;
    struct variable_location *location = argument->location;
    Dwarf_Die die = argument->die;
    if (!location->knows_passing_register) {
        location->knows_passing_register = true;
        uint64_t found = find_passing_register(evaluation->activation->place, &die);
        location->passing_register = MIN(found, UINT16_MAX);
        location->may_have_entry_value &= found != NO_REGISTER;
    }
    struct operand wanted = {.number = location->passing_register};
    if (wanted.number >= arch->register_count || !size || size > arch->word_size)
        return VALUE_OPTIMIZED_OUT;
    bool is_floating = arch->registers[wanted.number].floating;
    wanted.type = (struct number_type){is_floating ? NUMBER_FLOAT : NUMBER_UNSIGNED, size};
    return is_floating && size != 4 && size != 8 ? VALUE_OPTIMIZED_OUT
                                                 : entry_value_find(evaluation, &wanted, out);
}
