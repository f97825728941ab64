#include "value/container.h"

/* The nodes of one variable, and of those the ones behind pointers. Both grow with the element
 * limit when that is over BUDGET_ELEMENTS. */
enum { HELD_BUDGET = 10000, FOLLOWED_BUDGET = 100, BUDGET_ELEMENTS = 200 };
enum { WRAPPER_LIMIT = 16 };

struct value_reader *value_reader_create(struct debug_info *debug)
{
    static const struct library_types library = {container_recognise,
                                                 container_adopt_declared_string};
    struct value_reader *reader = ARENA_NEW(debug->arena, struct value_reader);
    if (reader)
        reader->types = (struct types){.debug = debug, .arena = debug->arena, .library = &library};
    return reader;
}

struct types *value_reader_types(struct value_reader *reader)
{
    return &reader->types;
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
        !ARRAY_PUSH(reading->scope.types->arena, &reading->reader->queues[queue].jobs, *job))
        job->value->truncated = true;
    else
        reading->waiting |= 1u << queue;
}

size_t reading_add_children(struct reading *reading, struct value *value, uint64_t count)
{
    size_t granted = MIN(count, reading->budget);
    if (granted && !(value->children = arena_alloc(reading->scope.scratch, granted, sizeof *value)))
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

static inline bool read_tree(struct value_reader *reader, const struct scope *scope,
                             const struct object *object, const struct value_limits *limits,
                             struct value *out)
{
    struct reading reading = {.reader = reader, .scope = *scope, .limits = limits};
    struct item item = {.type = object->type, .view = object->view};
    if (object_is_bit_field(object)) {
        read_bit_field(&reading, object->view, object->field, out);
    } else {
        if (item.view.storage->in_memory)
            item.view = view_of_memory(scope, view_address(item.view), item.type->size);
        read_item(&reading, &item, out);
    }
    if (reading.waiting)
        run_jobs(&reading);
    return !scope->scratch->failed && !scope->types->arena->failed;
}

/* On x86_64, gcc clears more than 80 bytes with a string instruction, whose start alone is a
 * twentieth of a large report. */
static inline void start_value(struct value *out, const struct label *label)
{
    size_t half = sizeof *out / 2;
    memset(out, 0, half);
    memset((char *)out + half, 0, sizeof *out - half);
    out->label = label;
}

bool value_read_object(struct value_reader *reader, const struct scope *scope,
                       const struct object *object, const struct value_limits *limits,
                       struct value *out)
{
    field_prepare(scope->types, object->field);
    start_value(out, &object->field->label);
    return read_tree(reader, scope, object, limits, out);
}

bool value_read(struct value_reader *reader, const struct variable *variable,
                const struct activation *activation, const struct value_limits *limits,
                struct arena *scratch, struct value *out)
{
    struct scope scope = scope_of(&reader->types, activation, scratch);
    struct object object;
    enum value_status status = object_of_variable(&scope, variable, &object);
    if (!object.field)
        return false;
    start_value(out, &object.field->label);
    out->status = status;
    if (status == VALUE_OK)
        return read_tree(reader, &scope, &object, limits, out);
    struct value *earlier;
    if (variable_may_have_entry_value(variable) && object_at_entry(&scope, variable, &object) &&
        (out->at_entry = earlier = ARENA_NEW(scratch, struct value)))
        return value_read_object(reader, &scope, &object, limits, earlier);
    return !scratch->failed && !reader->types.arena->failed;
}

/* Before a variable's first reading, the type of its target is not known. */
static bool points_to_struct(const struct type *type)
{
    return (type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE) && type->target &&
           type->target->type && type->target->type->kind == TYPE_STRUCT;
}

bool value_identify(struct value_reader *reader, const struct variable *variable,
                    const struct activation *activation, struct arena *scratch,
                    struct value_identity *out)
{
    struct types *types = &reader->types;
    const struct field *field = variable_field(types, variable);
    struct scope scope = scope_of(types, activation, scratch);
    struct object object;
    if (!field || !points_to_struct(field->type) ||
        field->type->size != scope.debug->arch->word_size ||
        object_of_variable(&scope, variable, &object) != VALUE_OK ||
        object_number(&scope, &object, &out->target.address) != VALUE_OK)
        return false;
    out->label = &field->label;
    out->target.type = (uintptr_t)field->type;
    out->target.epoch = types->revisions + types->settlements;
    return true;
}
