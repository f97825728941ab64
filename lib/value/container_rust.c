/* Rust's hash tables, B-trees and ring buffers. */
#include "object/type_die.h"
#include "value/container.h"

/* hashbrown has a control byte for each bucket, whose top bit is clear if the bucket is in use. The
 * buckets lie before the control bytes, last to first. */
enum { CONTROL, BUCKET_MASK, ITEMS, GROWTH_LEFT, RAW_TABLE };
enum { CONTROL_CHUNK = 1024, CONTROL_SCAN_LIMIT = 1 << 22, BUCKET_IS_FREE = 0x80 };

static bool prepare_hash_table(struct types *types, struct type *type, struct container *container)
{
    struct field bucket = {0}, key, value;
    (void)type;
    if (!type_argument(container->parts[RAW_TABLE].type, 0, &bucket.type_die) ||
        !type_find(types, field_type(types, &bucket), "__0", &key) ||
        !type_find(types, bucket.type, "__1", &value))
        return false;
    container->parts[RAW_TABLE] = bucket;
    if (container->shape == SHAPE_MAP)
        return (container->element = container_make_entry(types, key, value));
    return !key.offset && (container->element = field_create(types, NULL, &key.type_die));
}

static size_t find_in_hash_table(struct reading *reading, const struct job *job,
                                 struct element *elements, size_t count)
{
    uint64_t control = view_address(job->first), mask = 0;
    uint64_t size = job->item.type->container->parts[RAW_TABLE].type->size;
    container_number(reading, &job->item, BUCKET_MASK, &mask);
    uint64_t buckets = MIN(mask + 1, CONTROL_SCAN_LIMIT + 16 * (uint64_t)count);
    uint8_t bytes[CONTROL_CHUNK];
    size_t found = 0, got = 1;
    for (uint64_t first = 0; first < buckets && found < count && got; first += got) {
        got = memory_read_some(reading->scope.debug->memory, control + first, bytes,
                               MIN(sizeof bytes, buckets - first));
        for (size_t i = 0; i < got && found < count; i++)
            if (!(bytes[i] & BUCKET_IS_FREE))
                elements[found++] = (struct element){.address = control - (first + i + 1) * size};
    }
    return found;
}

/* A small table is counted. One whose memory was not dumped has nothing against it. */
static bool has_count_of_items(struct reading *reading, uint64_t control, uint64_t buckets,
                               uint64_t items)
{
    uint8_t bytes[CONTROL_CHUNK];
    size_t got =
        memory_read_some(reading->scope.debug->memory, control, bytes, MIN(sizeof bytes, buckets));
    uint64_t used = 0;
    for (size_t i = 0; i < got; i++) {
        if (bytes[i] > BUCKET_IS_FREE && bytes[i] != 0xff) /* neither deleted nor empty */
            return false;
        used += !(bytes[i] & BUCKET_IS_FREE);
    }
    return used <= items && items - used <= buckets - got;
}

static bool read_hash_table(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t part[4], size = item->type->container->parts[RAW_TABLE].type->size;
    if (!container_numbers(reading, item, part, 4))
        return false;
    uint64_t buckets = part[BUCKET_MASK] + 1, items = part[ITEMS];
    if (buckets & part[BUCKET_MASK] || items >= buckets || part[GROWTH_LEFT] >= buckets - items ||
        !container_block_exists(reading, part[CONTROL], buckets, 1) ||
        (items &&
         !container_block_exists(reading, part[CONTROL] - buckets * size, buckets, size)) ||
        !has_count_of_items(reading, part[CONTROL], buckets, items))
        return false;
    container_start_walk(reading, item, find_in_hash_table, part[CONTROL], items, out);
    return true;
}

/* A node has an array of keys and one of values. An inner node has the pointers to its children
 * after all that a leaf has. The parts from NODE_PARENT on are those of a leaf. */
enum { TREE_LENGTH, ROOT, HEIGHT, NODE_PARENT, NODE_POSITION, NODE_LENGTH, KEYS, LEAF };
enum { HEIGHT_LIMIT = 24, NODE_CAPACITY_LIMIT = 64 };

/* The root is an Option, which is None when the pointer in it is null. */
static bool find_root(struct types *types, struct field *parts)
{
    struct field option = parts[ROOT];
    type_load_fields(types, option.type);
    for (size_t i = 0; i < option.type->variants.count; i++) {
        struct field *payload = &option.type->variants.items[i].payload;
        if (!type_find(types, field_type(types, payload), "__0.node.pointer", &parts[ROOT]) ||
            !type_find(types, payload->type, "__0.height", &parts[HEIGHT]))
            continue;
        parts[ROOT].offset += option.offset + payload->offset;
        parts[HEIGHT].offset += option.offset + payload->offset;
        return parts[ROOT].type->kind == TYPE_POINTER;
    }
    return false;
}

static bool prepare_tree(struct types *types, struct type *type, struct container *container)
{
    struct field *parts = container->parts, *leaf, values, key = {0}, value = {0};
    (void)type;
    if (!find_root(types, parts) || !(leaf = type_target(types, parts[ROOT].type)) ||
        !type_find(types, leaf->type, "parent", &parts[NODE_PARENT]) ||
        !type_find(types, leaf->type, "parent_idx.value.value.__0|parent_idx.value.value",
                   &parts[NODE_POSITION]) ||
        !type_find(types, leaf->type, "len", &parts[NODE_LENGTH]) ||
        !type_find(types, leaf->type, "keys", &parts[KEYS]) ||
        !type_find(types, leaf->type, "vals", &values) ||
        !type_argument(leaf->type, 0, &key.type_die) ||
        !type_argument(leaf->type, 1, &value.type_die) ||
        parts[KEYS].type->count - 1 >= NODE_CAPACITY_LIMIT ||
        !(container->entries = arena_alloc(types->arena, parts[KEYS].type->count, sizeof leaf)))
        return false;
    parts[LEAF] = *leaf;
    field_type(types, &key), field_type(types, &value);
    for (uint64_t i = 0; i < parts[KEYS].type->count; i++) {
        key.offset = parts[KEYS].offset + i * key.type->size;
        value.offset = values.offset + i * value.type->size;
        if (!(container->entries[i] = container_make_entry(types, key, value)))
            return false;
    }
    container->element = container->shape == SHAPE_MAP ? container->entries[0]
                                                       : field_create(types, NULL, &key.type_die);
    return container->element;
}

struct tree_walk {
    struct reading *reading;
    const struct container *container;
    struct element *elements;
    size_t found, count;
};

/* How many keys a node has, if it knows its place in the tree; otherwise 0. That check keeps any
 * node from being visited twice. */
static uint64_t node_length(const struct tree_walk *walk, uint64_t node, uint64_t parent,
                            uint64_t position)
{
    const struct scope *scope = &walk->reading->scope;
    const struct field *parts = walk->container->parts;
    struct view view = view_of_address(scope, node);
    uint64_t own_parent, own_position = 0, length;
    return memory_read_word(scope->debug->memory, node + parts[NODE_PARENT].offset, &own_parent) &&
                   own_parent == parent &&
                   (!parent || view_number(scope, view, &parts[NODE_POSITION], &own_position)) &&
                   own_position == position &&
                   view_number(scope, view, &parts[NODE_LENGTH], &length) &&
                   length <= parts[KEYS].type->count
               ? length
               : 0;
}

static struct element tree_element(const struct container *container, uint64_t node, uint64_t slot)
{
    struct type *entry = container->entries[slot]->type;
    return container->shape == SHAPE_MAP
               ? (struct element){node, entry}
               : (struct element){.address = node + entry->fields.items[0].offset};
}

/* False at the first bad link, and when enough have been found. */
static bool walk_node(struct tree_walk *walk, uint64_t node, uint64_t height, uint64_t parent,
                      uint64_t position)
{
    const struct memory *memory = walk->reading->scope.debug->memory;
    uint64_t length = node_length(walk, node, parent, position), child;
    uint64_t children = node + walk->container->parts[LEAF].type->size;
    for (uint64_t i = 0; length && i <= length; i++) {
        if (walk->found == walk->count ||
            (height && !(memory_read_word(memory, children + i * memory->word_size, &child) &&
                         walk_node(walk, child, height - 1, node, i))))
            return false;
        if (i < length && walk->found < walk->count)
            walk->elements[walk->found++] = tree_element(walk->container, node, i);
    }
    return length;
}

static size_t find_in_tree(struct reading *reading, const struct job *job, struct element *elements,
                           size_t count)
{
    struct tree_walk walk = {reading, job->item.type->container, elements, 0, count};
    uint64_t height;
    if (container_number(reading, &job->item, HEIGHT, &height))
        walk_node(&walk, view_address(job->first), height, 0, 0);
    return walk.found;
}

static bool read_tree(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t part[3];
    if (!container_numbers(reading, item, part, 2))
        return false;
    if (part[TREE_LENGTH]) {
        struct tree_walk walk = {.reading = reading, .container = item->type->container};
        uint64_t in_root = node_length(&walk, part[ROOT], 0, 0);
        if (!container_number(reading, item, HEIGHT, &part[HEIGHT]) ||
            part[HEIGHT] > HEIGHT_LIMIT ||
            (in_root ? part[HEIGHT] ? in_root >= part[TREE_LENGTH] : in_root != part[TREE_LENGTH]
                     : !container_is_undumped(reading, part[ROOT])))
            return false;
    }
    container_start_walk(reading, item, find_in_tree, part[ROOT], part[TREE_LENGTH], out);
    return true;
}

/* A VecDeque keeps its first index and its length. Before Rust 1.67 it kept both ends. */
enum { RING_DATA, RING_CAPACITY, RING_FIRST, RING_LENGTH_OR_END };

static size_t find_in_ring(struct reading *reading, const struct job *job, struct element *elements,
                           size_t count)
{
    uint64_t part[3];
    if (!container_numbers(reading, &job->item, part, 3))
        return 0;
    for (size_t i = 0; i < count; i++)
        elements[i] = (struct element){.address = part[RING_DATA] + (part[RING_FIRST] + i) %
                                                                        part[RING_CAPACITY] *
                                                                        job->child->type->size};
    return count;
}

static bool read_ring(struct reading *reading, const struct item *item, struct value *out)
{
    const struct container *container = item->type->container;
    uint64_t part[4];
    if (!container_numbers(reading, item, part, 4) || part[RING_FIRST] > part[RING_CAPACITY] ||
        part[RING_LENGTH_OR_END] > part[RING_CAPACITY] ||
        !container_block_exists(reading, part[RING_DATA], part[RING_CAPACITY],
                                container->element->type->size))
        return false;
    uint64_t length = part[RING_LENGTH_OR_END];
    if (strcmp(container->parts[RING_LENGTH_OR_END].name, "len") != 0 && part[RING_CAPACITY])
        length = (length + part[RING_CAPACITY] - part[RING_FIRST]) % part[RING_CAPACITY];
    container_start_walk(reading, item, find_in_ring, part[RING_DATA], length, out);
    return true;
}

/* clang-format off */
#define HASH_TABLE(scope, name, shape, table) \
    {scope, name, shape, read_hash_table, prepare_hash_table, \
     {table ".table.ctrl.pointer", table ".table.bucket_mask", table ".table.items", \
      table ".table.growth_left", table}}
#define RING(first, last) \
    {"alloc::collections::", "VecDeque", SHAPE_SEQUENCE, read_ring, container_prepare_element, \
     {"buf.inner.ptr.pointer.pointer|buf.ptr.pointer.pointer|buf.ptr.pointer", \
      "buf.inner.cap.__0|buf.inner.cap|buf.cap.__0|buf.cap", first, last}}

const struct recipe rust_recipes[] = {
    HASH_TABLE("std::collections::", "HashMap", SHAPE_MAP, "base.table"),
    HASH_TABLE("std::collections::", "HashSet", SHAPE_SEQUENCE, "base.map.table"),
    HASH_TABLE("hashbrown::", "HashMap", SHAPE_MAP, "table"),
    HASH_TABLE("hashbrown::", "HashSet", SHAPE_SEQUENCE, "map.table"),
    {"alloc::collections::", "BTreeMap", SHAPE_MAP, read_tree, prepare_tree, {"length", "root"}},
    {"alloc::collections::", "BTreeSet", SHAPE_SEQUENCE, read_tree, prepare_tree,
     {"map.length", "map.root"}},
    RING("head.__0|head", "len"),
    RING("tail", "head"),
    {0},
};
/* clang-format on */
