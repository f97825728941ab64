/* Values that DWARF gives by referring to another variable or to an expression. */
#include "dwarf/location.h"

static enum value_status read_storage(const struct evaluation *evaluation,
                                      const struct storage *storage, struct number_type type,
                                      struct number *out)
{
    if (storage->in_memory)
        return evaluation_read_memory(evaluation, storage->address, type, out);
    if (storage->known || storage->size < type.size)
        return VALUE_OPTIMIZED_OUT;
    *out = number_load(type, storage->bytes, evaluation->arch->big_endian);
    return VALUE_OK;
}

enum value_status location_read_integer(const struct evaluation *evaluation,
                                        const struct operand *reference, struct number *out)
{
    const struct variable_location *location = location_of_reference(evaluation, reference);
    if (!location || location->integer_type.kind >= NUMBER_FLOAT ||
        evaluation->nesting >= EVALUATOR_MAX_NESTING)
        return VALUE_UNSUPPORTED;
    struct evaluation nested = *evaluation;
    nested.nesting++;
    struct arena scratch = {0};
    struct storage storage;
    enum value_status status =
        location_locate(&nested, location, location->integer_type.size, &scratch, &storage);
    if (status == VALUE_OK)
        status = read_storage(evaluation, &storage, location->integer_type, out);
    if (status == VALUE_OK)
        number_convert(out, (struct number_type){NUMBER_SIGNED, NUMBER_MAX_SIZE});
    evaluation->debug->arena->failed |= scratch.failed;
    arena_destroy(&scratch);
    return status;
}

enum value_status storage_of_implicit_pointer(struct debug_info *debug,
                                              const struct implicit_pointer *pointer,
                                              const struct activation *activation, size_t size,
                                              struct arena *scratch, struct storage *out)
{
    unsigned steps = 0;
    struct evaluation evaluation = evaluation_in(debug, activation, &steps);
    const struct variable_location *location =
        location_of_reference(&evaluation, &(struct operand){.die = pointer->target});
    return location ? location_locate(&evaluation, location, size, scratch, out)
                    : VALUE_UNAVAILABLE;
}

static enum value_status evaluate(const struct evaluation *evaluation, Dwarf_Attribute *attribute,
                                  const uint64_t *initial, struct number *out)
{
    struct operand reference = {0};
    if (dwarf_formref_die(attribute, &reference.die))
        return location_read_integer(evaluation, &reference, out);
    const struct variable_location *location = location_of_attribute(evaluation, attribute);
    if (!location || location->kind == LOCATION_ABSENT)
        return location ? location->status : VALUE_UNAVAILABLE;
    return evaluator_compute(evaluation, &location->expression, initial, out);
}

enum value_status attribute_evaluate(struct debug_info *debug, Dwarf_Attribute *attribute,
                                     const struct activation *activation, uint64_t object_address,
                                     bool push_object, uint64_t *value)
{
    switch (dwarf_whatform(attribute)) {
    case DW_FORM_sdata:
    case DW_FORM_implicit_const:
        return dwarf_formsdata(attribute, (Dwarf_Sword *)value) ? VALUE_UNSUPPORTED : VALUE_OK;
    case DW_FORM_udata:
    case DW_FORM_data1:
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
        return dwarf_formudata(attribute, value) ? VALUE_UNSUPPORTED : VALUE_OK;
    }
    unsigned steps = 0;
    struct evaluation evaluation = evaluation_in(debug, activation, &steps);
    evaluation.object_address = &object_address;
    struct number number = {0};
    enum value_status status =
        evaluate(&evaluation, attribute, push_object ? &object_address : NULL, &number);
    if (status == VALUE_OK)
        *value = (uint64_t)number.bits;
    return status;
}
