/* Choosing among the DIEs of one plain name the one that a qualified name means. */
#include "object/lookup_global.h"

#include "base/output.h"
#include "base/text.h"
#include "dwarf/function.h"
#include "dwarf/name_index.h"
#include "object/type_die.h"

#include <ctype.h>

/* How well a candidate fits. Past RANK_GLOBAL, the longer its enclosing scope, the better. */
enum { RANK_NONE, RANK_USED_NAMESPACE, RANK_C_TAG, RANK_GLOBAL };

struct choice {
    struct types *types;
    struct arena *scratch;
    const struct name_request *request;
    const char *wanted;    /* in its plainest spelling, as is the next */
    const char *enclosing; /* the qualified name of the function that uses it, or "" */
    bool is_in_own_unit;
    struct module *module;
    Dwarf_Die best, rival; /* the rival fits as well, and is something else */
    size_t rank;
};

/* gcc, clang and the demangler each have their own spaces and their own words for integers. */
static const char *plainest_spelling(struct arena *arena, const char *name)
{
    static const char *const changes[][2] = {
        {"(anonymous namespace)::", ""},
        {"long long unsigned int", "unsignedlonglong"},
        {"long unsigned int", "unsignedlong"},
        {"short unsigned int", "unsignedshort"},
        {"long int", "long"},
        {"short int", "short"},
        {" ", ""},
    };
    struct output out = output_to_string(arena);
    name = type_name_shorten(arena, name);
    for (const char *at = name; at && *at;) {
        size_t i = 0;
        while (i < COUNT_OF(changes) && !text_starts_with(at, changes[i][0]))
            i++;
        if (i < COUNT_OF(changes)) {
            output_text(&out, changes[i][1]);
            at += strlen(changes[i][0]);
        } else if (isdigit((unsigned char)*at) && at > name && strchr("<,- ", at[-1])) {
            size_t digits = strspn(at, "0123456789");
            output_bytes(&out, at, digits);
            at += digits + strspn(at + digits, "uUlL");
        } else {
            output_char(&out, *at++);
        }
    }
    name = output_string(&out);
    return name ? name : "";
}

static size_t rank_of_name(const struct choice *choice, const char *qualified)
{
    bool is_absolute = text_starts_with(choice->wanted, "::");
    const char *wanted = choice->wanted + (is_absolute ? 2 : 0);
    const char *name = qualified ? plainest_spelling(choice->scratch, qualified) : "";
    if (!text_ends_with(name, wanted))
        return RANK_NONE;
    size_t prefix = strlen(name) - strlen(wanted);
    if (prefix && (is_absolute || name[prefix - 1] != ':'))
        return RANK_NONE;
    return strncmp(name, choice->enclosing, prefix) ? RANK_USED_NAMESPACE : RANK_GLOBAL + prefix;
}

/* The enumerators of a plain enum are known both with and without its name. */
static size_t rank_of_enumerator(const struct choice *choice, Dwarf_Die *die, Dwarf_Die *type)
{
    const char *name = type_qualified_name(choice->types, die);
    size_t rank = rank_of_name(choice, name);
    const char *last = name ? name_last_part(name) : NULL;
    if (!name || last - name < 2 || die_flag(type, DW_AT_enum_class))
        return rank;
    const char *outer = arena_copy(choice->scratch, name, last - name - 2);
    int length = outer ? (int)(name_last_part(outer) - outer) : 0;
    name = arena_printf(choice->scratch, "%.*s%s", length, name, last);
    return MAX(rank, rank_of_name(choice, name));
}

static const char *file_of(Dwarf_Die *die)
{
    Dwarf_Die origin = die_origin(die), unit;
    return dwarf_diecu(&origin, &unit, NULL, NULL) ? die_name(&unit) : "";
}

static bool is_in_file(Dwarf_Die *die, const char *file)
{
    const char *path = file_of(die);
    return text_ends_with(path, file) &&
           (strlen(path) == strlen(file) || path[strlen(path) - strlen(file) - 1] == '/');
}

static size_t rank_of(const struct choice *choice, Dwarf_Die *die)
{
    struct debug_info *debug = choice->types->debug;
    const struct name_request *request = choice->request;
    unsigned kind = lookup_kind_of(die, request->kinds);
    Dwarf_Die declaration = die_declaration(die), parent;
    uint64_t entry;
    if (!kind || (request->file && !is_in_file(die, request->file)) ||
        !debug_info_parent(debug, &declaration, &parent))
        return RANK_NONE;
    int tag = dwarf_tag(die), parent_tag = dwarf_tag(&parent);
    const struct debug_module *owner = debug_module_of(debug, choice->module);
    /* A function's static that link-time optimisation has moved out, and discarded code. */
    if (parent_tag == DW_TAG_subprogram || parent_tag == DW_TAG_lexical_block ||
        (tag == DW_TAG_subprogram && !(owner && function_die_entry(owner, die, &entry))))
        return RANK_NONE;
    size_t rank = tag == DW_TAG_enumerator
                      ? rank_of_enumerator(choice, die, &parent)
                      : rank_of_name(choice, type_qualified_name(choice->types, die));
    if (rank == RANK_USED_NAMESPACE && (!choice->is_in_own_unit || die_is_class(&parent)))
        return RANK_NONE;
    bool is_c_tag = die_is_class(die) && die_language(choice->types, die) == LANGUAGE_C;
    return rank && is_c_tag && !(kind & NAME_OF_TAG) ? RANK_C_TAG : rank;
}

/* Whether every unit that knows the name means the same by it. */
static bool has_linkage(const struct choice *choice, Dwarf_Die *die)
{
    if (dwarf_hasattr_integrate(die, DW_AT_external))
        return true;
    int tag = dwarf_tag(die);
    const char *name = debug_info_qualified_name(choice->types->debug, die);
    return tag == DW_TAG_base_type || ((die_is_class(die) || tag == DW_TAG_enumerator) && name &&
                                       !strstr(name, "(anonymous namespace)") &&
                                       die_language(choice->types, die) != LANGUAGE_C);
}

/* A header gives each unit its own DIE for a type or a constant. */
static bool are_alike(Dwarf_Die *one, Dwarf_Die *other)
{
    Dwarf_Attribute attribute;
    Dwarf_Die one_type, other_type;
    uint64_t first, second;
    if (die_declaration(one).addr == die_declaration(other).addr)
        return true;
    if (attribute_constant(dwarf_attr(one, DW_AT_const_value, &attribute), &first))
        return attribute_constant(dwarf_attr(other, DW_AT_const_value, &attribute), &second) &&
               first == second;
    if (dwarf_tag(one) != DW_TAG_typedef && !die_is_class(one))
        return false;
    if (dwarf_peel_type(one, &one_type) != 0 || dwarf_peel_type(other, &other_type) != 0)
        return true;
    return die_flag(&one_type, DW_AT_declaration) || die_flag(&other_type, DW_AT_declaration) ||
           type_same_definition(&one_type, &other_type);
}

static bool consider(void *context, Dwarf_Die *die)
{
    struct choice *choice = context;
    size_t rank = rank_of(choice, die);
    if (!rank || rank < choice->rank)
        return false;
    bool is_shared = has_linkage(choice, die);
    if (rank > choice->rank || (is_shared && !has_linkage(choice, &choice->best))) {
        choice->best = *die;
        choice->rival = (Dwarf_Die){0};
        choice->rank = rank;
    } else if (rank == RANK_USED_NAMESPACE
                   ? !type_same_name(choice->types, &choice->best, die)
                   : !choice->is_in_own_unit && !has_linkage(choice, &choice->best) &&
                         !are_alike(&choice->best, die)) {
        choice->rival = *die;
    }
    /* The unit that uses a name declares it, so another unit's need not be the nearest. */
    return !choice->is_in_own_unit && is_shared && rank >= RANK_GLOBAL;
}

/* Takes the DIE if it is the one thing in the program that has its name, so that the order of the
 * units does not matter. Functions are not: they may be overloaded, or weak. */
static bool consider_if_unique(void *context, Dwarf_Die *die)
{
    struct choice *choice = context;
    return dwarf_tag(die) != DW_TAG_subprogram && rank_of(choice, die) == RANK_GLOBAL &&
           has_linkage(choice, die) && consider(choice, die);
}

/* Inside a namespace or a class, a name may mean something of each enclosing scope. The first unit
 * to have one decides, and no index can say which that is. */
static struct name_query query_for(struct choice *choice)
{
    bool is_scoped = name_last_part(choice->enclosing) != choice->enclosing &&
                     !text_starts_with(choice->wanted, "::");
    return (struct name_query){choice->request->name, consider, choice,
                               .qualified_name = is_scoped ? NULL : choice->request->name,
                               .visit_listed = consider_if_unique};
}

static struct meaning meaning_of_choice(const struct scope *scope, struct choice *choice)
{
    if (choice->rival.addr)
        return (struct meaning){.kind = MEANS_SEVERAL,
                                .files = {file_of(&choice->best), file_of(&choice->rival)}};
    return choice->rank ? lookup_meaning_of(scope, choice->module, &choice->best)
                        : (struct meaning){.kind = MEANS_NOTHING};
}

static struct choice start_choice(struct types *types, struct arena *scratch,
                                  const struct name_request *request, Dwarf_Die *function)
{
    const char *enclosing = function->addr ? type_qualified_name(types, function) : 0;
    return (struct choice){.types = types,
                           .scratch = scratch,
                           .request = request,
                           .wanted = plainest_spelling(scratch, request->name),
                           .enclosing = enclosing ? plainest_spelling(scratch, enclosing) : ""};
}

struct meaning lookup_global(const struct scope *scope, const struct name_request *request,
                             struct name_use use)
{
    struct choice fresh = start_choice(scope->types, scope->scratch, request, &use.function);
    struct choice choice = fresh;
    struct name_query query = query_for(&choice);
    if (use.function.addr && !request->file) {
        /* Link-time optimisation keeps the source's units beside those that have the code. */
        Dwarf_Die origin = die_origin(&use.function);
        choice.module = use.module;
        choice.is_in_own_unit = true;
        name_index_search_unit(scope->debug, &origin, &query);
        if (!die_unit_language(&origin)) /* dwz has moved it to a partial unit */
            name_index_search_unit(scope->debug, &use.function, &query);
    }
    struct choice weak = choice; /* what will do if no module has anything better */
    size_t position = 0;
    for (struct module *module;
         choice.rank < RANK_GLOBAL &&
         (module = lookup_next_module(scope->debug, use.module, &position));) {
        choice = fresh;
        choice.module = module;
        name_index_search_module(scope->debug, module, &query);
        if (choice.rank > weak.rank)
            weak = choice;
        if (weak.rank && module->is_executable)
            break;
    }
    return meaning_of_choice(scope, &weak);
}

bool lookup_class(struct types *types, struct module *module, const char *name,
                  enum search_effort effort, Dwarf_Die *out)
{
    bool is_affordable = type_search_is_affordable(types, module, effort);
    if (!is_affordable && effort == SEARCH_FOR_POINTER)
        return false;
    struct arena scratch = {0};
    struct name_request request = {.name = name, .kinds = NAME_OF_TAG};
    struct choice choice = start_choice(types, &scratch, &request, &(Dwarf_Die){0});
    choice.module = module;
    struct name_query query = query_for(&choice);
    query.unit_limit = is_affordable ? 0 : OPEN_UNIT_LIMIT;
    name_index_search_module(types->debug, module, &query);
    types->arena->failed |= scratch.failed;
    arena_destroy(&scratch);
    *out = choice.best;
    return choice.rank && !choice.rival.addr;
}
