/* Containers of nodes: trees, hash tables and lists. A walk ends at the first link that is wrong,
 * and visits no node twice. */
#include "value/container_node.h"

enum { TREE_DEPTH_LIMIT = 128, CHAIN_CHECK_LENGTH = 32, SMALLEST_NODE = 8, COUNTING_LIMIT = 4096 };

static bool link_of(struct reading *reading, const struct item *item, uint64_t node, unsigned part,
                    uint64_t *out)
{
    return view_number(&reading->scope, view_of_address(&reading->scope, node),
                       &item->type->container->parts[part], out);
}

static bool links_back(struct reading *reading, const struct item *item, uint64_t node,
                       uint64_t expected)
{
    uint64_t back;
    return link_of(reading, item, node, BACK, &back) &&
           !((back ^ expected) & reading->scope.debug->arch->address_mask);
}

static uint64_t sentinel_of(const struct item *item)
{
    return view_address(item->view) + item->type->container->parts[SENTINEL].offset;
}

/* The walkers store up to `count` nodes, and return how many. */
static size_t walk_tree(struct reading *reading, const struct item *item, uint64_t node,
                        struct element *nodes, size_t count)
{
    uint64_t path[TREE_DEPTH_LIMIT], parent = sentinel_of(item), left;
    size_t found = 0, depth = 0;
    while (found < count) {
        for (; node; parent = path[depth++] = node, node = left) {
            if (depth == TREE_DEPTH_LIMIT || node == sentinel_of(item) ||
                !links_back(reading, item, node, parent) ||
                !link_of(reading, item, node, LEFT, &left))
                return found;
        }
        if (!depth)
            break;
        parent = nodes[found++].address = path[--depth];
        if (!link_of(reading, item, parent, NEXT, &node) ||
            !link_of(reading, item, parent, LEFT, &left) || (node && node == left))
            break;
    }
    return found;
}

static size_t walk_list(struct reading *reading, const struct item *item, uint64_t node,
                        struct element *nodes, size_t count)
{
    size_t found = 0;
    for (uint64_t previous = sentinel_of(item);
         found < count && node != sentinel_of(item) && links_back(reading, item, node, previous);) {
        previous = nodes[found++].address = node;
        if (!link_of(reading, item, previous, NEXT, &node))
            break;
    }
    return found;
}

static size_t walk_chain(struct reading *reading, const struct item *item, uint64_t node,
                         struct element *nodes, size_t count)
{
    size_t found = 0, period = 1;
    for (uint64_t next; found < count && node && link_of(reading, item, node, NEXT, &next);) {
        nodes[found++].address = node;
        node = next;
    }
    /* If any node came twice, then so did the last. */
    while (period < found && nodes[found - 1 - period].address != nodes[found - 1].address)
        period++;
    for (size_t i = period; i < found; i++) {
        if (nodes[i].address == nodes[i - period].address)
            return i;
    }
    return found;
}

static size_t find_in_nodes(struct reading *reading, const struct job *job,
                            struct element *elements, size_t count)
{
    const struct field *parts = job->item.type->container->parts;
    uint64_t first;
    if (!container_number(reading, &job->item, FIRST, &first))
        count = 0;
    else if (parts[LEFT].type)
        count = walk_tree(reading, &job->item, first, elements, count);
    else if (parts[BACK].type)
        count = walk_list(reading, &job->item, first, elements, count);
    else
        count = walk_chain(reading, &job->item, first, elements, count);
    for (size_t i = 0; i < count; i++)
        elements[i].address += parts[VALUE].offset;
    return count;
}

/* A tree or a list, whose first node leads back to the container. */
static bool read_anchored(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t length, first;
    if (!item->view.storage->in_memory || !container_number(reading, item, LENGTH, &length) ||
        !container_number(reading, item, FIRST, &first))
        return false;
    bool is_tree = item->type->container->parts[LEFT].type;
    bool empty =
        view_address(view_of_address(&reading->scope, first)) == (is_tree ? 0 : sentinel_of(item));
    if (empty != !length || (length && !links_back(reading, item, first, sentinel_of(item)) &&
                             !container_is_undumped(reading, first)))
        return false;
    container_start_walk(reading, item, find_in_nodes, first, length, out);
    return true;
}

/* Nothing leads back to a hash table, so its load factor and its first nodes vouch for it. Half of
 * a stale pointer can pass for the load factor, but a whole one is too large for the length. */
static bool read_hash_table(struct reading *reading, const struct item *item, struct value *out)
{
    enum { FLOAT_HUNDREDTH = 0x3c23d70a, FLOAT_THOUSAND = 0x447a0000 };
    uint64_t length, first, load_factor;
    struct element nodes[CHAIN_CHECK_LENGTH];
    uint64_t most_nodes = MIN(UINT32_MAX, reading->scope.debug->arch->address_mask / SMALLEST_NODE);
    if (!container_number(reading, item, LENGTH, &length) ||
        !container_number(reading, item, FIRST, &first) ||
        !container_number(reading, item, LOAD_FACTOR, &load_factor) ||
        load_factor < FLOAT_HUNDREDTH || load_factor > FLOAT_THOUSAND || !first != !length ||
        length > most_nodes)
        return false;
    size_t found = walk_chain(reading, item, first, nodes, CHAIN_CHECK_LENGTH);
    uint64_t next = first;
    if (found)
        link_of(reading, item, nodes[found - 1].address, NEXT, &next);
    if (found != MIN(length, CHAIN_CHECK_LENGTH) &&
        (found > length || !container_is_undumped(reading, next)))
        return false;
    container_start_walk(reading, item, find_in_nodes, first, length, out);
    return true;
}

/* A forward_list keeps no count, and only the null at its end vouches for it. Of one that is longer
 * than we care to walk, the length is left out. */
static bool read_forward_list(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t first, length = 0, landmark = 0;
    uint64_t limit = MAX(reading->limits->elements + 1ul, COUNTING_LIMIT);
    if (!container_number(reading, item, FIRST, &first))
        return false;
    uint64_t node = first;
    for (uint64_t next; node && length < limit; node = next) {
        if (node == landmark || node % reading->scope.debug->arch->word_size)
            return false;
        if (!link_of(reading, item, node, NEXT, &next)) {
            if (!container_is_undumped(reading, node))
                return false;
            length++;
            break;
        }
        length++;
        if (!(length & (length - 1))) /* Brent's way to find a cycle */
            landmark = node;
    }
    container_start_walk(reading, item, find_in_nodes, first, length, out);
    out->has_length = !node;
    return true;
}

/* clang-format off */
#define TREE(name, shape) \
    {"std::", name, shape, read_anchored, node_prepare_tree, \
     {"_M_t._M_impl._M_node_count|__tree.__pair3.__value|__tree.__size", \
      "_M_t._M_impl._M_header._M_parent|__tree.__pair1.__value.__left|__tree.__end_node.__left", \
      "_M_t._M_impl._M_header|__tree.__pair1.__value|__tree.__end_node"}}
#define HASH_TABLE(name, shape) \
    {"std::", name, shape, read_hash_table, node_prepare_hash_table, \
     {"_M_h._M_element_count|__table.__p2.__value|__table.__size", \
      "_M_h._M_before_begin._M_nxt|__table.__p1.__value.__next|__table.__first_node.__next", \
      "_M_h._M_rehash_policy._M_max_load_factor|__table.__p3.__value|__table.__max_load_factor"}}

const struct recipe linked_recipes[] = {
    TREE("map", SHAPE_MAP),
    TREE("multimap", SHAPE_MAP),
    TREE("set", SHAPE_SEQUENCE),
    TREE("multiset", SHAPE_SEQUENCE),
    HASH_TABLE("unordered_map", SHAPE_MAP),
    HASH_TABLE("unordered_multimap", SHAPE_MAP),
    HASH_TABLE("unordered_set", SHAPE_SEQUENCE),
    HASH_TABLE("unordered_multiset", SHAPE_SEQUENCE),
    {"std::", "list", SHAPE_SEQUENCE, read_anchored, node_prepare_list,
     {"_M_impl._M_node._M_size|__size_alloc.__value|__size", "_M_impl._M_node._M_next|__end.__next",
      "_M_impl._M_node|__end"}},
    {"std::", "forward_list", SHAPE_SEQUENCE, read_forward_list, node_prepare_forward_list,
     {"?", "_M_impl._M_head._M_next|__before_begin.__value.__next|__before_begin.__next"}},
    {0},
};
/* clang-format on */
