#include "value/container_node.h"

#include "base/text.h"
#include "object/type_die.h"

enum { NODE_SEARCH_LIMIT = 128, ALIGNMENT_STEPS = 2000 };

/* Whether a class has no name or one that is reserved for the library, or is an allocator. */
static bool is_plumbing(const char *name)
{
    const char *allocator = strcasestr(name, "alloc");
    return !name[0] || (name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'))) ||
           (allocator && allocator < strchrnul(name, '<'));
}

/* The node type is an argument of the allocator, somewhere among the library's own bases and
 * members. The search keeps out of other types, which may hold other containers. */
static struct type *find_node(struct types *types, struct type *container, const char *node_name)
{
    struct type *met[NODE_SEARCH_LIMIT] = {container};
    for (size_t next = 0, count = 1; next < count; next++) {
        FOR_EACH_CHILD (child, &met[next]->die) {
            int tag = dwarf_tag(&child);
            if (tag != DW_TAG_inheritance && tag != DW_TAG_member &&
                tag != DW_TAG_template_type_parameter)
                continue;
            Dwarf_Die inner_die = die_type(&child);
            struct type *inner = type_of(types, &inner_die);
            if (inner->kind != TYPE_STRUCT)
                continue;
            const char *name = die_name(&inner->die);
            if (is_instance_of(name, node_name))
                return inner;
            size_t index = 0;
            while (index < count && met[index] != inner)
                index++;
            if (index == count && count < NODE_SEARCH_LIMIT && is_plumbing(name))
                met[count++] = inner;
        }
    }
    return NULL;
}

static bool take_value_from_node(struct types *types, struct type *node,
                                 struct container *container)
{
    struct field element = {0}, key, value;
    if (!type_argument(node, 0, &element.type_die) ||
        !type_find(types, node, "_M_storage|_M_value_field|__value", &container->parts[VALUE]))
        return false;
    if (container->shape != SHAPE_MAP)
        return (container->element = field_create(types, NULL, &element.type_die));
    /* From libc++ 21 on the node's argument is only declared, and the node holds the pair itself.
     */
    if (field_type(types, &element)->kind != TYPE_STRUCT ||
        !type_find(types, element.type, "first|__cc", &key))
        element = container->parts[VALUE];
    return type_find(types, element.type, "first|__cc.first", &key) &&
           type_find(types, element.type, "second|__cc.second", &value) &&
           (container->element = container_make_entry(types, key, value));
}

/* 0 if it is not certain: targets differ over scalars above 8 bytes, and packing is not recorded.
 */
static uint64_t alignment_of(struct types *types, struct type *type, unsigned *steps)
{
    uint64_t alignment = 1;
    if (!*steps || !type->die.addr || type->is_vector)
        return 0;
    --*steps;
    if (die_number(&type->die, DW_AT_alignment, &alignment))
        return alignment;
    if (type->kind == TYPE_ARRAY)
        return alignment_of(types, type->element, steps);
    if (type->kind == TYPE_MEMBER_POINTER)
        return types->debug->arch->word_size;
    if (type->kind != TYPE_STRUCT)
        return type->size > 8 || type->kind == TYPE_COMPLEX ? 0 : type->size;
    type_load_fields(types, type);
    for (size_t i = 0; i < type->fields.count; i++) {
        struct field *field = &type->fields.items[i];
        uint64_t inner = alignment_of(types, field_type(types, field), steps);
        if (!inner || (!field->bit_size && field->offset % inner))
            return 0;
        alignment = MAX(alignment, inner);
    }
    return type->size % alignment || (!type->fields.count && type->size > 1) ? 0 : alignment;
}

/* gcc only declares the nodes of a container that a unit never uses. A node is then its links
 * followed by the template's arguments, each at its alignment. */
static bool place_value_after_links(struct types *types, struct type *type, uint64_t links_size,
                                    struct container *container)
{
    struct field held[2] = {0};
    uint64_t alignment = 1, size = 0;
    unsigned steps = ALIGNMENT_STEPS;
    for (unsigned i = 0; i < (container->shape == SHAPE_MAP ? 2 : 1); i++) {
        if (!type_argument(type, i, &held[i].type_die))
            return false;
        uint64_t own = alignment_of(types, field_type(types, &held[i]), &steps);
        if (!own)
            return false;
        held[i].offset = roundup(size, own);
        size = held[i].offset + held[i].type->size;
        alignment = MAX(alignment, own);
    }
    container->parts[VALUE].offset = roundup(links_size, alignment);
    if (container->shape == SHAPE_MAP)
        return (container->element = container_make_entry(types, held[0], held[1]));
    return (container->element = field_create(types, NULL, &held[0].type_die));
}

static bool prepare_nodes(struct types *types, struct type *type, struct container *container,
                          const char *gnu_name, const char *llvm_name, const char *const links[3])
{
    struct field *first = &container->parts[FIRST], *base;
    bool is_gnu = text_starts_with(first->name, "_M_");
    struct type *node = find_node(types, type, is_gnu ? gnu_name : llvm_name);
    if (!node || !take_value_from_node(types, node, container)) {
        if (!is_gnu || first->type->kind != TYPE_POINTER ||
            !(base = type_target(types, first->type)))
            return false;
        node = base->type;
        if (!place_value_after_links(types, type, node->size, container))
            return false;
    }
    for (unsigned i = 0; i < 3 && links[i]; i++) {
        if (!type_find(types, node, links[i], &container->parts[NEXT + i]))
            return false;
    }
    return true;
}

bool node_prepare_tree(struct types *types, struct type *type, struct container *container)
{
    static const char *const links[3] = {"_M_right|__right", "_M_parent|__parent",
                                         "_M_left|__left"};
    return prepare_nodes(types, type, container, "_Rb_tree_node", "__tree_node", links);
}

bool node_prepare_hash_table(struct types *types, struct type *type, struct container *container)
{
    static const char *const links[3] = {"_M_nxt|__next"};
    return prepare_nodes(types, type, container, "_Hash_node", "__hash_node", links);
}

bool node_prepare_list(struct types *types, struct type *type, struct container *container)
{
    static const char *const links[3] = {"_M_next|__next", "_M_prev|__prev"};
    return prepare_nodes(types, type, container, "_List_node", "__list_node", links);
}

bool node_prepare_forward_list(struct types *types, struct type *type, struct container *container)
{
    static const char *const links[3] = {"_M_next|__next"};
    return prepare_nodes(types, type, container, "_Fwd_list_node", "__forward_list_node", links);
}
