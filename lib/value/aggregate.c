/* Structs, variants, arrays, and what all sequences share. */
#include "base/cursor.h"
#include "base/text.h"
#include "value/container.h"

void read_field(struct reading *reading, const struct item *parent, struct field *field,
                struct value *out)
{
    struct object member;
    out->status = object_field(&reading->scope, &(struct object){parent->type, parent->view, NULL},
                               field, &member);
    if (out->status != VALUE_OK)
        return;
    if (field->bit_size)
        read_bit_field(reading, member.view, field, out);
    else
        read_item(reading,
                  &(struct item){member.type, member.view, parent->depth, parent->followed}, out);
}

static void expand_members(struct reading *reading, const struct job *job)
{
    struct type *type = job->item.type;
    size_t count = reading_add_children(reading, job->value, type->fields.count);
    job->value->truncated |= type->is_cut;
    struct view view = view_fetch(&reading->scope, job->item.view, type->size);
    for (size_t i = 0; i < count; i++) {
        struct value *child = &job->value->children[i];
        struct field *field = &type->fields.items[i];
        field_prepare(reading->scope.types, field);
        child->label = &field->label;
        bool is_plain = !(field->bit_size || field->misplaced || field->virtual_path);
        struct item item = {is_plain ? field->type : type,
                            view_at(view, is_plain ? field->offset : 0), job->item.depth + 1,
                            job->item.followed};
        if (is_plain)
            read_item(reading, &item, child);
        else
            read_field(reading, &item, field, child);
    }
}

static void read_members(struct reading *reading, const struct item *item, struct value *out)
{
    out->shape = SHAPE_STRUCT;
    if (item->type->fields.count)
        reading_defer(reading, QUEUE_MEMBERS,
                      &(struct job){.expand = expand_members, .value = out, .item = *item});
}

/* Of a 128-bit tag only the low half is kept, so the high half has to add nothing. */
static bool read_tag(struct reading *reading, const struct item *item, uint64_t *tag)
{
    struct field *field = item->type->tag;
    const struct type *type = field_type(reading->scope.types, field);
    uint8_t bytes[16];
    if (type->size != sizeof bytes)
        return view_number(&reading->scope, item->view, field, tag);
    if (view_copy(&reading->scope, view_at(item->view, field->offset), bytes, 16) != 16)
        return false;
    *tag = bytes_load(bytes + (type->big_endian ? 8 : 0), 8, type->big_endian);
    if (bytes_load(bytes + (type->big_endian ? 0 : 8), 8, type->big_endian))
        *tag = UINT64_MAX;
    return true;
}

bool choose_variant(struct reading *reading, const struct item *item, struct variant **out)
{
    uint64_t tag = 0;
    *out = NULL;
    if (item->type->tag && !read_tag(reading, item, &tag))
        return false;
    for (size_t i = 0; i < item->type->variants.count; i++) {
        struct variant *variant = &item->type->variants.items[i];
        if (variant->is_default ? !*out : variant->tag == tag)
            *out = variant;
    }
    return true;
}

bool read_variant(struct reading *reading, const struct item *item, struct value *out)
{
    struct variant *chosen;
    if (!choose_variant(reading, item, &chosen)) {
        out->status = view_unknown_status(item->view);
        return true;
    }
    if (!chosen)
        return false;
    struct item payload = *item;
    payload.type = field_type(reading->scope.types, &chosen->payload);
    payload.view = view_at(item->view, chosen->payload.offset);
    type_load_fields(reading->scope.types, payload.type);
    out->value = chosen->name;
    read_members(reading, &payload, out);
    return true;
}

void read_struct(struct reading *reading, const struct item *item, struct value *out)
{
    struct type *type = item->type;
    const struct container *container = type_container(reading->scope.types, type);
    if ((out->status = view_status(&reading->scope, item->view, type->size)) != VALUE_OK ||
        (container && container->read(reading, item, out)))
        return;
    if (type->kind != TYPE_STRUCT || (container && !type->fields.count)) {
        out->status = VALUE_UNSUPPORTED;
    } else if (container || !type->variants.count) {
        read_members(reading, item, out);
    } else if (!read_variant(reading, item, out)) {
        /* A tag that no variant has: show it, as the one thing that is certain. */
        out->shape = SHAPE_STRUCT;
        if (type->tag)
            read_field(reading, item, type->tag, out);
    }
}

static const char *index_name(struct reading *reading, size_t index)
{
    const char **kept = index < INDEX_NAME_COUNT ? &reading->reader->index_names[index] : NULL;
    if (kept && *kept)
        return *kept;
    char text[TEXT_NUMBER_SIZE + 2] = "[", *end = text_put_unsigned(text + 1, index);
    *end++ = ']';
    const char *name =
        arena_copy(kept ? reading->scope.types->arena : reading->scope.scratch, text, end - text);
    return kept ? *kept = name : name;
}

/* Roughly the nodes that one value of a type takes. */
static uint64_t type_weight(struct reading *reading, struct type *type)
{
    if (type->kind == TYPE_ARRAY && type->element->kind != TYPE_CHARACTER)
        return 1 + MIN(type->count, reading->limits->elements);
    if (type->kind != TYPE_STRUCT || type_container(reading->scope.types, type))
        return 1;
    return 1 + type->fields.count;
}

size_t sequence_add_children(struct reading *reading, const struct job *job)
{
    /* A long sequence leaves half of the budget to those that are waiting. */
    uint64_t share = reading->budget / (reading->waiting & 1u << QUEUE_ELEMENTS ? 2 : 1);
    field_prepare(reading->scope.types, job->child);
    uint64_t affordable = MAX(share / type_weight(reading, job->child->type), 1);
    uint64_t wanted = MIN(job->value->length, reading->limits->elements);
    size_t count = reading_add_children(reading, job->value, MIN(wanted, affordable));
    job->value->truncated = count < job->value->length;
    for (size_t i = 0; i < count; i++) {
        job->value->children[i].label = &job->child->label;
        job->value->children[i].name = index_name(reading, i);
    }
    return count;
}

/* A variable-length array has its own copy of its element's type. */
static struct type *element_type(const struct job *job)
{
    return job->item.type->kind == TYPE_ARRAY ? job->item.type->element : job->child->type;
}

static void read_element(struct reading *reading, const struct job *job, size_t index,
                         struct type *type, struct view view)
{
    struct item element = {type, view, job->item.depth + 1, job->item.followed};
    read_item(reading, &element, &job->value->children[index]);
}

void expand_found(struct reading *reading, const struct job *job)
{
    size_t count = sequence_add_children(reading, job);
    struct element *elements = arena_alloc(reading->scope.scratch, count, sizeof *elements);
    count = elements ? job->find(reading, job, elements, count) : 0;
    job->value->child_count = count;
    job->value->truncated = count < job->value->length;
    for (size_t i = 0; i < count; i++) {
        struct type *type = elements[i].type ? elements[i].type : job->child->type;
        read_element(reading, job, i, type,
                     view_of_memory(&reading->scope, elements[i].address, type->size));
    }
}

void expand_elements(struct reading *reading, const struct job *job)
{
    size_t count = sequence_add_children(reading, job);
    uint64_t size = element_type(job)->size;
    struct view first = view_fetch(&reading->scope, job->first, count * size);
    for (size_t i = 0; i < count; i++)
        read_element(reading, job, i, element_type(job), view_at(first, i * size));
}

void read_sequence(struct reading *reading, const struct job *job, uint64_t length)
{
    job->value->shape = SHAPE_SEQUENCE;
    job->value->has_length = true;
    job->value->length = length;
    if (length)
        reading_defer(reading, QUEUE_ELEMENTS, job);
}

/* Nothing tells how long it is, so it shows its address, as it would decay to. */
static void read_flexible_array(struct reading *reading, const struct item *item, struct value *out)
{
    if (!item->view.storage->in_memory) {
        out->status = VALUE_OPTIMIZED_OUT;
        return;
    }
    show_address(reading, view_address(item->view), out);
    if (item->type->element->kind == TYPE_CHARACTER)
        read_terminated_string(reading, item->type->element, item->view, out);
}

void read_array(struct reading *reading, const struct item *item, struct value *out)
{
    struct item array = *item;
    out->status = type_settle(reading->scope.types, &array.type, reading->scope.activation,
                              reading->scope.scratch);
    const struct type *type = array.type, *element = type->element;
    if (out->status != VALUE_OK)
        return;
    if (!type->has_count) {
        read_flexible_array(reading, &array, out);
        return;
    }
    if (type->kind != TYPE_ARRAY)
        out->status = VALUE_UNSUPPORTED;
    else if (element->kind == TYPE_ARRAY && !element->has_count)
        out->status = VALUE_OPTIMIZED_OUT;
    else
        out->status = view_status(&reading->scope, array.view, type->size);
    if (out->status != VALUE_OK ||
        ((element->kind == TYPE_CHARACTER || element->is_byte) && !type->is_never_text &&
         read_character_array(reading, element, array.view, type->count, out)))
        return;
    read_sequence(reading,
                  &(struct job){expand_elements, out, array, type->target, array.view, NULL},
                  type->count);
}
