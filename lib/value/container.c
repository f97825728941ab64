/* Matching types against the recipes, and what the readers share. */
#include "value/container.h"

#include "base/text.h"
#include "object/type_die.h"
#include "value/container_go.h"

static bool has_recipe_name(const char *name, const struct recipe *recipe)
{
    if (name[0] != recipe->name[0])
        return false;
    if (strchr("[, ", recipe->name[strlen(recipe->name) - 1]))
        return text_starts_with(name, recipe->name);
    return is_instance_of(name, recipe->name);
}

static bool apply_recipe(struct types *types, struct type *type, const struct recipe *recipe)
{
    struct container container = {.read = recipe->read, .shape = recipe->shape};
    for (size_t i = 0; i < CONTAINER_PART_LIMIT && recipe->parts[i]; i++) {
        bool optional = recipe->parts[i][0] == '?';
        if (!type_find(types, type, recipe->parts[i] + optional, &container.parts[i]) && !optional)
            return false;
    }
    const char *name = recipe->scope ? debug_info_qualified_name(types->debug, &type->die) : NULL;
    if ((recipe->scope && (!name || !text_starts_with(name, recipe->scope))) ||
        (recipe->prepare && !recipe->prepare(types, type, &container)))
        return false;
    type->is_collection = recipe->shape != SHAPE_SCALAR;
    type->container = (void *)arena_copy(types->arena, &container, sizeof container);
    return true;
}

void container_recognise(struct types *types, struct type *type)
{
    static const struct recipe *const lists[] = {string_recipes, block_recipes, linked_recipes,
                                                 wrapper_recipes, rust_recipes};
    if (types->nesting >= TYPE_NESTING_LIMIT)
        return;
    type->has_container = true;
    type_load_fields(types, type);
    types->nesting++;
    const char *name = die_name(&type->die);
    enum go_type_kind kind = go_type_kind(&type->die);
    for (const struct go_recipe *each = go_recipes; kind && each->kind && !type->container; each++)
        if (each->kind == kind)
            apply_recipe(types, type, &each->recipe);
    for (size_t i = 0; i < COUNT_OF(lists) && !type->container; i++) {
        for (const struct recipe *recipe = lists[i]; recipe->name; recipe++) {
            if (has_recipe_name(name, recipe) && apply_recipe(types, type, recipe))
                break;
        }
    }
    types->nesting--;
}

bool container_prepare_element(struct types *types, struct type *type, struct container *container)
{
    Dwarf_Die element;
    struct type *pointer = container->parts[0].type;
    /* The argument of a Rust Box<[T]> is the slice. */
    bool is_slice = !strcmp(container->parts[0].name, "data_ptr");
    if ((is_slice || !type_argument(type, 0, &element)) &&
        (pointer->kind != TYPE_POINTER || !die_reference(&pointer->die, DW_AT_type, &element)))
        return false;
    container->element = field_create(types, NULL, &element);
    return container->element && field_type(types, container->element)->size;
}

struct field *container_make_entry(struct types *types, struct field key, struct field value)
{
    uint64_t size = MAX(key.offset + key.type->size, value.offset + value.type->size);
    struct type *entry = type_create(types, TYPE_STRUCT, MAX(size, 1));
    return container_add_field(types, entry, "key", key) &&
                   container_add_field(types, entry, "value", value)
               ? field_of_type(types, entry, NULL)
               : NULL;
}

bool container_add_field(struct types *types, struct type *type, const char *name,
                         struct field field)
{
    field.label.name = field.name = name;
    field.labelled = false;
    return type && name && ARRAY_PUSH(types->arena, &type->fields, field);
}

bool container_number(struct reading *reading, const struct item *item, unsigned part,
                      uint64_t *out)
{
    const struct field *field = &item->type->container->parts[part];
    return field->type && view_number(&reading->scope, item->view, field, out);
}

bool container_numbers(struct reading *reading, const struct item *item, uint64_t *out,
                       unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (!container_number(reading, item, i, &out[i]))
            return false;
    }
    return true;
}

bool container_is_undumped(struct reading *reading, uint64_t address)
{
    return view_status(&reading->scope, view_of_address(&reading->scope, address), 1) != VALUE_OK &&
           reading_is_mapped(reading, address);
}

bool container_block_exists(struct reading *reading, uint64_t address, uint64_t count,
                            uint64_t size)
{
    uint64_t total, last;
    if (__builtin_mul_overflow(count, size, &total))
        return false;
    /* No block is as large as the distance between a heap and a stack. */
    uint64_t largest = MIN(reading->scope.debug->arch->address_mask, (uint64_t)1 << 38);
    return !total ||
           (total <= largest && !__builtin_add_overflow(address, total - 1, &last) &&
            reading_is_mapped(reading, address) &&
            reading_is_mapped(reading, address + total / 2) && reading_is_mapped(reading, last));
}

static void start(struct reading *reading, struct job job, uint64_t address, uint64_t length)
{
    const struct container *container = job.item.type->container;
    struct value *out = job.value;
    job.child = container->element;
    job.first = view_of_address(&reading->scope, address);
    if (reading->withheld_job)
        *reading->withheld_job = job;
    if (length)
        out->status = view_status(&reading->scope, job.first, 1);
    read_sequence(reading, &job, out->status == VALUE_OK && !reading->withheld_job ? length : 0);
    out->shape = container->shape;
    out->length = length;
}

void container_start(struct reading *reading, const struct item *item,
                     void (*expand)(struct reading *reading, const struct job *job),
                     uint64_t address, uint64_t length, struct value *out)
{
    start(reading, (struct job){.expand = expand, .value = out, .item = *item}, address, length);
}

void container_start_walk(struct reading *reading, const struct item *item, element_finder *find,
                          uint64_t address, uint64_t length, struct value *out)
{
    start(reading, (struct job){expand_found, out, *item, .find = find}, address, length);
}
