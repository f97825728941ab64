/* Go's strings, slices, interfaces, channels and functions. */
#include "value/container_go.h"

#include "object/type_die.h"

enum { DATA, LENGTH, CAPACITY };

static bool read_string(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t part[2];
    if (!container_numbers(reading, item, part, 2) ||
        !container_block_exists(reading, part[DATA], part[LENGTH], 1))
        return false;
    read_counted_string(reading, 1, view_of_address(&reading->scope, part[DATA]), part[LENGTH],
                        out);
    return true;
}

static bool prepare_element(struct types *types, struct type *type, struct container *container)
{
    Dwarf_Die element;
    return go_type_element(&type->die, &element) &&
           (container->element = field_create(types, NULL, &element)) &&
           field_type(types, container->element);
}

/* Optimised code often keeps no capacity. */
static bool read_slice(struct reading *reading, const struct item *item, struct value *out)
{
    struct field *element = item->type->container->element;
    uint64_t part[3];
    if (!container_numbers(reading, item, part, 2) ||
        (container_number(reading, item, CAPACITY, &part[CAPACITY]) &&
         part[LENGTH] > part[CAPACITY]) ||
        !container_block_exists(reading, part[DATA], part[LENGTH], element->type->size))
        return false;
    if (reading->withheld_job || strcmp(die_name(&element->type_die), "uint8") != 0) {
        container_start(reading, item, expand_elements, part[DATA], part[LENGTH], out);
        return true;
    }
    out->spelling = SPELL_BYTES;
    return read_string(reading, item, out);
}

enum { TYPE_WORD, VALUE_WORD, TABLE };

/* The first word of an interface with methods points to their table, whose second is the type. */
static bool read_interface(struct reading *reading, const struct item *item, struct value *out)
{
    struct types *types = reading->scope.types;
    const struct memory *memory = reading->scope.debug->memory;
    const struct field *parts = item->type->container->parts;
    uint64_t description, address;
    if (!container_number(reading, item, TYPE_WORD, &description))
        return false;
    if (!description) {
        out->value = "nil";
        return true;
    }
    bool is_direct;
    struct field *held = NULL;
    if (!parts[TABLE].type ||
        memory_read_word(memory, description + memory->word_size, &description))
        held = go_type_described_at(types, &item->type->die, description, &is_direct);
    if (!held || !container_number(reading, item, VALUE_WORD, &address) ||
        (!is_direct && !container_block_exists(reading, address, 1, held->type->size)))
        return false;
    struct item inside = *item;
    inside.type = held->type;
    inside.view = is_direct ? view_at(item->view, parts[VALUE_WORD].offset)
                            : view_of_memory(&reading->scope, address, held->type->size);
    read_item(reading, &inside, out);
    field_prepare(types, held);
    out->dynamic_type = held->label.type;
    out->is_boxed = true;
    return true;
}

/* A function value points to a closure, which starts with the address of the code. */
static bool read_function(struct reading *reading, const struct item *item, struct value *out)
{
    const struct debug_info *debug = reading->scope.debug;
    uint64_t closure, code;
    if (!container_number(reading, item, 0, &closure))
        return false;
    if (!closure) {
        out->value = "nil";
        return true;
    }
    struct module *module = memory_read_word(debug->memory, closure, &code)
                                ? module_set_find(debug->modules, code)
                                : NULL;
    const struct symbol *symbol = module ? module_symbol_at(module, code) : NULL;
    show_address(reading, closure, out);
    out->symbol = symbol && symbol->start == code ? symbol->name : NULL;
    return true;
}

struct type *go_find_in_target(struct types *types, struct type *pointer, const char *const *paths,
                               struct field *parts)
{
    struct field *target = pointer->kind == TYPE_POINTER ? type_target(types, pointer) : NULL;
    for (; target && *paths; paths++)
        if (!type_find(types, target->type, *paths, parts++))
            return NULL;
    return target ? target->type : NULL;
}

bool go_part_at(struct reading *reading, const struct item *item, uint64_t address, unsigned part,
                uint64_t *out)
{
    return view_number(&reading->scope, view_of_address(&reading->scope, address),
                       &item->type->container->parts[part], out);
}

enum { CHANNEL, QUEUED, QUEUE_SIZE, QUEUE, NEXT_RECEIVED, CHANNEL_PARTS };

static bool prepare_channel(struct types *types, struct type *type, struct container *container)
{
    static const char *const paths[] = {"qcount", "dataqsiz", "buf", "recvx", NULL};
    return prepare_element(types, type, container) &&
           go_find_in_target(types, container->parts[CHANNEL].type, paths,
                             &container->parts[QUEUED]);
}

static bool read_channel_parts(struct reading *reading, const struct item *item,
                               uint64_t part[CHANNEL_PARTS])
{
    for (unsigned i = QUEUED; i < CHANNEL_PARTS; i++)
        if (!go_part_at(reading, item, part[CHANNEL], i, &part[i]))
            return false;
    return part[QUEUED] <= part[QUEUE_SIZE] && part[NEXT_RECEIVED] <= part[QUEUE_SIZE] &&
           container_block_exists(reading, part[QUEUE], part[QUEUE_SIZE],
                                  item->type->container->element->type->size);
}

static size_t find_in_channel(struct reading *reading, const struct job *job,
                              struct element *elements, size_t count)
{
    uint64_t part[CHANNEL_PARTS] = {view_address(job->first)};
    if (!read_channel_parts(reading, &job->item, part) || !part[QUEUE_SIZE])
        return 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = (part[NEXT_RECEIVED] + i) % part[QUEUE_SIZE];
        elements[i] = (struct element){.address = part[QUEUE] + slot * job->child->type->size};
    }
    return count;
}

/* What it has buffered, and its address, by which the goroutines that share it can be told. */
static bool read_channel(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t part[CHANNEL_PARTS];
    if (!container_number(reading, item, CHANNEL, &part[CHANNEL]))
        return false;
    if (!part[CHANNEL]) {
        out->value = "nil";
        return true;
    }
    if (!read_channel_parts(reading, item, part))
        return false;
    show_address(reading, part[CHANNEL], out);
    container_start_walk(reading, item, find_in_channel, part[CHANNEL], part[QUEUED], out);
    out->shape = SHAPE_SEQUENCE;
    return true;
}

/* clang-format off */
const struct go_recipe go_recipes[] = {
    {GO_TYPE_STRING, {NULL, "string", SHAPE_STRING, read_string, NULL, {"str", "len"}}},
    {GO_TYPE_SLICE, {NULL, "slice", SHAPE_SEQUENCE, read_slice, prepare_element,
                     {"array", "len", "cap"}}},
    {GO_TYPE_INTERFACE, {NULL, "interface", SHAPE_SCALAR, read_interface, NULL,
                         {"tab|_type", "data", "?tab"}}},
    {GO_TYPE_FUNCTION, {NULL, "func", SHAPE_SCALAR, read_function, NULL, {"pointer"}}},
    {GO_TYPE_CHANNEL, {NULL, "chan", SHAPE_SCALAR, read_channel, prepare_channel, {"pointer"}}},
    {GO_TYPE_MAP, {NULL, "map", SHAPE_MAP, go_read_bucket_map, go_prepare_bucket_map, {"pointer"}}},
    {GO_TYPE_MAP, {NULL, "map", SHAPE_MAP, go_read_swiss_map, go_prepare_swiss_map, {"pointer"}}},
    {0},
};
/* clang-format on */
