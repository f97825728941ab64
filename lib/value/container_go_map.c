/* Go's maps: chained buckets up to Go 1.23, and Swiss tables since. Either keeps its entries in
 * blocks of eight, which start with a byte for each that tells whether it is in use. */
#include "value/container_go.h"

enum { SLOTS = 8, BLOCK_LIMIT = 1 << 17 };
enum { HEADER, COUNT, BLOCK = CONTAINER_PART_LIMIT - 1 };

/* A large key or element is kept elsewhere, and its slot points to it. */
static struct field as_declared(struct types *types, struct field slot, Dwarf_Die declared)
{
    struct field field = {.offset = slot.offset, .type_die = declared};
    if (field_type(types, &field)->size == slot.type->size)
        return field;
    struct type *reference = type_create(types, TYPE_REFERENCE, slot.type->size);
    if (reference && (reference->target = field_create(types, "*", &declared))) {
        reference->target->type = field.type;
        field.type = reference;
    }
    return field;
}

/* `key` and `value` are those of a block's first slot. */
static bool make_entries(struct types *types, struct type *type, struct container *container,
                         struct field key, struct field value, const uint64_t strides[2])
{
    Dwarf_Die key_type, value_type;
    if (!go_type_key(&type->die, &key_type) || !go_type_element(&type->die, &value_type) ||
        !(container->entries = arena_alloc(types->arena, SLOTS, sizeof(struct field *))))
        return false;
    key = as_declared(types, key, key_type);
    value = as_declared(types, value, value_type);
    for (size_t i = 0; i < SLOTS; i++, key.offset += strides[0], value.offset += strides[1])
        if (!(container->entries[i] = container_make_entry(types, key, value)))
            return false;
    container->element = container->entries[0];
    return true;
}

struct map_walk {
    struct reading *reading;
    const struct item *item;
    struct element *elements;
    size_t found, count;
    uint64_t blocks_left;
};

static struct map_walk start_walk(struct reading *reading, const struct job *job,
                                  struct element *elements, size_t count)
{
    return (struct map_walk){reading, &job->item, elements, 0, count, BLOCK_LIMIT + 4ull * count};
}

static uint64_t part_at(const struct map_walk *walk, uint64_t address, unsigned part)
{
    uint64_t value;
    return go_part_at(walk->reading, walk->item, address, part, &value) ? value : 0;
}

static uint64_t block_size(const struct map_walk *walk)
{
    return walk->item->type->container->parts[BLOCK].type->size;
}

/* Takes the slots whose bytes lie from `lowest` to `highest`. False when the walk should end. */
static bool take_block(struct map_walk *walk, uint64_t block, bool is_word, uint8_t lowest,
                       uint8_t highest)
{
    const struct memory *memory = walk->reading->scope.debug->memory;
    uint8_t marks[SLOTS];
    if (!walk->blocks_left || !memory_read(memory, block, marks, sizeof marks)) {
        walk->blocks_left = 0;
        return false;
    }
    walk->blocks_left--;
    for (size_t i = 0; i < SLOTS && walk->found < walk->count; i++) {
        uint8_t mark = marks[is_word && memory->big_endian ? SLOTS - 1 - i : i];
        if (mark >= lowest && mark <= highest)
            walk->elements[walk->found++] =
                (struct element){block, walk->item->type->container->entries[i]->type};
    }
    return walk->found < walk->count;
}

/* False if the header cannot be read. A nil map is shown as such, and an empty one has no blocks.
 */
static bool read_map(struct reading *reading, const struct item *item, element_finder *find,
                     unsigned blocks_part, struct value *out)
{
    uint64_t header, count, blocks;
    if (!container_number(reading, item, HEADER, &header))
        return false;
    if (!header) {
        out->value = "nil";
        return true;
    }
    if (!go_part_at(reading, item, header, COUNT, &count) || count > UINT32_MAX ||
        !go_part_at(reading, item, header, blocks_part, &blocks) ||
        (count && !reading_is_mapped(reading, blocks)))
        return false;
    container_start_walk(reading, item, find, header, count, out);
    return true;
}

enum { FLAGS = COUNT + 1, SIZE_BITS, BUCKETS, OLD_BUCKETS, OVERFLOW };

bool go_prepare_bucket_map(struct types *types, struct type *type, struct container *container)
{
    static const char *const header[] = {"count", "flags", "B", "buckets", "oldbuckets", NULL};
    static const char *const bucket[] = {"keys", "values", "overflow", NULL};
    struct field *parts = container->parts, found[3];
    if (!go_find_in_target(types, parts[HEADER].type, header, &parts[COUNT]) ||
        !(parts[BLOCK].type = go_find_in_target(types, parts[BUCKETS].type, bucket, found)) ||
        found[0].type->kind != TYPE_ARRAY || found[1].type->kind != TYPE_ARRAY)
        return false;
    parts[OVERFLOW] = found[2];
    found[0].type = found[0].type->element;
    found[1].type = found[1].type->element;
    return make_entries(types, type, container, found[0], found[1],
                        (uint64_t[]){found[0].type->size, found[1].type->size});
}

/* Smaller marks stand for a slot that is empty, or whose entry has moved to the new buckets. */
static bool take_buckets(struct map_walk *walk, uint64_t buckets, uint64_t count)
{
    enum { SMALLEST_HASH = 5 };
    for (uint64_t i = 0; buckets && i < count; i++)
        for (uint64_t bucket = buckets + i * block_size(walk); bucket;
             bucket = part_at(walk, bucket, OVERFLOW))
            if (!take_block(walk, bucket, false, SMALLEST_HASH, UINT8_MAX))
                return false;
    return true;
}

/* A map grows bit by bit, so each entry is in either the old buckets or the new. */
static size_t find_in_buckets(struct reading *reading, const struct job *job,
                              struct element *elements, size_t count)
{
    enum { GROWS_TO_SAME_SIZE = 8 };
    struct map_walk walk = start_walk(reading, job, elements, count);
    uint64_t header = view_address(job->first);
    uint64_t buckets = UINT64_C(1) << MIN(part_at(&walk, header, SIZE_BITS), 32);
    uint64_t old = part_at(&walk, header, FLAGS) & GROWS_TO_SAME_SIZE ? buckets : buckets / 2;
    if (take_buckets(&walk, part_at(&walk, header, BUCKETS), buckets))
        take_buckets(&walk, part_at(&walk, header, OLD_BUCKETS), old);
    return walk.found;
}

bool go_read_bucket_map(struct reading *reading, const struct item *item, struct value *out)
{
    return read_map(reading, item, find_in_buckets, BUCKETS, out);
}

enum { DIRECTORY = COUNT + 1, DIRECTORY_LENGTH, GROUPS, GROUP_MASK };

bool go_prepare_swiss_map(struct types *types, struct type *type, struct container *container)
{
    static const char *const header[] = {"used", "dirPtr", "dirLen", NULL}, *const none[] = {NULL};
    static const char *const table[] = {"groups.data", "groups.lengthMask", NULL};
    static const char *const group[] = {"slots", NULL};
    struct field *parts = container->parts, slots, key, value;
    struct type *table_pointer;
    if (!go_find_in_target(types, parts[HEADER].type, header, &parts[COUNT]) ||
        !(table_pointer = go_find_in_target(types, parts[DIRECTORY].type, none, NULL)) ||
        !go_find_in_target(types, table_pointer, table, &parts[GROUPS]) ||
        !(parts[BLOCK].type = go_find_in_target(types, parts[GROUPS].type, group, &slots)) ||
        slots.type->kind != TYPE_ARRAY || !type_find(types, slots.type->element, "key", &key) ||
        !type_find(types, slots.type->element, "elem", &value))
        return false;
    key.offset += slots.offset;
    value.offset += slots.offset;
    uint64_t stride = slots.type->element->size;
    return make_entries(types, type, container, key, value, (uint64_t[]){stride, stride});
}

static bool take_groups(struct map_walk *walk, uint64_t groups, uint64_t mask)
{
    enum { LARGEST_HASH = 0x7f };
    for (uint64_t i = 0; i <= mask; i++)
        if (!take_block(walk, groups + i * block_size(walk), true, 0, LARGEST_HASH))
            return false;
    return true;
}

/* A small map has one group in place of a directory. A directory may list a table several times in
 * a row. */
static size_t find_in_tables(struct reading *reading, const struct job *job,
                             struct element *elements, size_t count)
{
    const struct memory *memory = reading->scope.debug->memory;
    struct map_walk walk = start_walk(reading, job, elements, count);
    uint64_t header = view_address(job->first), directory = part_at(&walk, header, DIRECTORY);
    uint64_t length = MIN(part_at(&walk, header, DIRECTORY_LENGTH), BLOCK_LIMIT);
    if (!length)
        take_groups(&walk, directory, 0);
    for (uint64_t i = 0, previous = 0, table; i < length; i++, previous = table)
        if (!memory_read_word(memory, directory + i * memory->word_size, &table) ||
            (table != previous &&
             !take_groups(&walk, part_at(&walk, table, GROUPS), part_at(&walk, table, GROUP_MASK))))
            break;
    return walk.found;
}

bool go_read_swiss_map(struct reading *reading, const struct item *item, struct value *out)
{
    return read_map(reading, item, find_in_tables, DIRECTORY, out);
}
