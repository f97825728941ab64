/* From the DIE that a name leads to, to its object or type. */
#include "dwarf/function.h"
#include "dwarf/name_index.h"
#include "object/lookup_global.h"
#include "object/type_die.h"

unsigned lookup_kind_of(Dwarf_Die *die, unsigned kinds)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_member:
        return dwarf_hasattr(die, DW_AT_declaration) ? kinds & NAME_OF_OBJECT : 0;
    case DW_TAG_variable:
    case DW_TAG_constant:
    case DW_TAG_enumerator:
    case DW_TAG_subprogram:
        return kinds & NAME_OF_OBJECT;
    case DW_TAG_typedef:
    case DW_TAG_base_type:
        return kinds & NAME_OF_TYPE;
    default:
        return die_is_class(die) ? kinds & (NAME_OF_TYPE | NAME_OF_TAG) : 0;
    }
}

struct module *lookup_next_module(struct debug_info *debug, struct module *first, size_t *position)
{
    struct module *program = module_set_executable(debug->modules);
    while (*position < module_set_count(debug->modules) + 2) {
        size_t at = (*position)++;
        struct module *module = at == 0   ? first
                                : at == 1 ? program
                                          : module_set_at(debug->modules, at - 2);
        if (module && (at < 1 || module != first) && (at < 2 || module != program))
            return module;
    }
    return NULL;
}

const struct symbol *lookup_symbol(struct debug_info *debug, const char *name, struct module *first,
                                   struct module **owner)
{
    const struct symbol *symbol = first ? module_symbol_named(*owner = first, name) : NULL;
    if (symbol && symbol->binding == STB_LOCAL)
        return symbol;
    for (size_t position = 0; (*owner = lookup_next_module(debug, NULL, &position));)
        if ((symbol = module_symbol_named(*owner, name)) &&
            (symbol->binding != STB_LOCAL || (*owner)->is_executable))
            return symbol;
    return NULL;
}

struct meaning lookup_meaning_of_variable(const struct scope *scope,
                                          const struct variable *variable)
{
    struct meaning meaning = {.variable = variable};
    if (variable)
        meaning.status = object_of_variable(scope, variable, &meaning.object);
    meaning.kind = meaning.object.field ? MEANS_OBJECT : MEANS_NOTHING;
    return meaning;
}

static bool has_place(Dwarf_Die *die)
{
    return dwarf_hasattr_integrate(die, DW_AT_location) ||
           dwarf_hasattr_integrate(die, DW_AT_const_value);
}

static bool is_external(Dwarf_Die *die)
{
    return dwarf_hasattr_integrate(die, DW_AT_external);
}

struct instance_search {
    struct types *types;
    Dwarf_Die declaration, found;
};

/* Link-time optimisation, and a class's static member, put the place in another DIE. */
static bool consider_instance(void *context, Dwarf_Die *die)
{
    struct instance_search *search = context;
    if (dwarf_tag(die) != DW_TAG_variable || !has_place(die))
        return false;
    if (die_declaration(die).addr == search->declaration.addr ||
        (is_external(&search->declaration) && is_external(die) &&
         type_same_name(search->types, die, &search->declaration)))
        search->found = *die;
    return search->found.addr;
}

static bool is_namesake(void *context, Dwarf_Die *die)
{
    const struct instance_search *search = context;
    return dwarf_tag(die) == DW_TAG_variable &&
           die_declaration(die).addr != search->declaration.addr;
}

/* gcc 12 gives a thread-local no location on aarch64. A file's own has a local symbol, which is
 * surely the one if no other file has the name. */
static const struct variable *find_file_thread_local(struct instance_search *search,
                                                     struct module *module, Dwarf_Die *die)
{
    struct debug_info *debug = search->types->debug;
    const char *name = die_name(die);
    const char *linked =
        die_is_c(die) ? name : arena_printf(debug->arena, "_ZL%zu%s", strlen(name), name);
    const struct symbol *symbol = linked ? module_symbol_named(module, linked) : NULL;
    return symbol && symbol->kind == SYMBOL_THREAD_LOCAL &&
                   !name_index_search_module(
                       debug, module, &(struct name_query){name, is_namesake, .context = search})
               ? variable_of_symbol(debug, module, symbol, die)
               : variable_of_die(debug, module, die);
}

static const struct variable *find_definition(struct types *types, struct module *module,
                                              Dwarf_Die *die)
{
    struct debug_info *debug = types->debug;
    struct instance_search search = {types, die_declaration(die), {0}};
    if (has_place(die))
        return variable_of_die(debug, module, die);
    struct name_query query = {die_name(die), consider_instance, &search,
                               .qualified_name = type_qualified_name(types, die),
                               .visit_listed = consider_instance};
    if (name_index_search_unit(debug, die, &query) ||
        name_index_search_module(debug, module, &query))
        return variable_of_die(debug, module, &search.found);
    if (!is_external(die))
        return find_file_thread_local(&search, module, die);
    struct module *owner;
    const char *linked = die_linkage_name(die);
    const struct symbol *symbol =
        lookup_symbol(debug, linked ? linked : query.name, module, &owner);
    if (!symbol || symbol->kind == SYMBOL_FUNCTION)
        return variable_of_die(debug, module, die);
    /* The definition may know more of the type, such as an array's length. */
    if (owner != module && name_index_search_module(debug, owner, &query))
        return variable_of_die(debug, owner, &search.found);
    return variable_of_symbol(debug, owner, symbol, die);
}

static struct meaning meaning_of_enumerator(const struct scope *scope, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    uint64_t number;
    struct field *field;
    if (dwarf_formudata(dwarf_attr(die, DW_AT_const_value, &attribute), &number) != 0 ||
        !debug_info_parent(scope->debug, die, &type) ||
        !(field = field_create(scope->types, die_name(die), &type)))
        return (struct meaning){.kind = MEANS_NOTHING};
    return (struct meaning){.kind = MEANS_OBJECT,
                            .object = object_of_number(scope, field, number),
                            .is_enumerator = true};
}

static struct meaning meaning_of_function(const struct scope *scope, struct module *module,
                                          Dwarf_Die *die)
{
    const struct debug_module *owner = debug_module_of(scope->debug, module);
    Dwarf_Die origin = die_origin(die);
    struct field *field = field_create(scope->types, die_name(die), &origin);
    uint64_t entry;
    if (!field || !owner || !function_die_entry(owner, die, &entry))
        return (struct meaning){.kind = MEANS_NOTHING};
    return (struct meaning){.kind = MEANS_OBJECT,
                            .object = object_at(scope, field, entry + owner->bias)};
}

struct meaning lookup_meaning_of(const struct scope *scope, struct module *module, Dwarf_Die *die)
{
    struct types *types = scope->types;
    int tag = dwarf_tag(die);
    types_turn_to(types, module, die_unit_language(die) ? *die : types->user);
    if (tag == DW_TAG_enumerator)
        return meaning_of_enumerator(scope, die);
    if (tag == DW_TAG_subprogram)
        return meaning_of_function(scope, module, die);
    if (lookup_kind_of(die, NAME_OF_OBJECT))
        return lookup_meaning_of_variable(scope, find_definition(types, module, die));
    struct field *field = field_create(types, NULL, die);
    if (!field)
        return (struct meaning){.kind = MEANS_NOTHING};
    struct type *type = type_complete(types, field_type(types, field), SEARCH_ON_REQUEST);
    return (struct meaning){.kind = MEANS_TYPE, .object = {.type = type, .field = field}};
}
