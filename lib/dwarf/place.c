#include "dwarf/place.h"

#include "base/text.h"
#include "dwarf/line_table.h"
#include "dwarf/names.h"
#include "dwarf/scopes.h"
#include "dwarf/shared_code.h"

/* The DIEs from a function down to the innermost scope that holds an address. */
struct scope_path {
    struct arena *arena;
    uint64_t address;
    ARRAY(Dwarf_Die) dies;
    size_t root; /* the one that the current walk started from */
};

static enum die_step visit_scope(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    struct scope_path *path = context;
    size_t found = path->dies.count - 1 - path->root;
    if (depth < found)
        return DIE_STOP;
    int tag = dwarf_tag(die);
    if (tag != DW_TAG_lexical_block && tag != DW_TAG_inlined_subroutine &&
        tag != DW_TAG_try_block && tag != DW_TAG_catch_block)
        return DIE_SKIP;
    if (!die_has_code(die)) /* a mere grouping, though what is in it may have code */
        return tag == DW_TAG_lexical_block;
    if (dwarf_haspc(die, path->address) <= 0)
        return DIE_SKIP;
    for (size_t i = found + 1; i <= depth; i++)
        if (!ARRAY_PUSH(path->arena, &path->dies, parents[i]))
            return DIE_STOP;
    return ARRAY_PUSH(path->arena, &path->dies, *die) ? DIE_ENTER : DIE_STOP;
}

static bool starts_level(Dwarf_Die *dies, size_t index)
{
    return index == 0 || dwarf_tag(&dies[index]) == DW_TAG_inlined_subroutine;
}

static bool add_levels(struct debug_info *debug, struct place *place, struct function *function)
{
    struct scope_path path = {debug->arena, place->address - function->unit->owner->bias, {0}, 0};
    if (!ARRAY_PUSH(debug->arena, &path.dies, function->die))
        return false;
    /* One walk goes only so deep, so the next takes over from the innermost scope found. */
    do {
        path.root = path.dies.count - 1;
        Dwarf_Die root = path.dies.items[path.root];
        die_walk(&root, visit_scope, &path);
    } while (path.dies.count - path.root > DIE_MAX_DEPTH / 2);
    size_t count = 0;
    for (size_t i = 0; i < path.dies.count; i++)
        count += starts_level(path.dies.items, i);
    place->levels = arena_alloc(debug->arena, count, sizeof *place->levels);
    struct level_scopes *scopes = arena_alloc(debug->arena, count, sizeof *scopes);
    if (!place->levels || !scopes)
        return false;
    for (size_t end = path.dies.count, i = end; i-- > 0;) {
        if (!starts_level(path.dies.items, i))
            continue;
        *scopes = (struct level_scopes){
            .function = function, .dies = &path.dies.items[i], .count = end - i};
        place->levels[place->level_count++].scopes = scopes++;
        end = i;
    }
    return true;
}

static enum language language_of_level(const struct place_level *level)
{
    if (!level->scopes)
        return language_of_symbol(level->linkage_name);
    /* After link-time optimisation, only the unit that declares a function has its language. */
    Dwarf_Die origin = die_origin(level->scopes->dies);
    enum language language = die_unit_language(&origin);
    return language ? language : die_unit_language(level->scopes->dies);
}

static void name_levels(struct debug_info *debug, struct place *place)
{
    const struct symbol *own = place->symbol;
    if (place_function(place) && !place->unresolved) {
        own = module_symbol_at(place->module, place->function_entry);
        own = own && own->start == place->function_entry ? own : NULL;
    }
    for (size_t i = 0; i < place->level_count; i++) {
        struct place_level *level = &place->levels[i];
        const char *symbol = own && i + 1 == place->level_count ? own->name : NULL;
        const char *linkage_name = symbol;
        if (level->scopes)
            level->function = names_of_function(debug, level->scopes->dies, symbol, &linkage_name);
        else if (symbol)
            level->function = names_demangle(debug, symbol);
        if (level->function && linkage_name && strcmp(level->function, linkage_name) != 0)
            level->linkage_name = linkage_name;
        level->language = language_of_level(level);
    }
}

static void add_lines(struct debug_info *debug, struct place *place, struct unit *unit)
{
    struct line_table *table = line_table_of(debug, unit);
    if (!table)
        return;
    struct place_level *level = place->levels;
    struct line_row row;
    uint64_t address = place->address - unit->owner->bias;
    int declared = 0;
    if (place->unresolved && level->scopes)
        dwarf_decl_line(&level->scopes->function->die, &declared);
    if (declared ? line_table_row_of_function(table, address, declared, &row)
                 : line_table_row(table, debug->arena, address, &row)) {
        level->file = line_table_file(table, debug->arena, row.file);
        level->directory = table->compilation_directory;
        level->line = row.line;
        level->column = row.line ? row.column : 0;
    }
    for (; level + 1 < place->levels + place->level_count; level++) {
        Dwarf_Die *call = level->scopes->dies;
        uint64_t number;
        if (die_number(call, DW_AT_call_file, &number))
            level[1].file = line_table_file(table, debug->arena, number);
        level[1].directory = table->compilation_directory;
        level[1].line = die_number(call, DW_AT_call_line, &number) ? number : 0;
        level[1].column = die_number(call, DW_AT_call_column, &number) ? number : 0;
    }
}

/* The code that gcc moves out of "name" is "name.cold" or "name.cold.N", and is no entry. */
static uint64_t entry_of_symbol(struct debug_info *debug, struct module *module,
                                const struct symbol *symbol)
{
    const char *suffix = strstr(symbol->name, ".cold");
    if (!suffix)
        return symbol->start;
    const char *name = arena_copy(debug->arena, symbol->name, suffix - symbol->name);
    symbol = name ? module_symbol_named(module, name) : NULL;
    return symbol ? symbol->start : 0;
}

static bool describe(struct debug_info *debug, struct place *place)
{
    place->module = module_set_find(debug->modules, place->address);
    struct debug_module *owner = debug_module_of(debug, place->module);
    uint64_t address = owner ? place->address - owner->bias : 0;
    struct unit *unit = owner ? unit_at(debug, owner, address) : NULL;
    struct function *function = unit ? function_in_unit(debug, unit, address) : NULL;
    place->symbol = place->module ? module_symbol_at(place->module, place->address) : NULL;
    /* A call into a variable stands in no function. Assembly may mislabel its code, though. */
    if (place->symbol && place->symbol->kind == SYMBOL_OBJECT &&
        !module_set_is_code(debug->modules, place->address))
        place->symbol = NULL;
    if (function) {
        place->function_entry = function->entry;
        if (!add_levels(debug, place, function))
            return false;
    } else {
        if (place->symbol)
            place->function_entry = entry_of_symbol(debug, place->module, place->symbol);
        place->level_count = 1;
        place->levels = ARENA_NEW(debug->arena, struct place_level);
        if (!place->levels)
            return false;
    }
    name_levels(debug, place);
    if (unit)
        add_lines(debug, place, unit);
    place->may_be_shared = shared_code_is_possible(debug, place);
    if (debug->revise_place)
        debug->revise_place(debug->revise_context, place);
    return true;
}

struct place *place_create(struct debug_info *debug, uint64_t address, size_t level_count)
{
    struct place *place = ARENA_NEW(debug->arena, struct place);
    struct place_level *levels = arena_alloc(debug->arena, level_count, sizeof *levels);
    if (!place || !levels)
        return NULL;
    *place = (struct place){.address = address,
                            .id = debug->indexes->place_count++,
                            .level_count = level_count,
                            .levels = levels};
    return place;
}

bool place_describe_as(struct debug_info *debug, struct place *place, struct function *function)
{
    place->level_count = 0;
    if (!add_levels(debug, place, function))
        return false;
    name_levels(debug, place);
    add_lines(debug, place, function->unit);
    return true;
}

const struct place *place_at(struct debug_info *debug, uint64_t address)
{
    struct place *place = map_get(&debug->indexes->places, address);
    if (place)
        return place;
    place = ARENA_NEW(debug->arena, struct place);
    if (!place)
        return NULL;
    *place = (struct place){.address = address, .id = debug->indexes->place_count++};
    return describe(debug, place) && map_put(&debug->indexes->places, debug->arena, address, place)
               ? place
               : NULL;
}
