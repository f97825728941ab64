#include "analysis/culprit/route.h"

#include "base/array.h"

enum { LEG_LIMIT = 8 << 10, DETOUR_LIMIT = 256 << 10 };

/* The code does not show where a switch or an exception leads. So every indirect jump, and every
 * call that may be caught, leads to one hidden node, and that to each instruction with no other way
 * in. */
enum { HIDDEN, ENTRY, NO_NODE = -1 };

struct edge {
    int32_t from, to;
    int32_t next_out, next_in; /* 1 + the index of another edge of the same node; or 0 */
};

struct node {
    int32_t position;
    int32_t first_out, first_in;
    int32_t parent; /* on a shortest way from the entry */
    int32_t rank;   /* 1 + its index on the way to the point; or 0 */
    int32_t mark;   /* the last search that met it */
    bool is_filler; /* padding that nothing leads to */
};

struct flow_map {
    struct graph *graph;
    struct arena *arena;
    ARRAY(struct node) nodes; /* by position */
    ARRAY(struct edge) edges;
    int32_t *queue; /* has room for every node */
    int32_t search;
    size_t detour_total;
    bool may_catch;
};

#define FOR_EACH_EDGE(each, map, node, direction)                                                  \
    for (const struct edge *(each) = edge_at(map, (map)->nodes.items[node].first_##direction);     \
         (each); (each) = edge_at(map, (each)->next_##direction))

static const struct edge *edge_at(const struct flow_map *map, int32_t number)
{
    return number ? &map->edges.items[number - 1] : NULL;
}

static int32_t node_covering(const struct flow_map *map, int32_t position)
{
    size_t low = ENTRY, high = map->nodes.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(map->nodes.items[middle].position <= position ? &low : &high) = middle;
    }
    return (int32_t)low;
}

static void join(struct flow_map *map, int32_t from, int32_t to)
{
    struct node *nodes = map->nodes.items;
    if (ARRAY_PUSH(map->arena, &map->edges,
                   (struct edge){from, to, nodes[from].first_out, nodes[to].first_in}))
        nodes[from].first_out = nodes[to].first_in = (int32_t)map->edges.count;
}

static void join_to_position(struct flow_map *map, int32_t from, int32_t position)
{
    int32_t to = node_covering(map, position);
    if (map->nodes.items[to].position == position)
        join(map, from, to);
}

static bool list_instructions(struct flow_map *map)
{
    struct graph *graph = map->graph;
    struct instruction at;
    if (!ARRAY_PUSH(map->arena, &map->nodes, (struct node){.position = NO_POSITION}))
        return false;
    for (unsigned i = 0; i < graph->block_count; i++) {
        int32_t end = i + 1 < graph->block_count ? graph->blocks[i + 1].start : graph->size;
        for (int32_t position = graph->blocks[i].start;
             position < end && graph_decode(graph, position, &at); position += at.length)
            if (!ARRAY_PUSH(map->arena, &map->nodes,
                            (struct node){.position = position, .is_filler = at.padding}))
                return false;
    }
    return map->nodes.count > ENTRY && map->nodes.items[ENTRY].position == 0;
}

static void join_instructions(struct flow_map *map)
{
    struct graph *graph = map->graph;
    struct instruction at;
    for (int32_t i = ENTRY; i < (int32_t)map->nodes.count; i++) {
        struct node *node = &map->nodes.items[i];
        const struct block *block = graph_block_at(graph, node->position);
        bool has_way_in = i == ENTRY || node->first_in || (block && block->jumped_to);
        node->is_filler &= !has_way_in;
        if (node->is_filler || !graph_decode(graph, node->position, &at))
            continue;
        if (!has_way_in)
            join(map, HIDDEN, i);
        int32_t target = graph_jump_position(graph, &at);
        if (target != NO_POSITION)
            join_to_position(map, i, target);
        if ((at.flow == FLOW_CALL && map->may_catch) ||
            (at.flow == FLOW_JUMP && !instruction_is_direct(&at)))
            join(map, i, HIDDEN);
        int32_t next = graph_next(graph, node->position, &at);
        if (next != NO_POSITION && (at.flow == FLOW_NEXT || at.flow == FLOW_CALL || at.conditional))
            join_to_position(map, i, next);
    }
}

/* Ranks the nodes of a shortest way to `goal`, and returns them in order. */
static int32_t *find_way(struct flow_map *map, int32_t goal, int32_t *length)
{
    struct node *nodes = map->nodes.items;
    size_t count = 0;
    nodes[ENTRY].mark = ++map->search;
    nodes[ENTRY].parent = NO_NODE;
    map->queue[count++] = ENTRY;
    for (size_t i = 0; i < count && nodes[goal].mark != map->search; i++) {
        FOR_EACH_EDGE (edge, map, map->queue[i], out) {
            if (nodes[edge->to].mark == map->search)
                continue;
            nodes[edge->to].mark = map->search;
            nodes[edge->to].parent = edge->from;
            map->queue[count++] = edge->to;
        }
    }
    if (nodes[goal].mark != map->search)
        return NULL;
    *length = 0;
    for (int32_t at = goal; at != NO_NODE; at = nodes[at].parent)
        ++*length;
    int32_t *way = arena_alloc(map->arena, *length, sizeof *way);
    for (int32_t at = goal, rank = *length; way && at != NO_NODE; at = nodes[at].parent) {
        nodes[at].rank = rank--;
        way[rank] = at;
    }
    return way;
}

/* The highest rank that can be reached from `start` by leaving the way. Nodes that an earlier call
 * has met lead no further than that call said. */
static int32_t furthest_rank(struct flow_map *map, int32_t start)
{
    struct node *nodes = map->nodes.items;
    int32_t furthest = 0;
    size_t count = 0;
    map->queue[count++] = start;
    for (size_t i = 0; i < count; i++) {
        FOR_EACH_EDGE (edge, map, map->queue[i], out) {
            struct node *to = &nodes[edge->to];
            furthest = MAX(furthest, to->rank);
            if (!to->rank && to->mark != map->search) {
                to->mark = map->search;
                map->queue[count++] = edge->to;
            }
        }
    }
    return furthest;
}

/* Everything from which `node` can be reached without passing `previous`. */
static bool find_detour(struct flow_map *map, int32_t previous, int32_t node, struct leg *out)
{
    struct node *nodes = map->nodes.items;
    size_t count = 0;
    map->search++;
    for (size_t i = 0; i <= count; i++) {
        FOR_EACH_EDGE (edge, map, i ? map->queue[i - 1] : node, in) {
            if (edge->from != previous && nodes[edge->from].mark != map->search) {
                nodes[edge->from].mark = map->search;
                map->queue[count++] = edge->from;
            }
        }
    }
    *out = (struct leg){.position = nodes[node].position};
    if (!count)
        return true;
    map->detour_total += count;
    int32_t *detour =
        map->detour_total <= DETOUR_LIMIT ? arena_alloc(map->arena, count, sizeof *detour) : NULL;
    for (size_t i = 0; detour && i < count; i++)
        if (map->queue[i] != HIDDEN)
            detour[out->detour_count++] = nodes[map->queue[i]].position;
    out->has_hidden_ways = out->detour_count < count;
    return (out->detour = detour) != NULL;
}

struct route route_find(struct graph *graph, int32_t inside, bool may_catch, struct arena *arena)
{
    struct flow_map map = {.graph = graph, .arena = arena, .may_catch = may_catch};
    if (inside == NO_POSITION || !list_instructions(&map) ||
        !(map.queue = arena_alloc(arena, map.nodes.count, sizeof *map.queue)))
        return (struct route){0};
    join_instructions(&map);
    int32_t length, *way = find_way(&map, node_covering(&map, inside), &length);
    if (!way || graph->failed)
        return (struct route){0};

    /* A node of the way is a dominator unless an earlier one has a way round it. */
    size_t count = 0;
    map.search++;
    for (int32_t i = 0, furthest = 0; i < length; i++) {
        int32_t node = way[i], reached = furthest_rank(&map, node);
        if (furthest <= i + 1 && node != HIDDEN)
            way[count++] = node;
        furthest = MAX(furthest, reached);
    }
    struct leg *legs = count <= LEG_LIMIT ? arena_alloc(arena, count, sizeof *legs) : NULL;
    for (size_t i = 0; legs && i < count; i++)
        if (!find_detour(&map, i ? way[i - 1] : NO_NODE, way[i], &legs[i]))
            legs = NULL;
    return (struct route){legs, legs ? count : 0};
}
