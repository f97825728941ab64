/* In Python nearly everything leads to everything else. So a value is read breadth first, and stops
 * at twice the limit on elements. Within an instance, only those instances are opened that are its
 * own attributes. */
#include "runtime/python/values.h"

#include "base/output.h"
#include "base/text.h"
#include "runtime/python/object.h"

enum { BASE_LIMIT = 16, SLOT_LIMIT = 256, NO_PARENT = -1 };

/* What a label stands for. A writer keeps a variable's role with its label. */
enum label_use { FOR_ARGUMENT, FOR_LOCAL, FOR_PART };

/* A value whose children are still to be read. */
struct pending {
    struct value *value;
    uint64_t object;
    const struct python_class *class;
    int64_t parent; /* its index in the queue */
    unsigned depth, instance_depth;
};

struct part {
    const char *name; /* NULL for an element or an entry */
    uint64_t key, object;
};

struct tree {
    struct python_values *values;
    struct cpython *python;
    const struct value_limits *limits;
    struct arena *scratch;
    ARRAY(struct pending) queue;
    ARRAY(struct part) parts; /* of the value at hand */
    size_t room;              /* for how many of those */
    bool has_more;
};

/* `name` lasts as long as the analysis, and is known by its address. */
static const struct label *label_for(struct tree *tree, enum label_use use, const char *name,
                                     const struct python_class *class)
{
    static const struct label out_of_memory = {.name = ""};
    struct python_values *values = tree->values;
    struct arena *arena = tree->python->arena;
    uintptr_t key[] = {use, (uintptr_t)name, (uintptr_t) class};
    struct label *label = map_get_bytes(&values->labels, key, sizeof key);
    if (label)
        return label;
    if (!(label = ARENA_NEW(arena, struct label)) ||
        !map_put_bytes(&values->labels, arena, key, sizeof key, label))
        return &out_of_memory;
    *label = (struct label){name, class ? class->name : NULL, (*values->label_count)++, false};
    return label;
}

static void describe_text(struct tree *tree, uint64_t object, enum class_kind kind,
                          struct value *out)
{
    struct python_text text =
        text_of(tree->python, object, tree->limits->string_length, tree->scratch);
    out->status = text.bytes ? VALUE_OK : VALUE_UNAVAILABLE;
    out->shape = SHAPE_STRING;
    out->spelling = kind == KIND_STR ? SPELL_PLAIN : SPELL_BYTES;
    out->text = text.bytes;
    out->text_size = text.size;
    out->length = text.length;
    out->has_length = text.bytes != NULL;
    out->truncated = text.is_cut;
}

static void describe_container(struct tree *tree, uint64_t object, enum class_kind kind,
                               struct value *out)
{
    enum layout_field count = kind == KIND_DICT  ? DICT_USED
                              : kind == KIND_SET ? SET_USED
                                                 : OBJECT_COUNT;
    out->shape = kind == KIND_DICT ? SHAPE_MAP : SHAPE_SEQUENCE;
    out->spelling = kind == KIND_TUPLE ? SPELL_TUPLE : kind == KIND_SET ? SPELL_SET : SPELL_PLAIN;
    out->has_length = cpython_read(tree->python, object, count, CPYTHON_WORD, &out->length) &&
                      out->length >> 40 == 0;
    out->status = out->has_length ? VALUE_OK : VALUE_UNAVAILABLE;
}

static const char *describe_briefly(struct tree *tree, uint64_t object,
                                    const struct python_class *class)
{
    struct cpython *python = tree->python;
    const struct python_class *itself = class->kind == KIND_CLASS ? class_at(python, object) : NULL;
    if (itself && itself->name)
        return arena_printf(tree->scratch, "<class %s>", itself->name);
    uint64_t named = class->kind == KIND_MODULE
                         ? dict_walk_find(python, dict_walk_of_instance(python, object), "__name__")
                         : 0;
    const char *module = name_in(python, named);
    if (module)
        return arena_printf(tree->scratch, "<module %s>", module);
    struct output out = output_to_string(tree->scratch);
    output_char(&out, '<');
    output_text(&out, class->name ? class->name : "object");
    output_text(&out, " at ");
    output_hex(&out, object);
    output_char(&out, '>');
    return output_string(&out);
}

/* All but the children. Returns whether there may be any. */
static bool describe(struct tree *tree, uint64_t object, const struct python_class *class,
                     struct value *out)
{
    switch (class->kind) {
    case KIND_NONE:
        out->value = "None";
        return false;
    case KIND_BOOL:
    case KIND_INT:
    case KIND_FLOAT:
        out->value = number_text(tree->python, object, tree->scratch);
        out->status = out->value ? VALUE_OK : VALUE_UNAVAILABLE;
        return false;
    case KIND_STR:
    case KIND_BYTES:
    case KIND_BYTEARRAY:
        describe_text(tree, object, class->kind, out);
        return false;
    case KIND_TUPLE:
    case KIND_LIST:
    case KIND_DICT:
    case KIND_SET:
        describe_container(tree, object, class->kind, out);
        return out->has_length && out->length;
    default:
        out->shape = SHAPE_STRUCT;
        out->value = describe_briefly(tree, object, class);
        return class->kind == KIND_OTHER || class->kind == KIND_EXCEPTION;
    }
}

static void start_value(struct tree *tree, enum label_use use, const char *name,
                        struct pending pending)
{
    pending.class = class_of(tree->python, pending.object);
    *pending.value = (struct value){.label = label_for(tree, use, name, pending.class),
                                    .status = pending.class ? VALUE_OK : VALUE_UNAVAILABLE};
    if (pending.class && describe(tree, pending.object, pending.class, pending.value))
        (void)ARRAY_PUSH(tree->scratch, &tree->queue, pending);
}

/* False once there is no room. */
static bool add_part(struct tree *tree, struct part part)
{
    tree->has_more |= tree->parts.count >= tree->room;
    return !tree->has_more && ARRAY_PUSH(tree->scratch, &tree->parts, part);
}

static void find_items(struct tree *tree, uint64_t items, uint64_t count)
{
    for (uint64_t i = 0, item; i < count; i++)
        if (!memory_read_word(tree->python->memory, items + i * CPYTHON_WORD, &item) ||
            !add_part(tree, (struct part){.object = item}))
            return;
}

/* An entry is a key and its hash. One that was removed has the hash -1. */
static void find_set_items(struct tree *tree, uint64_t set, uint64_t count)
{
    struct cpython *python = tree->python;
    uint64_t entry = cpython_word(python, set, SET_TABLE),
             mask = cpython_word(python, set, SET_MASK);
    for (uint64_t i = 0, key; i <= mask && tree->parts.count < count;
         i++, entry += 2 * CPYTHON_WORD)
        if (!cpython_spend(python, 1) || !memory_read_word(python->memory, entry, &key) ||
            (key && cpython_word_at(python, entry + CPYTHON_WORD) != UINT64_MAX &&
             !add_part(tree, (struct part){.object = key})))
            return;
}

static void find_entries(struct tree *tree, uint64_t dict)
{
    struct dict_walk walk = dict_walk_start(tree->python, dict);
    for (struct part part = {0}; dict_walk_next(tree->python, &walk, &part.key, &part.object);)
        if (!add_part(tree, part))
            return;
}

static const char *member_name(struct cpython *python, uint64_t address)
{
    enum { NAME_LIMIT = 200 };
    char *name = map_get(&python->member_names, address);
    if (!name && cpython_spend(python, NAME_LIMIT) &&
        (name = memory_read_string(python->memory, python->arena, address, NAME_LIMIT, NULL)))
        map_put(&python->member_names, python->arena, address, name);
    return name;
}

/* A class with __slots__ lists them as members that raise an error while they are empty. */
static void find_slots(struct tree *tree, uint64_t object, uint64_t class)
{
    enum { OBJECT_OR_ERROR = 16 };
    struct cpython *python = tree->python;
    uint64_t member = cpython_word(python, class, TYPE_MEMBERS), name;
    for (size_t i = 0; member && i < SLOT_LIMIT && !tree->has_more && cpython_spend(python, 1) &&
                       (name = cpython_word_at(python, member));
         i++, member += python->at[MEMBER_SIZE]) {
        if (cpython_number(python, member, MEMBER_TYPE, 4) != OBJECT_OR_ERROR)
            continue;
        struct part part = {.name = member_name(python, name),
                            .object = cpython_word_at(
                                python, object + cpython_word(python, member, MEMBER_OFFSET))};
        if (part.name && part.object)
            add_part(tree, part);
    }
}

static void find_attributes(struct tree *tree, uint64_t object, const struct python_class *class)
{
    struct cpython *python = tree->python;
    if (class->kind == KIND_EXCEPTION)
        add_part(tree, (struct part){"args", 0, cpython_word(python, object, EXCEPTION_ARGUMENTS)});
    for (size_t i = 0; class && class->flags & CLASS_IS_ON_HEAP && i < BASE_LIMIT; i++) {
        find_slots(tree, object, class->address);
        class = class_at(python, cpython_word(python, class->address, TYPE_BASE));
    }
    struct dict_walk walk = dict_walk_of_instance(python, object);
    bool lacks_a_name = false;
    for (uint64_t key, value; !tree->has_more && dict_walk_next(python, &walk, &key, &value);) {
        const char *name = name_in(python, key);
        lacks_a_name |= !name;
        if (name)
            add_part(tree, (struct part){name, 0, value});
    }
    tree->has_more |= walk.is_cut || lacks_a_name;
}

static void find_parts(struct tree *tree, const struct pending *parent)
{
    struct cpython *python = tree->python;
    uint64_t object = parent->object, length = parent->value->length;
    tree->parts.count = 0;
    tree->has_more = false;
    if (parent->class->kind == KIND_TUPLE)
        find_items(tree, object + python->at[TUPLE_ITEMS], length);
    else if (parent->class->kind == KIND_LIST)
        find_items(tree, cpython_word(python, object, LIST_ITEMS), length);
    else if (parent->class->kind == KIND_SET)
        find_set_items(tree, object, length);
    else if (parent->class->kind == KIND_DICT)
        find_entries(tree, object);
    else
        find_attributes(tree, object, parent->class);
}

static bool may_expand(const struct tree *tree, const struct pending *pending)
{
    for (int64_t at = pending->parent; at != NO_PARENT; at = tree->queue.items[at].parent)
        if (tree->queue.items[at].object == pending->object)
            return false;
    bool is_attribute =
        pending->parent != NO_PARENT && !tree->queue.items[pending->parent].value->has_length;
    return pending->depth < tree->limits->depth &&
           (pending->value->has_length || pending->instance_depth <= is_attribute);
}

static void add_child(struct tree *tree, struct pending child, struct part part, bool is_entry)
{
    struct value *value = child.value;
    if (!is_entry) {
        child.object = part.object;
        start_value(tree, FOR_PART, part.name, child);
        return;
    }
    *value = (struct value){.label = label_for(tree, FOR_PART, NULL, NULL), .shape = SHAPE_STRUCT};
    if (!(child.value = value->children = arena_alloc(tree->scratch, 2, sizeof *value)))
        return;
    value->child_count = 2;
    add_child(tree, child, (struct part){"key", 0, part.key}, false);
    child.value++;
    add_child(tree, child, (struct part){"value", 0, part.object}, false);
}

static const char *index_name(size_t index, struct arena *arena)
{
    char text[TEXT_NUMBER_SIZE + 2] = "[";
    char *end = text_put_unsigned(text + 1, index);
    *end++ = ']';
    return arena_copy(arena, text, end - text);
}

/* Returns how many children it got. */
static size_t expand(struct tree *tree, size_t index, uint64_t allowed)
{
    struct pending parent = tree->queue.items[index];
    struct value *value = parent.value;
    tree->room = may_expand(tree, &parent) ? MIN(allowed, tree->limits->elements) : 0;
    find_parts(tree, &parent);
    size_t count = tree->parts.count;
    value->truncated = value->has_length ? count < value->length : tree->has_more;
    if (!count || !(value->children = arena_alloc(tree->scratch, count, sizeof *value)))
        return 0;
    value->child_count = count;
    struct pending child = {.parent = (int64_t)index,
                            .depth = parent.depth + 1,
                            .instance_depth = parent.instance_depth + !value->has_length};
    for (size_t i = 0; i < count; i++) {
        child.value = &value->children[i];
        add_child(tree, child, tree->parts.items[i], value->shape == SHAPE_MAP);
        if (!tree->parts.items[i].name)
            child.value->name = index_name(i, tree->scratch);
    }
    return count;
}

bool python_value_read(struct python_values *values, const struct python_local *local,
                       const struct value_limits *limits, struct arena *scratch, struct value *out)
{
    struct tree tree = {
        .values = values, .python = values->python, .limits = limits, .scratch = scratch};
    start_value(&tree, local->is_argument ? FOR_ARGUMENT : FOR_LOCAL, local->name,
                (struct pending){.value = out, .object = local->object, .parent = NO_PARENT});
    uint64_t allowed = 2 * (uint64_t)limits->elements;
    for (size_t i = 0; i < tree.queue.count; i++)
        allowed -= expand(&tree, i, allowed);
    return !scratch->failed && !values->python->arena->failed;
}

bool python_value_identify(struct python_values *values, const struct python_local *local,
                           struct value_identity *out)
{
    struct tree tree = {.values = values, .python = values->python};
    const struct python_class *class = class_of(values->python, local->object);
    enum label_use use = local->is_argument ? FOR_ARGUMENT : FOR_LOCAL;
    *out = (struct value_identity){label_for(&tree, use, local->name, class),
                                   {(uintptr_t) class, local->object, 0}};
    return class != NULL;
}
