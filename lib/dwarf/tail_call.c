/* Searching the graph of jumps for the tail calls that must have been made.
 *
 * When a call went to another function than the one that is running, the jumps between the two
 * are searched, through the PLT and across modules. If there are several chains, only the frames
 * that all of them share are certain. A jump through a pointer could lead anywhere, so a chain is
 * certain only up to it.
 */
#include "dwarf/call_site.h"
#include "dwarf/scopes.h"
#include "dwarf/tail_graph.h"

enum { MAX_CHAIN = 32, MAX_VISITS = 512 };

/* What all the chains found so far have in common. */
struct agreement {
    const struct tail_edge *first[MAX_CHAIN];
    size_t length;         /* of the first */
    size_t prefix, suffix; /* how many of its edges, at each end, the others share */
    size_t shortest;
    size_t count;
};

struct search {
    struct debug_info *debug;
    uint64_t goal, goal_part; /* the function's entry, and the start of its cold part */
    const struct tail_edge *path[MAX_CHAIN];
    size_t length;
    unsigned visits;
    struct agreement found;
};

/* An open chain goes on in some unknown way, which may well end at the goal. */
static void record(struct search *search, bool is_open)
{
    struct agreement *found = &search->found;
    size_t length = search->length;
    if (!found->count++) {
        memcpy(found->first, search->path, sizeof found->first);
        found->length = found->prefix = found->suffix = found->shortest = length;
    }
    found->shortest = MIN(found->shortest, length);
    size_t prefix = 0, suffix = 0;
    while (prefix < MIN(found->prefix, length) && found->first[prefix] == search->path[prefix])
        prefix++;
    while (!is_open && suffix < MIN(found->suffix, length) &&
           found->first[found->length - 1 - suffix] == search->path[length - 1 - suffix])
        suffix++;
    found->prefix = prefix;
    found->suffix = suffix;
    found->count += is_open;
}

static bool is_hopeless(const struct agreement *found)
{
    return found->count && !found->prefix && !found->suffix;
}

static void explore(struct search *search, struct destination at)
{
    struct tail_node *node = NULL;
    if (at.kind == DESTINATION_KNOWN && search->length < MAX_CHAIN && search->visits++ < MAX_VISITS)
        node = tail_graph_node(search->debug, at.address);
    if (node && search->length && (node->entry == search->goal || node->entry == search->goal_part))
        record(search, false);
    if (!node || node->is_opaque) {
        record(search, true);
        return;
    }
    for (size_t i = 0; i < node->edges.count && !is_hopeless(&search->found); i++) {
        struct tail_edge *edge = &node->edges.items[i];
        if (edge->is_on_path) /* going round once has shown the ambiguity */
            continue;
        edge->is_on_path = true;
        search->path[search->length++] = edge;
        explore(search, edge->destination);
        search->length--;
        edge->is_on_path = false;
    }
}

bool tail_calls_may_reenter(struct debug_info *debug, struct function *function)
{
    if (!function->knows_reentry) {
        struct search search = {.debug = debug, .goal = function->entry};
        explore(&search, (struct destination){DESTINATION_KNOWN, function->entry});
        function->may_reenter = search.found.count > 0;
        function->knows_reentry = true;
    }
    return function->may_reenter;
}

static struct tail_calls agreed_calls(struct arena *arena, const struct agreement *found)
{
    uint64_t *pcs = arena_alloc(arena, found->length, sizeof *pcs);
    size_t suffix = MIN(found->suffix, found->shortest - found->prefix), count = 0;
    for (size_t i = found->length; pcs && i-- > 0;)
        if (found->first[i]->pc && (i < found->prefix || i >= found->length - suffix))
            pcs[count++] = found->first[i]->pc;
    return (struct tail_calls){pcs, count, found->count == 1 && count == found->length};
}

static struct tail_calls find_tail_calls(struct debug_info *debug, const struct place *caller,
                                         const struct place *callee)
{
    /* Most calls go straight to the callee, which the code shows without any call site. */
    uint64_t pc = caller->address + 1;
    struct destination first = destination_of_call(debug, NULL, NULL, pc);
    if (first.kind == DESTINATION_UNKNOWN) {
        struct function *function = place_function(caller);
        first = destination_of_call(debug, function, site_index_find(debug, function, pc), pc);
    }
    if (first.kind != DESTINATION_KNOWN || first.address == callee->function_entry)
        return (struct tail_calls){.complete = true};
    struct search search = {.debug = debug, .goal = callee->function_entry};
    search.goal_part = callee->symbol ? callee->symbol->start : search.goal;
    struct tail_node *node = tail_graph_node(debug, first.address);
    if (!node || node->entry == search.goal) /* entered in its middle */
        return (struct tail_calls){0};
    explore(&search, first);
    return agreed_calls(debug->arena, &search.found);
}

struct tail_calls tail_calls_between(struct debug_info *debug, const struct place *caller,
                                     const struct place *callee)
{
    uint64_t key = (uint64_t)caller->id << 32 | callee->id;
    struct tail_calls *calls = map_get(&debug->indexes->tail_calls, key);
    if (calls)
        return *calls;
    calls = ARENA_NEW(debug->arena, struct tail_calls);
    if (!calls || !map_put(&debug->indexes->tail_calls, debug->arena, key, calls))
        return (struct tail_calls){0};
    return *calls = find_tail_calls(debug, caller, callee);
}
