#include "dwarf/tail_graph.h"

enum { MAX_EXITS = 128, MAX_JUMP_SIZE = 8 };

struct exits {
    struct branch_target jumps[MAX_EXITS];
    size_t count;
    bool complete;
};

static void find_exits(struct debug_info *debug, struct function_code *code, struct exits *out)
{
    uint8_t byte;
    if (!memory_read(debug->memory, code->body.start, &byte, 1))
        return;
    code->mode = module_set_code_mode(debug->modules, code->body.start);
    out->count = code_exits(debug->arch, debug->memory, code, out->jumps, MAX_EXITS);
    out->complete = out->count < MAX_EXITS;
    out->count = MIN(out->count, MAX_EXITS);
}

static bool read_code_ranges(struct function *function, struct function_code *code)
{
    uint64_t bias = function->unit->owner->bias;
    Dwarf_Addr base, start, end;
    size_t count = 0;
    for (ptrdiff_t next = 0;
         count <= 2 && (next = dwarf_ranges(&function->die, next, &base, &start, &end)) > 0;)
        *(count++ ? &code->cold : &code->body) = (struct code_range){start + bias, end + bias};
    return count == 1 || count == 2;
}

static bool claims_all_tail_calls(Dwarf_Die *die)
{
    return die_flag(die, DW_AT_call_all_calls) || die_flag(die, DW_AT_call_all_tail_calls) ||
           die_flag(die, DW_AT_GNU_all_call_sites) || die_flag(die, DW_AT_GNU_all_tail_call_sites);
}

/* LLVM makes the claim too, but leaves out jumps through memory and to its runtime routines. */
static bool lists_all_tail_calls(struct function *function)
{
    return unit_is_from_gcc(function->unit) && claims_all_tail_calls(&function->die);
}

/* Takes the site's jump out of `exits`. */
static bool take_jump(struct exits *exits, struct call_site *site, struct branch_target *jump)
{
    uint64_t reach = dwarf_hasattr(&site->die, DW_AT_call_pc) ? MAX_JUMP_SIZE : 1;
    struct branch_target *nearest = NULL;
    for (struct branch_target *each = exits->jumps; each < exits->jumps + exits->count; each++)
        if (each->after - site->pc < reach && (!nearest || each->after < nearest->after))
            nearest = each;
    if (!nearest)
        return false;
    *jump = *nearest;
    *nearest = exits->jumps[--exits->count];
    return true;
}

static void add_edge(struct debug_info *debug, struct tail_node *node, struct function *function,
                     struct call_site *site, const struct branch_target *jump)
{
    struct tail_edge edge = {.destination = destination_of_branch(debug, function, site, jump)};
    if (jump && function && claims_all_tail_calls(&function->die))
        edge.pc = jump->after;
    if (site) {
        edge.pc = site->pc;
        site->destination = edge.destination;
        site->has_destination = true;
    }
    if (edge.destination.kind != DESTINATION_NEVER_TAKEN)
        (void)ARRAY_PUSH(debug->arena, &node->edges, edge);
}

static void add_undescribed_edges(struct debug_info *debug, struct tail_node *node,
                                  struct function *function, const struct exits *exits)
{
    for (size_t i = 0; i < exits->count; i++)
        add_edge(debug, node, function, NULL, &exits->jumps[i]);
}

static void add_edges_of_function(struct debug_info *debug, struct tail_node *node,
                                  struct function *function)
{
    struct call_sites *sites = site_index_of(debug, function);
    size_t count = sites ? sites->list.count : 0, tail_count = 0;
    for (size_t i = 0; i < count; i++)
        tail_count += sites->list.items[i].is_tail;
    bool listed = lists_all_tail_calls(function);
    struct exits exits = {0};
    struct function_code code = {0};
    if ((tail_count || !listed) && read_code_ranges(function, &code))
        find_exits(debug, &code, &exits);
    for (size_t i = 0; i < count; i++) {
        struct call_site *site = &sites->list.items[i];
        struct branch_target jump;
        if (site->is_tail)
            add_edge(debug, node, function, site, take_jump(&exits, site, &jump) ? &jump : NULL);
    }
    if (!listed)
        add_undescribed_edges(debug, node, function, &exits);
    node->is_opaque = !exits.complete && !claims_all_tail_calls(&function->die);
}

static void add_edges_of_symbol(struct debug_info *debug, struct tail_node *node,
                                const struct symbol *symbol)
{
    struct exits exits = {0};
    struct function_code code = {.body = {symbol->start, symbol->start + symbol->size}};
    if (symbol->size)
        find_exits(debug, &code, &exits);
    add_undescribed_edges(debug, node, NULL, &exits);
    node->is_opaque = !exits.complete;
}

struct tail_node *tail_graph_node(struct debug_info *debug, uint64_t address)
{
    struct map *nodes = &debug->indexes->tail_nodes;
    struct tail_node *node = map_get(nodes, address);
    if (node)
        return node;
    struct function *function = function_at(debug, address);
    struct module *module = module_set_find(debug->modules, address);
    const struct symbol *symbol = module ? module_symbol_at(module, address) : NULL;
    if (!function && !symbol)
        return NULL;
    uint64_t entry = function ? function->entry : symbol->start;
    if ((node = map_get(nodes, entry)))
        return node;
    node = ARENA_NEW(debug->arena, struct tail_node);
    if (!node || !map_put(nodes, debug->arena, entry, node))
        return NULL;
    node->entry = entry;
    if (function)
        add_edges_of_function(debug, node, function);
    else
        add_edges_of_symbol(debug, node, symbol);
    return node;
}
