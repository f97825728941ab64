/* Definitions of structs that a unit only declares, from an index of the module's other units. */
#include "base/text.h"
#include "dwarf/unit.h"
#include "object/type_die.h"

/* The index reads every unit, so it is only built for this much .debug_info. An opaque pointer is
 * common and still shows its address; an object without its type shows nothing. */
enum { POINTER_SEARCH_LIMIT = 2 << 20, OBJECT_SEARCH_LIMIT = 8 << 20 };
enum { SCOPE_DEPTH_LIMIT = 16, CANDIDATE_LIMIT = 64, OPEN_UNIT_LIMIT = 32 };

struct definition {
    Dwarf_Die die;
    struct definition *next; /* of the same plain name */
};

struct definition_index {
    uint64_t info_size; /* counted no further than the larger limit */
    bool built;
    unsigned unit_count;
    struct map by_name, units;
};

static bool index_unit(struct types *types, struct definition_index *index, Dwarf_Die *unit,
                       unsigned depth);

static void add_definition(struct types *types, struct definition_index *index, Dwarf_Die *die)
{
    const char *name = die_name(die);
    struct definition *definition = *name ? ARENA_NEW(types->arena, struct definition) : NULL;
    if (!definition)
        return;
    definition->die = *die;
    struct definition *first = map_get_bytes(&index->by_name, name, strlen(name));
    if (first) {
        definition->next = first->next;
        first->next = definition;
    } else {
        map_put_bytes(&index->by_name, types->arena, name, strlen(name), definition);
    }
}

static void index_scope(struct types *types, struct definition_index *index, Dwarf_Die *scope,
                        unsigned depth)
{
    if (depth > SCOPE_DEPTH_LIMIT)
        return;
    FOR_EACH_CHILD (child, scope) {
        Dwarf_Die unit;
        int tag = dwarf_tag(&child);
        bool defined = die_is_class(&child) && tag != DW_TAG_enumeration_type &&
                       dwarf_hasattr(&child, DW_AT_byte_size) &&
                       !dwarf_hasattr(&child, DW_AT_declaration);
        if (defined)
            add_definition(types, index, &child);
        /* What an anonymous namespace defines is no other unit's business. */
        if (defined || (tag == DW_TAG_namespace && *die_name(&child)))
            index_scope(types, index, &child, depth + 1);
        else if (tag == DW_TAG_imported_unit && die_reference(&child, DW_AT_import, &unit))
            index_unit(types, index, &unit, depth + 1);
    }
}

/* False if it has been indexed before. */
static bool index_unit(struct types *types, struct definition_index *index, Dwarf_Die *unit,
                       unsigned depth)
{
    if (map_get(&index->units, die_key(unit)) ||
        !map_put(&index->units, types->arena, die_key(unit), index))
        return false;
    index->unit_count += depth == 0;
    index_scope(types, index, unit, depth);
    return true;
}

static struct definition_index *index_for(struct types *types, enum search_effort effort)
{
    uint64_t bias;
    struct module *module = types->module;
    Dwarf *dwarf = module_dwarf(module, &bias);
    struct definition_index *index = map_get(&types->definitions, module->index);
    if (!index) {
        if (!dwarf || !(index = ARENA_NEW(types->arena, struct definition_index)) ||
            !map_put(&types->definitions, types->arena, module->index, index))
            return NULL;
        for (Dwarf_Off next; index->info_size <= OBJECT_SEARCH_LIMIT &&
                             !dwarf_nextcu(dwarf, index->info_size, &next, NULL, NULL, NULL, NULL);)
            index->info_size = MAX(next, index->info_size + 1);
    }
    if (index->info_size >
        (effort == SEARCH_FOR_OBJECT ? OBJECT_SEARCH_LIMIT : POINTER_SEARCH_LIMIT))
        return NULL;
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (!index->built && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
        if (root.addr)
            index_unit(types, index, &root, 0);
    }
    index->built = true;
    return index;
}

/* C lets each file give a tag its own meaning. */
static bool same_definition(Dwarf_Die *one, Dwarf_Die *other)
{
    int one_line = 0, other_line = 0;
    dwarf_decl_line(one, &one_line);
    dwarf_decl_line(other, &other_line);
    Dwarf_Die one_member = {0}, other_member = {0};
    dwarf_child(one, &one_member);
    dwarf_child(other, &other_member);
    return dwarf_bytesize(one) == dwarf_bytesize(other) && one_line == other_line &&
           !strcmp(die_name(&one_member), die_name(&other_member));
}

bool type_same_name(struct types *types, Dwarf_Die *one, Dwarf_Die *other)
{
    const char *one_name = debug_info_qualified_name(types->debug, one);
    const char *other_name = debug_info_qualified_name(types->debug, other);
    return one_name && other_name && !strcmp(one_name, other_name);
}

static bool find_in_index(struct types *types, const struct definition_index *index,
                          Dwarf_Die *declaration, bool is_c, Dwarf_Die *out)
{
    const char *name = die_name(declaration);
    struct definition *each = map_get_bytes(&index->by_name, name, strlen(name));
    bool found = false;
    for (unsigned tried = 0; each && tried < CANDIDATE_LIMIT; each = each->next, tried++) {
        if ((found && same_definition(out, &each->die)) ||
            !type_same_name(types, &each->die, declaration))
            continue;
        if (found)
            return false;
        *out = each->die;
        found = true;
        if (!is_c)
            break;
    }
    return found;
}

/* An instance of a template has no home, but is complete wherever it is used. The units that the
 * stacks have opened are few, and related to the variable. */
static bool find_in_open_units(struct types *types, Dwarf_Die *declaration, Dwarf_Die *out)
{
    struct definition_index *index = types->open_definitions;
    if (!index &&
        !(index = types->open_definitions = ARENA_NEW(types->arena, struct definition_index)))
        return false;
    bool found = find_in_index(types, index, declaration, false, out);
    for (size_t i = 0; !found && i < module_set_count(types->debug->modules); i++) {
        struct module *module = module_set_at(types->debug->modules, i);
        const struct debug_module *owner =
            module->symbols == SYMBOLS_DWARF ? debug_module_of(types->debug, module) : NULL;
        for (size_t j = 0; owner && !found && j < owner->opened_units.count; j++) {
            Dwarf_Die *unit = &owner->opened_units.items[j]->die;
            if (index->unit_count < OPEN_UNIT_LIMIT && !die_is_c(unit) &&
                index_unit(types, index, unit, 0))
                found = find_in_index(types, index, declaration, false, out);
        }
    }
    return found;
}

bool type_find_definition(struct types *types, Dwarf_Die *declaration, enum search_effort effort,
                          Dwarf_Die *out)
{
    const char *name = die_name(declaration);
    bool is_c = die_language(types, declaration) == LANGUAGE_C;
    if (!*name)
        return false;
    if (!is_c && type_find_home(types, declaration, effort, out))
        return true;
    const struct definition_index *index = index_for(types, effort);
    if (index)
        return find_in_index(types, index, declaration, is_c, out);
    /* The streams are instantiated only in the standard library. */
    return effort == SEARCH_FOR_OBJECT && strchr(name, '<') && !text_starts_with(name, "basic_") &&
           find_in_open_units(types, declaration, out);
}
