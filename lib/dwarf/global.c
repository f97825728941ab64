/* Variables with static storage. No table leads from a data address to its unit, so units are
 * searched one by one until it is found, starting with those already in use. */
#include "dwarf/interposition.h"

static const struct topic GLOBALS = {"globals", 1};

struct global {
    Dwarf_Die die;
    const struct variable *variable; /* made when first asked for */
    bool is_shared;
};

struct global_index {
    struct map by_address;
    size_t opened_searched;
    Dwarf_CU *last_unit;
    bool has_opened_all;
};

/* The variables of one unit that have an address. */
struct listing {
    struct arena *arena;
    ARRAY(uint64_t) distances; /* of their DIEs from the unit's */
};

static bool has_address(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    return dwarf_formblock(dwarf_attr(die, DW_AT_location, &attribute), &block) == 0 &&
           block.length &&
           (block.data[0] == DW_OP_addr || block.data[0] == DW_OP_addrx ||
            block.data[0] == DW_OP_GNU_addr_index);
}

static void add_global(const struct location_context *context, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, DW_AT_location, &attribute))
        return;
    struct variable_location location;
    location_decode(context, &attribute, &location);
    struct map *map = &context->owner->globals->by_address;
    if (location.kind != LOCATION_ADDRESS || !dwarf_diename(die))
        return;
    struct global *global = map_get(map, location.offset);
    if (global)
        global->is_shared |= strcmp(dwarf_diename(die), dwarf_diename(&global->die)) != 0;
    else if ((global = ARENA_NEW(context->debug->arena, struct global)) &&
             map_put(map, context->debug->arena, location.offset, global))
        global->die = *die;
}

static enum die_step visit(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    (void)depth;
    struct listing *listing = context;
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_variable && has_address(die))
        (void)ARRAY_PUSH(listing->arena, &listing->distances, die_key(die) - die_key(&parents[0]));
    return tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

static void add_globals_of(const struct location_context *context, Dwarf_Die *root)
{
    struct finding_key key = finding_about(context->owner, &GLOBALS, root);
    struct listing listing = {.arena = context->debug->arena};
    if (!FINDING_RECALL(key, &listing.distances)) {
        uint64_t cost = die_walk(root, visit, &listing);
        FINDING_NOTE(key, &listing.distances, cost);
    }
    for (size_t i = 0; i < listing.distances.count; i++) {
        Dwarf_Die die = die_after(root, listing.distances.items[i]);
        add_global(context, &die);
    }
}

static bool search_next_unit(struct location_context *context)
{
    struct debug_module *owner = context->owner;
    struct global_index *index = owner->globals;
    while (index->opened_searched == owner->opened_units.count) {
        Dwarf_Die die;
        index->has_opened_all = index->has_opened_all ||
                                dwarf_get_units(owner->dwarf, index->last_unit, &index->last_unit,
                                                NULL, NULL, &die, NULL) != 0;
        if (index->has_opened_all || (die.addr && !unit_open(context->debug, owner, &die)))
            return false;
    }
    add_globals_of(context, &owner->opened_units.items[index->opened_searched++]->die);
    return true;
}

static struct variable *create_variable(struct debug_info *debug, struct module *module,
                                        const char *name, Dwarf_Die *die,
                                        const struct variable_location *location)
{
    struct variable *variable = ARENA_NEW(debug->arena, struct variable);
    struct variable_location *kept = ARENA_NEW(debug->arena, struct variable_location);
    if (!variable || !kept)
        return NULL;
    *kept = *location;
    *variable = (struct variable){.name = name ? name : "",
                                  .role = ROLE_LOCAL,
                                  .id = debug->indexes->variable_count++,
                                  .module = module,
                                  .die = *die,
                                  .location = kept};
    return variable;
}

static struct global *find_global(struct debug_info *debug, uint64_t address, bool anywhere)
{
    struct debug_module *owner = debug_module_of(debug, module_set_find(debug->modules, address));
    if (owner && !owner->globals)
        owner->globals = ARENA_NEW(debug->arena, struct global_index);
    if (!owner || !owner->globals)
        return NULL;
    struct location_context context = location_context_at(debug, owner, NULL);
    struct global *global;
    while (!(global = map_get(&owner->globals->by_address, address)))
        if ((!anywhere && owner->globals->opened_searched == owner->opened_units.count) ||
            !search_next_unit(&context))
            return NULL;
    if (!global->variable)
        global->variable = create_variable(
            debug, owner->module, dwarf_diename(&global->die), &global->die,
            &(struct variable_location){.kind = LOCATION_ADDRESS, .offset = address});
    return global;
}

const struct variable *variable_at_address(struct debug_info *debug, uint64_t address)
{
    const struct global *global = find_global(debug, address, true);
    return global ? global->variable : NULL;
}

const struct variable *sole_variable_at_address(struct debug_info *debug, uint64_t address,
                                                bool anywhere)
{
    const struct global *global = find_global(debug, address, anywhere);
    return global && !global->is_shared ? global->variable : NULL;
}

const struct variable *variable_of_die(struct debug_info *debug, struct module *module,
                                       Dwarf_Die *die)
{
    struct debug_module *owner = debug_module_of(debug, module);
    struct variable *variable = map_get(&debug->indexes->variables, die_key(die));
    if (variable || !owner)
        return variable;
    struct location_context context = location_context_at(debug, owner, NULL);
    struct variable_location location;
    location_decode_variable(&context, die, &location);
    if (location.expression.count &&
        !location_is_static(&location)) /* a local, without its frame */
        location = (struct variable_location){.status = VALUE_UNAVAILABLE};
    if ((variable = create_variable(debug, module, dwarf_diename(die), die, &location)))
        map_put(&debug->indexes->variables, debug->arena, die_key(die), variable);
    return variable;
}

const struct variable *variable_of_symbol(struct debug_info *debug, struct module *module,
                                          const struct symbol *symbol, Dwarf_Die *die)
{
    struct variable_location location = {.kind = LOCATION_ADDRESS, .offset = symbol->start};
    if (symbol->kind == SYMBOL_THREAD_LOCAL &&
        !location_of_thread_local(debug, module, symbol->start, &location))
        return NULL;
    struct debug_module *owner = debug_module_of(debug, module);
    if (owner)
        interposition_resolve(&(struct location_context){.debug = debug, .owner = owner},
                              &location);
    return create_variable(debug, module, die->addr ? dwarf_diename(die) : symbol->name, die,
                           &location);
}
