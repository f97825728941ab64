#include "base/output.h"
#include "value/container.h"
#include "value/type_die.h"

/* The nodes of one variable, and of those the ones behind pointers. Both grow with the element
 * limit when that is over BUDGET_ELEMENTS. */
enum { HELD_BUDGET = 10000, FOLLOWED_BUDGET = 100, BUDGET_ELEMENTS = 200 };
enum { WRAPPER_LIMIT = 16 };

struct value_reader *value_reader_create(struct debug_info *debug)
{
    struct value_reader *reader = ARENA_NEW(debug->arena, struct value_reader);
    if (reader)
        reader->types = (struct types){.debug = debug, .arena = debug->arena};
    return reader;
}

static struct field *add_variable(struct value_reader *reader, const struct variable *variable)
{
    struct types *types = &reader->types;
    while (reader->variables.count <= variable->id) {
        if (!ARRAY_PUSH(types->arena, &reader->variables, NULL))
            return NULL;
    }
    Dwarf_Die die = variable->die, type = die_type(&die);
    struct field *field = field_create(types, variable->name, &type);
    if (field) {
        field->alignment = die_alignment(&die);
        field_prepare(types, field);
    }
    return reader->variables.items[variable->id] = field;
}

static inline struct field *variable_field(struct value_reader *reader,
                                           const struct variable *variable)
{
    module_turn_to(variable->module, PART_DWARF);
    reader->types.variable = variable;
    bool is_known = variable->id < reader->variables.count && reader->variables.items[variable->id];
    return is_known ? reader->variables.items[variable->id] : add_variable(reader, variable);
}

/* These can hold one another without adding a level to the tree. */
static void read_nested(struct reading *reading, const struct item *item, struct value *out)
{
    if (++reading->nesting > WRAPPER_LIMIT)
        out->truncated = true;
    else if (item->type->kind == TYPE_REFERENCE)
        read_reference(reading, item, out);
    else
        read_struct(reading, item, out);
    reading->nesting--;
}

void read_item(struct reading *reading, const struct item *item, struct value *out)
{
    switch (item->type->kind) {
    case TYPE_INTEGER:
    case TYPE_BOOLEAN:
    case TYPE_CHARACTER:
    case TYPE_FLOAT:
    case TYPE_COMPLEX:
    case TYPE_ENUM:
        read_scalar(reading, item, out);
        break;
    case TYPE_UNIT:
        out->value = "()";
        break;
    case TYPE_POINTER:
        read_pointer(reading, item, out);
        break;
    case TYPE_MEMBER_POINTER:
        read_member_pointer(reading, item, out);
        break;
    case TYPE_ARRAY:
        read_array(reading, item, out);
        break;
    case TYPE_REFERENCE:
    case TYPE_STRUCT:
        read_nested(reading, item, out);
        break;
    default:
        out->status = VALUE_UNSUPPORTED;
    }
}

void reading_defer(struct reading *reading, enum queue queue, const struct job *job)
{
    if (job->item.depth >= reading->limits->depth ||
        !ARRAY_PUSH(reading->types->arena, &reading->reader->queues[queue].jobs, *job))
        job->value->truncated = true;
    else
        reading->waiting |= 1u << queue;
}

size_t reading_add_children(struct reading *reading, struct value *value, uint64_t count)
{
    size_t granted = MIN(count, reading->budget);
    if (granted && !(value->children = arena_alloc(reading->scratch, granted, sizeof *value)))
        granted = 0;
    reading->budget -= granted;
    value->child_count = granted;
    value->truncated = granted < count;
    return granted;
}

static void run_jobs(struct reading *reading)
{
    uint64_t scale = MAX(reading->limits->elements, BUDGET_ELEMENTS);
    reading->budget = MIN(HELD_BUDGET * scale / BUDGET_ELEMENTS, UINT32_MAX);
    while (reading->waiting) {
        enum queue index = __builtin_ctz(reading->waiting);
        struct job_queue *queue = &reading->reader->queues[index];
        if (index == QUEUE_TARGETS)
            reading->budget = MIN(reading->budget, FOLLOWED_BUDGET * scale / BUDGET_ELEMENTS);
        struct job job = queue->jobs.items[queue->next++];
        if (queue->next == queue->jobs.count) {
            queue->next = queue->jobs.count = 0;
            reading->waiting &= ~(1u << index);
        }
        job.expand(reading, &job);
    }
}

/* Also settles the type of a variable-length array. */
static inline enum value_status locate(struct types *types, const struct variable *variable,
                                       const struct activation *activation, struct arena *scratch,
                                       struct type **type, struct object *out)
{
    enum value_status status =
        (*type)->variable_length ? type_settle(types, type, activation, scratch) : VALUE_OK;
    if (status == VALUE_OK)
        status = variable_locate(types->debug, variable, activation, (*type)->size, scratch, out);
    if (status == VALUE_OK && ((*type)->kind == TYPE_STRUCT || (*type)->kind == TYPE_ARRAY) &&
        out->in_memory && variable_is_in_argument_slot(variable, activation, out->address))
        status = argument_correct(types, *type, out);
    return status;
}

bool value_read(struct value_reader *reader, const struct variable *variable,
                const struct activation *activation, const struct value_limits *limits,
                struct arena *scratch, struct value *out)
{
    struct field *field = variable_field(reader, variable);
    if (!field)
        return false;
    struct types *types = &reader->types;
    struct object object;
    struct item item = {.type = field->type, .view.object = &object};
    *out = (struct value){.label = &field->label};
    out->status = locate(types, variable, activation, scratch, &item.type, &object);
    if (out->status == VALUE_OK) {
        struct reading reading = {.reader = reader,
                                  .types = types,
                                  .debug = types->debug,
                                  .activation = activation,
                                  .limits = limits,
                                  .scratch = scratch};
        if (object.in_memory)
            item.view = view_of_memory(&reading, object.address, item.type->size);
        read_item(&reading, &item, out);
        if (reading.waiting)
            run_jobs(&reading);
    }
    return !scratch->failed && !types->arena->failed;
}

bool value_extent(struct value_reader *reader, const struct variable *variable,
                  const struct activation *activation, struct arena *scratch, uint64_t *address,
                  uint64_t *size)
{
    struct field *field = variable_field(reader, variable);
    if (!field)
        return false;
    struct type *type = field->type;
    struct object object;
    if (locate(&reader->types, variable, activation, scratch, &type, &object) != VALUE_OK ||
        !object.in_memory || !type->size)
        return false;
    *address = object.address;
    *size = type->size;
    return true;
}

static struct field *field_at(struct types *types, struct type *type, uint64_t offset)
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

const char *value_path_at(struct value_reader *reader, const struct variable *variable,
                          uint64_t offset, struct arena *scratch)
{
    struct types *types = &reader->types;
    struct output out = output_to_string(scratch);
    struct field *field = variable_field(reader, variable);
    for (unsigned depth = 0; field && depth < TYPE_NESTING_LIMIT; depth++) {
        struct type *type = field_type(types, field);
        if (type->kind == TYPE_ARRAY && type->element->size && !type->element->variable_length) {
            output_char(&out, '[');
            output_unsigned(&out, offset / type->element->size);
            output_char(&out, ']');
            offset %= type->element->size;
            field = type->target;
        } else if ((field = field_at(types, type, offset))) {
            output_char(&out, '.');
            output_text(&out, field->label.name);
            offset -= field->offset;
        }
    }
    const char *path = output_string(&out);
    return path ? path : "";
}
