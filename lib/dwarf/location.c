#include "dwarf/location.h"

#include "backends/code.h"
#include "dwarf/fixed_frame.h"
#include "dwarf/interposition.h"
#include "dwarf/line_table.h"
#include "dwarf/misdescribed.h"
#include "dwarf/scopes.h"
#include "dwarf/spared_registers.h"

static struct variable_location absent(enum value_status status)
{
    return (struct variable_location){.kind = LOCATION_ABSENT, .status = status};
}

static void classify(struct variable_location *location)
{
    const struct expression *expression = &location->expression;
    const Dwarf_Op *op = expression->ops;
    location->kind = LOCATION_COMPUTED;
    if (expression->count != 1)
        return;
    location->offset = op->number;
    if (op->atom == DW_OP_fbreg && expression->frame_base) {
        bool from_cfa = expression->frame_base->kind == LOCATION_CFA;
        location->kind = from_cfa ? LOCATION_CFA : LOCATION_FRAME;
    } else if (op->atom == DW_OP_call_frame_cfa) {
        location->kind = LOCATION_CFA;
        location->offset = 0;
    } else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
        location->kind = LOCATION_RELATIVE;
        location->dwarf_number = op->atom - DW_OP_breg0;
    } else if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) {
        location->kind = LOCATION_REGISTER;
        location->dwarf_number = op->atom - DW_OP_reg0;
    } else if (op->atom == DW_OP_regx) {
        location->kind = LOCATION_REGISTER;
        location->dwarf_number = op->number;
    } else if (op->atom == DW_OP_addr) {
        location->kind = LOCATION_ADDRESS;
        location->offset += expression->bias;
    } else if ((op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index) &&
               expression->operands) {
        location->kind = LOCATION_ADDRESS;
        location->offset = expression->operands->number;
    }
}

/* gcc describes an argument that the first instruction overwrites by an empty range. */
static int find_empty_range(Dwarf_Attribute *attribute, uint64_t address, Dwarf_Op **ops,
                            size_t *count)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0;
         (next = dwarf_getlocations(attribute, next, &base, &start, &end, ops, count)) > 0;)
        if (start == address && end == address)
            return 1;
    return 0;
}

void location_decode(const struct location_context *context, Dwarf_Attribute *attribute,
                     struct variable_location *out)
{
    const struct debug_module *owner = context->owner;
    uint64_t address = context->place ? location_address(context) - owner->bias : 0;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    /* Go writes expressions as blocks, which libdw takes only up to DWARF 3. A short block has the
     * very bytes of the newer form. */
    Dwarf_Attribute as_expression = *attribute;
    Dwarf_Block block;
    as_expression.form = DW_FORM_exprloc;
    if (attribute->form == DW_FORM_block1 && dwarf_formblock(attribute, &block) == 0 &&
        block.length < 0x80)
        attribute = &as_expression;
    int found = dwarf_getlocation_addr(attribute, address, &ops, &count, 1);
    if (!found && context->place && context->place->address == context->place->function_entry)
        found = find_empty_range(attribute, address, &ops, &count);
    *out =
        absent(found < 0 || count > EVALUATOR_MAX_STEPS ? VALUE_UNSUPPORTED : VALUE_OPTIMIZED_OUT);
    if (found <= 0 || count == 0 || count > EVALUATOR_MAX_STEPS)
        return;
    out->expression = (struct expression){.ops = ops,
                                          .count = count,
                                          .module = owner->module,
                                          .bias = owner->bias,
                                          .frame_base = context->frame_base};
    if (location_resolve_operands(context, attribute, &out->expression))
        classify(out);
    if (out->kind == LOCATION_ADDRESS && out->offset == owner->bias) /* discarded by the linker */
        *out = absent(VALUE_OPTIMIZED_OUT);
}

/* DW_FORM_dataN says nothing of a sign. gcc and LLVM write negative numbers as DW_FORM_sdata. */
static struct variable_location decode_constant(Dwarf_Attribute *attribute, uint64_t bias)
{
    struct variable_location out = {.kind = LOCATION_CONSTANT};
    unsigned form = dwarf_whatform(attribute);
    Dwarf_Block block;
    Dwarf_Sword number;
    const char *string;
    if (dwarf_formblock(attribute, &block) == 0) {
        out.bytes = block.data;
        out.size = block.length;
    } else if ((form == DW_FORM_sdata || form == DW_FORM_implicit_const) &&
               dwarf_formsdata(attribute, &number) == 0) {
        out.offset = number;
        out.is_negative = number < 0;
    } else if ((string = dwarf_formstring(attribute))) {
        out.bytes = (const uint8_t *)string;
        out.size = strlen(string) + 1;
        out.is_string = true;
    } else if (dwarf_formaddr(attribute, &out.offset) == 0) {
        out.offset += bias;
    } else if (dwarf_formudata(attribute, &out.offset) != 0) {
        return absent(VALUE_UNSUPPORTED);
    }
    return out;
}

static bool is_in_frame(const struct variable_location *location)
{
    if (!location->expression.count)
        return false;
    uint8_t first = location->expression.ops[0].atom;
    return first == DW_OP_fbreg || (first >= DW_OP_breg0 && first <= DW_OP_breg31);
}

bool location_is_static(const struct variable_location *location)
{
    const struct expression *expression = &location->expression;
    if (!expression->count)
        return false;
    uint8_t first = expression->ops[0].atom, last = expression->ops[expression->count - 1].atom;
    return first == DW_OP_addr || first == DW_OP_addrx || first == DW_OP_GNU_addr_index ||
           last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address;
}

static bool is_in_prologue(struct debug_info *debug, const struct place *place)
{
    struct function *function = place_function(place);
    if (!function)
        return false;
    if (!function->body) {
        uint64_t bias = function->unit->owner->bias;
        struct line_table *table = line_table_of(debug, function->unit);
        Dwarf_Addr base, start, end;
        function->body = function->entry;
        if (table && dwarf_ranges(&function->die, 0, &base, &start, &end) > 0)
            function->body =
                line_table_prologue_end(table, debug->arena, function->entry - bias, end) + bias;
    }
    return place->address >= function->entry && place->address < function->body;
}

/* A location that is no list is claimed for the whole function, but until the prologue has stored
 * the variable its slot holds stale bytes. Only what the caller passed on the stack is there. */
static bool is_not_stored_yet(const struct location_context *context, Dwarf_Attribute *attribute,
                              const struct variable_location *location)
{
    Dwarf_Block block;
    return is_in_frame(location) &&
           !(location->kind == LOCATION_CFA && (int64_t)location->offset >= 0) &&
           dwarf_formblock(attribute, &block) == 0 &&
           is_in_prologue(context->debug, context->place);
}

static bool is_entry_value(const struct expression *expression)
{
    return expression->count == 2 && (expression->ops[0].atom == DW_OP_entry_value ||
                                      expression->ops[0].atom == DW_OP_GNU_entry_value);
}

void location_decode_variable(const struct location_context *context, Dwarf_Die *die,
                              struct variable_location *out)
{
    Dwarf_Attribute attribute;
    *out = absent(VALUE_OPTIMIZED_OUT);
    if (dwarf_attr(die, DW_AT_location, &attribute)) {
        location_decode(context, &attribute, out);
        if (location_is_misdescribed(context, die, &attribute, out))
            *out = absent(VALUE_OPTIMIZED_OUT);
        out->outlives_call = spared_registers_are_used(context, die, &attribute, out);
        fixed_frame_anchor(context->frame_base, out);
        if (is_not_stored_yet(context, &attribute, out))
            *out = absent(VALUE_UNAVAILABLE);
        out->may_have_entry_value =
            dwarf_tag(die) == DW_TAG_formal_parameter && !is_entry_value(&out->expression);
    } else if (dwarf_attr_integrate(die, DW_AT_const_value, &attribute)) {
        *out = decode_constant(&attribute, context->owner->bias);
    } else if (dwarf_attr_integrate(die, DW_AT_location, &attribute)) {
        /* All instances share a static variable. Any other location is another instance's. */
        location_decode(context, &attribute, out);
        if (!location_is_static(out))
            *out = absent(VALUE_OPTIMIZED_OUT);
    }
    if (location_is_static(out))
        interposition_resolve(context, out);
}

bool location_of_thread_local(struct debug_info *debug, struct module *module, uint64_t offset,
                              struct variable_location *out)
{
    Dwarf_Op *ops = arena_alloc(debug->arena, 2, sizeof *ops);
    if (!ops)
        return false;
    ops[0] = (Dwarf_Op){.atom = DW_OP_constu, .number = offset};
    ops[1] = (Dwarf_Op){.atom = DW_OP_form_tls_address, .offset = 1};
    *out = (struct variable_location){.kind = LOCATION_COMPUTED,
                                      .expression = {.ops = ops, .count = 2, .module = module}};
    return true;
}

/* The memo for a DIE or attribute at a place. `is_new` tells the caller to fill it. */
static struct variable_location *memo_for(struct debug_info *debug, const void *subject,
                                          const struct place *place, bool *is_new)
{
    const void *key[] = {subject, place};
    struct map *memos = &debug->indexes->locations;
    struct variable_location *memo = map_get_bytes(memos, key, sizeof key);
    *is_new = false;
    if (memo)
        return memo;
    memo = ARENA_NEW(debug->arena, struct variable_location);
    *is_new = memo && map_put_bytes(memos, debug->arena, key, sizeof key, memo);
    return *is_new ? memo : NULL;
}

struct location_context location_context_at(struct debug_info *debug, struct debug_module *owner,
                                            const struct place *place)
{
    struct location_context context = {debug, owner, place, NULL};
    struct function *function = place_function(place);
    Dwarf_Attribute attribute;
    if (function && dwarf_attr(&function->die, DW_AT_frame_base, &attribute)) {
        bool is_new;
        struct variable_location *base = memo_for(debug, attribute.valp, place, &is_new);
        if (is_new) {
            location_decode(&context, &attribute, base);
            fixed_frame_measure(&context, base);
        }
        context.frame_base = base;
    }
    return context;
}

static const struct place *place_of(const struct evaluation *evaluation)
{
    return evaluation->activation ? evaluation->activation->place : NULL;
}

/* The file that dwz shares between modules has no addresses, so any module will do for it. */
static struct location_context context_for(const struct evaluation *evaluation, Dwarf_CU *unit,
                                           struct debug_module *no_module)
{
    struct debug_module *owner = debug_module_of_unit(evaluation->debug, unit);
    const struct place *place = place_of(evaluation);
    if (!owner && place)
        owner = debug_module_of(evaluation->debug, place->module);
    bool is_here = owner && place && place->module == owner->module;
    return location_context_at(evaluation->debug, owner ? owner : no_module,
                               is_here ? place : NULL);
}

const struct variable_location *location_of_attribute(const struct evaluation *evaluation,
                                                      Dwarf_Attribute *attribute)
{
    bool is_new;
    struct variable_location *location =
        memo_for(evaluation->debug, attribute->valp, place_of(evaluation), &is_new);
    if (is_new) {
        struct debug_module no_module = {0};
        struct location_context context = context_for(evaluation, attribute->cu, &no_module);
        location_decode(&context, attribute, location);
    }
    return location;
}

const struct variable_location *location_of_reference(const struct evaluation *evaluation,
                                                      const struct operand *reference)
{
    bool is_new;
    struct variable_location *location =
        memo_for(evaluation->debug, reference->die.addr, place_of(evaluation), &is_new);
    if (!is_new)
        return location;
    Dwarf_Die die = reference->die, type;
    struct debug_module no_module = {0};
    struct location_context context = context_for(evaluation, die.cu, &no_module);
    if (context.place && !dwarf_hasattr(&die, DW_AT_location))
        die = scopes_find_instance(context.place, &die);
    location_decode_variable(&context, &die, location);
    Dwarf_Attribute attribute;
    if (!dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) ||
        !location_number_type(evaluation->arch, &type, &location->integer_type))
        location->integer_type = (struct number_type){NUMBER_OPAQUE, 1};
    return location;
}

uint64_t location_address(const struct location_context *context)
{
    uint64_t address = context->place->address;
    return address + code_call_trailer(context->debug->arch, context->debug->memory, address + 1);
}
