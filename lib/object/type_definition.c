/* Finding the definition of a struct that a unit only declares. */
#include "base/text.h"
#include "dwarf/name_index.h"
#include "dwarf/unit.h"
#include "object/type_die.h"

/* A search may read every unit, so it is only made in this much .debug_info. An opaque pointer is
 * common and still shows its address; an object without its type shows nothing. */
enum { POINTER_SEARCH_LIMIT = 2 << 20, OBJECT_SEARCH_LIMIT = 8 << 20 };
enum { CANDIDATE_LIMIT = 64 };

struct definition_search {
    struct types *types;
    Dwarf_Die *declaration;
    bool is_c, is_ambiguous;
    unsigned tried;
    Dwarf_Die found;
};

/* C lets each file give a tag its own meaning. */
bool type_same_definition(Dwarf_Die *one, Dwarf_Die *other)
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
    const char *one_name = type_qualified_name(types, one);
    const char *other_name = type_qualified_name(types, other);
    return one_name && other_name && !strcmp(one_name, other_name);
}

static bool consider(void *context, Dwarf_Die *die)
{
    struct definition_search *search = context;
    if (!die_is_class(die) || dwarf_tag(die) == DW_TAG_enumeration_type ||
        !dwarf_hasattr(die, DW_AT_byte_size) ||
        strcmp(die_name(die), die_name(search->declaration)) != 0)
        return false;
    if (search->found.addr && type_same_definition(&search->found, die))
        return ++search->tried == CANDIDATE_LIMIT;
    if (!type_same_name(search->types, die, search->declaration))
        return false;
    search->is_ambiguous = search->found.addr;
    search->found = *die;
    return search->is_ambiguous || !search->is_c;
}

/* An instance of a template has no home, but is complete wherever it is used. The units that the
 * stacks have opened are few, and related to the variable. */
static void search_open_units(struct debug_info *debug, Dwarf_Die *declaration,
                              const struct name_query *query)
{
    Dwarf_Die own = die_declaration(declaration), parent;
    bool is_outer = debug_info_parent(debug, &own, &parent) && !die_is_class(&parent);
    unsigned count = 0;
    for (size_t i = 0; i < module_set_count(debug->modules); i++) {
        struct module *module = module_set_at(debug->modules, i);
        const struct debug_module *owner =
            module->symbols == SYMBOLS_DWARF ? debug_module_of(debug, module) : NULL;
        for (size_t j = 0; owner && j < owner->opened_units.count; j++) {
            Dwarf_Die *unit = &owner->opened_units.items[j]->die;
            if (!die_is_c(unit) && (++count > OPEN_UNIT_LIMIT ||
                                    (is_outer ? name_index_search_outer_classes
                                              : name_index_search_unit)(debug, unit, query)))
                return;
        }
    }
}

bool type_search_is_affordable(struct types *types, struct module *module,
                               enum search_effort effort)
{
    return effort == SEARCH_ON_REQUEST ||
           name_index_is_within(types->debug, module,
                                effort == SEARCH_FOR_OBJECT ? OBJECT_SEARCH_LIMIT
                                                            : POINTER_SEARCH_LIMIT);
}

struct module *type_module(struct types *types, Dwarf_Die *die)
{
    const struct debug_module *owner = debug_module_of_unit(types->debug, die->cu);
    return owner ? owner->module : types->module;
}

bool type_find_definition(struct types *types, Dwarf_Die *declaration, enum search_effort effort,
                          Dwarf_Die *out)
{
    struct definition_search search = {types, declaration,
                                       .is_c = die_language(types, declaration) == LANGUAGE_C};
    const char *name = *die_name(declaration) ? type_qualified_name(types, declaration) : NULL;
    if (!name)
        return false;
    /* In C++ all the definitions of a class are alike. */
    struct name_query query = {die_name(declaration), consider, &search,
                               .qualified_name = search.is_c ? NULL : name,
                               .visit_listed = consider};
    if (!search.is_c && type_find_home(types, declaration, effort, out))
        return true;
    /* What an anonymous namespace defines is no other unit's business. */
    if (strstr(name, "(anonymous namespace)"))
        return false;
    struct module *module = type_module(types, declaration);
    if (type_search_is_affordable(types, module, effort))
        name_index_search_module(types->debug, module, &query);
    /* The streams are instantiated only in the standard library. */
    else if (effort == SEARCH_FOR_OBJECT && strchr(name_last_part(name), '<') &&
             !text_starts_with(query.name, "basic_"))
        search_open_units(types->debug, declaration, &query);
    *out = search.found;
    return search.found.addr && !search.is_ambiguous;
}
