#include "object/object.h"

#include "base/cursor.h"
#include "base/output.h"
#include "object/argument.h"
#include "object/type_die.h"

/* A variable that Go has moved to the heap is described as "&name", a pointer to it. */
static void show_as_moved(struct types *types, struct field *field)
{
    struct field *target =
        field->type->kind == TYPE_POINTER ? type_target(types, field->type) : NULL;
    struct type *reference = target ? ARENA_NEW(types->arena, struct type) : NULL;
    if (!reference)
        return;
    *reference = *field->type;
    reference->kind = TYPE_REFERENCE;
    field_prepare(types, target);
    field->type = reference;
    field->label.type = target->label.type;
}

static struct field *add_variable(struct types *types, const struct variable *variable)
{
    while (types->variables.count <= variable->id) {
        if (!ARRAY_PUSH(types->arena, &types->variables, NULL))
            return NULL;
    }
    Dwarf_Die die = variable->die, type = die_type(&die);
    struct field *field = field_create(types, variable->name, &type);
    if (field) {
        field->alignment = die.addr ? die_alignment(&die) : 0;
        field_prepare(types, field);
        if (*die_name(&die) == '&')
            show_as_moved(types, field);
    }
    return types->variables.items[variable->id] = field;
}

struct field *variable_field(struct types *types, const struct variable *variable)
{
    types_turn_to(types, variable->module, variable->die);
    bool is_known = variable->id < types->variables.count && types->variables.items[variable->id];
    return is_known ? types->variables.items[variable->id] : add_variable(types, variable);
}

enum value_status object_of_variable(const struct scope *scope, const struct variable *variable,
                                     struct object *out)
{
    struct types *types = scope->types;
    const struct activation *activation = scope->activation;
    struct storage *storage = arena_grow(scope->scratch, NULL, 0, sizeof *storage);
    struct field *field = storage ? variable_field(types, variable) : NULL;
    *out = (struct object){field ? field->type : NULL, {storage, 0}, field};
    if (!field)
        return VALUE_UNAVAILABLE;
    enum value_status status = out->type->variable_length
                                   ? type_settle(types, &out->type, activation, scope->scratch)
                                   : VALUE_OK;
    if (status == VALUE_OK)
        status = variable_locate(scope->debug, variable, activation, out->type->size,
                                 scope->scratch, storage);
    if (status != VALUE_OK || !storage->in_memory)
        return status;
    storage->size = 0; /* nothing has been fetched yet */
    bool is_aggregate = out->type->kind == TYPE_STRUCT || out->type->kind == TYPE_ARRAY;
    return is_aggregate && variable_is_in_argument_slot(variable, activation, storage->address)
               ? argument_correct(types, out->type, storage)
               : VALUE_OK;
}

bool object_at_entry(const struct scope *scope, const struct variable *variable, struct object *out)
{
    struct field *field =
        variable->role == ROLE_ARGUMENT && scope->activation && scope->activation->caller
            ? variable_field(scope->types, variable)
            : NULL;
    struct storage storage;
    if (!field || field->type->kind == TYPE_STRUCT || field->type->kind == TYPE_ARRAY ||
        variable_locate_at_entry(scope->debug, variable, scope->activation, field->type->size,
                                 scope->scratch, &storage) != VALUE_OK)
        return false;
    *out = object_of_bytes(scope, field, storage.bytes);
    return true;
}

struct object object_at(const struct scope *scope, struct field *field, uint64_t address)
{
    return (struct object){field_type(scope->types, field), view_of_address(scope, address), field};
}

struct object object_of_bytes(const struct scope *scope, struct field *field, const uint8_t *bytes)
{
    struct type *type = field_type(scope->types, field);
    return (struct object){type, view_of_bytes(scope, bytes, type->size), field};
}

struct object object_of_number(const struct scope *scope, struct field *field, uint64_t number)
{
    struct type *type = field_type(scope->types, field);
    size_t size = MIN(type->size, INTEGER_MAX_SIZE), low_size = MIN(size, sizeof number);
    uint8_t bytes[INTEGER_MAX_SIZE];
    memset(bytes, type->is_signed && (int64_t)number < 0 ? 0xff : 0, sizeof bytes);
    bytes_store(bytes + (type->big_endian ? size - low_size : 0), low_size, type->big_endian,
                number);
    return (struct object){type, view_of_bytes(scope, bytes, size), field};
}

/* Where a virtual base lies depends on the whole object, so DWARF gives an expression for it. */
static enum value_status enter_virtual_base(const struct scope *scope,
                                            const struct virtual_path *path, struct view *view)
{
    if (!view->storage->in_memory)
        return VALUE_OPTIMIZED_OUT;
    uint64_t address = view_address(*view);
    for (; path; path = path->next) {
        Dwarf_Attribute location = path->location;
        enum value_status status = attribute_evaluate(scope->debug, &location, scope->activation,
                                                      address + path->offset, true, &address);
        if (status != VALUE_OK)
            return status;
    }
    *view = view_of_address(scope, address);
    return VALUE_OK;
}

enum value_status object_field(const struct scope *scope, const struct object *parent,
                               struct field *field, struct object *out)
{
    *out = (struct object){field_type(scope->types, field), parent->view, field};
    enum value_status status = field->misplaced ? VALUE_UNSUPPORTED : VALUE_OK;
    if (status == VALUE_OK && field->virtual_path)
        status = enter_virtual_base(scope, field->virtual_path, &out->view);
    if (!field->bit_size)
        out->view.offset += field->offset;
    return status;
}

struct field *type_member(struct types *types, struct type *type, const char *name)
{
    type_load_fields(types, type);
    for (size_t i = 0; i < type->fields.count; i++)
        if (strcmp(type->fields.items[i].label.name, name) == 0)
            return &type->fields.items[i];
    return NULL;
}

struct field *type_member_at(struct types *types, struct type *type, uint64_t offset)
{
    type_load_fields(types, type);
    for (size_t i = 0; i < type->fields.count; i++) {
        struct field *field = &type->fields.items[i];
        uint64_t size = field->bit_size ? (field->bit_offset + field->bit_size + 7u) / 8
                                        : field_type(types, field)->size;
        if (!field->virtual_path && !field->misplaced && offset >= field->offset &&
            offset - field->offset < size)
            return field;
    }
    return NULL;
}

enum value_status object_index(const struct scope *scope, const struct object *object,
                               int64_t index, struct object *out)
{
    struct type *type = object->type;
    if (type->kind == TYPE_ARRAY) {
        struct view element = view_at(object->view, (uint64_t)index * type->element->size);
        *out = (struct object){type->element, element, type->target};
        return VALUE_OK;
    }
    bool points = type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE;
    struct field *target = points ? type_target(scope->types, type) : NULL;
    uint64_t address = 0;
    enum value_status status = target ? object_number(scope, object, &address) : VALUE_UNSUPPORTED;
    if (status == VALUE_OK)
        *out = object_at(scope, target, address + (uint64_t)index * target->type->size);
    return status;
}

enum value_status object_number(const struct scope *scope, const struct object *object,
                                uint64_t *out)
{
    const struct type *type = object->type;
    uint8_t bytes[INTEGER_MAX_SIZE];
    if (!type->size || type->size > 8 || type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY)
        return VALUE_UNSUPPORTED;
    if (object_is_bit_field(object)
            ? !view_bit_field(scope, object->view, object->field, bytes)
            : view_copy(scope, object->view, bytes, type->size) != type->size)
        return view_unknown_status(object->view);
    *out = bytes_load(bytes, type->size, type->big_endian);
    if (type->is_signed)
        *out = sign_extend(*out, 8 * type->size);
    return VALUE_OK;
}

const char *field_path_at(struct types *types, struct field *field, uint64_t offset,
                          struct arena *arena)
{
    struct output out = output_to_string(arena);
    for (unsigned depth = 0; field && depth < TYPE_NESTING_LIMIT; depth++) {
        struct type *type = field_type(types, field);
        if (type->kind == TYPE_ARRAY && type->element->size && !type->element->variable_length) {
            output_char(&out, '[');
            output_unsigned(&out, offset / type->element->size);
            output_char(&out, ']');
            offset %= type->element->size;
            field = type->target;
        } else if ((field = type_member_at(types, type, offset))) {
            output_char(&out, '.');
            output_text(&out, field->label.name);
            offset -= field->offset;
        }
    }
    const char *path = output_string(&out);
    return path ? path : "";
}
