#include "dwarf/function.h"

/* Nearly all of a C++ unit is declarations, so each search is made only if the last one missed. */
enum search_depth {
    SEARCH_TOP,   /* where gcc and clang put most definitions */
    SEARCH_LOCAL, /* also nested functions and the members of local classes, such as lambdas */
    SEARCH_ALL,   /* also the members of all classes, and imported units */
    SEARCH_DEPTHS,
};

static const struct topic FUNCTIONS[SEARCH_DEPTHS] = {
    {"functions", 1}, {"local-functions", 1}, {"all-functions", 1}};

/* A range's value is how far its DIE lies after the unit's. With this bit it is an index in
 * `imported_functions` instead. */
static const uint64_t IMPORTED = 1ULL << 63;

struct search {
    struct debug_info *debug;
    struct unit *unit;
    enum search_depth depth;
    ARRAY(Dwarf_Die) imports;
    struct map imported;
};

static void add_function(struct search *search, Dwarf_Die *die)
{
    struct unit *unit = search->unit;
    uint64_t value = die->cu == unit->die.cu ? die_key(die) - die_key(&unit->die)
                                             : IMPORTED | unit->imported_functions.count;
    if (!(value & IMPORTED) || ARRAY_PUSH(search->debug->arena, &unit->imported_functions, *die))
        unit_index_ranges(search->debug, unit->owner, die, &unit->functions, value);
}

static void add_import(struct search *search, Dwarf_Die *die)
{
    Dwarf_Die unit;
    struct arena *arena = search->debug->arena;
    if (die_reference(die, DW_AT_import, &unit) && !map_get(&search->imported, die_key(&unit)) &&
        map_put(&search->imported, arena, die_key(&unit), search))
        (void)ARRAY_PUSH(arena, &search->imports, unit);
}

static enum die_step visit(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    struct search *search = context;
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        if (die_has_code(die))
            add_function(search, die);
        return search->depth >= SEARCH_LOCAL;
    case DW_TAG_namespace:
    case DW_TAG_module:
        /* Without a sibling link, stepping over it costs as much as looking inside. */
        return search->depth >= SEARCH_LOCAL || !dwarf_hasattr(die, DW_AT_sibling);
    case DW_TAG_lexical_block:
        return DIE_ENTER;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return search->depth == SEARCH_ALL ||
               (depth && dwarf_tag(&parents[depth]) != DW_TAG_namespace);
    case DW_TAG_imported_unit:
        if (search->depth == SEARCH_ALL)
            add_import(search, die);
        return DIE_SKIP;
    default:
        return search->depth == SEARCH_ALL;
    }
}

static void search_deeper(struct debug_info *debug, struct unit *unit)
{
    struct search search = {.debug = debug, .unit = unit, .depth = unit->function_searches++};
    struct finding_key key = finding_about(unit->owner, &FUNCTIONS[search.depth], &unit->die);
    unit->functions = (struct range_index){.sorted = true};
    if (FINDING_RECALL(key, &unit->functions.ranges))
        return;
    uint64_t cost = die_walk(&unit->die, visit, &search);
    for (size_t i = 0; i < search.imports.count; i++)
        cost += die_walk(&search.imports.items[i], visit, &search);
    range_index_sort(&unit->functions);
    if (!unit->imported_functions.count)
        FINDING_NOTE(key, &unit->functions.ranges, cost);
}

bool function_die_entry(const struct debug_module *owner, Dwarf_Die *die, uint64_t *entry)
{
    /* A function in several parts lists the one with its entry first, wherever that lies. */
    Dwarf_Addr base, end;
    return (dwarf_entrypc(die, entry) == 0 || dwarf_ranges(die, 0, &base, entry, &end) > 0) &&
           *entry >= owner->code_start;
}

struct function *function_in_unit(struct debug_info *debug, struct unit *unit, uint64_t address)
{
    const struct indexed_range *range;
    while (!(range = range_index_find(&unit->functions, address))) {
        if (unit->function_searches == SEARCH_DEPTHS)
            return NULL;
        search_deeper(debug, unit);
    }
    Dwarf_Die die = range->value & IMPORTED
                        ? unit->imported_functions.items[range->value & ~IMPORTED]
                        : die_after(&unit->die, range->value);
    struct function *function = map_get(&debug->indexes->functions, die_key(&die));
    if (function)
        return function;
    function = ARENA_NEW(debug->arena, struct function);
    if (!function || !map_put(&debug->indexes->functions, debug->arena, die_key(&die), function))
        return NULL;
    uint64_t entry;
    if (!function_die_entry(unit->owner, &die, &entry))
        entry = range->start;
    *function = (struct function){.unit = unit, .die = die, .entry = entry + unit->owner->bias};
    return function;
}

struct function *function_at(struct debug_info *debug, uint64_t address)
{
    struct debug_module *owner = debug_module_of(debug, module_set_find(debug->modules, address));
    struct unit *unit = owner ? unit_at(debug, owner, address - owner->bias) : NULL;
    return unit ? function_in_unit(debug, unit, address - owner->bias) : NULL;
}
