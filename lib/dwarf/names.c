/* Enclosing DIEs, and the qualified names that they give. */
#include "dwarf/names.h"

#include "base/text.h"
#include "dwarf/unit.h"
#include "module/demangle.h"

#include <string.h>

enum { MAX_QUALIFIERS = 32, MAX_QUALIFIER_LENGTH = 64 << 10 };

static const struct topic CHILDREN = {"children", 1};
static const uint64_t NO_MORE = UINT64_MAX;

/* The children of one DIE, as far as they have been needed. */
struct children {
    ARRAY(uint64_t) distances; /* from the parent; after the last child comes NO_MORE */
    struct finding_key key;
};

static struct children *children_of(struct debug_info *debug, Dwarf_Die *parent)
{
    struct children *children = map_get(&debug->indexes->children, die_key(parent));
    if (children)
        return children;
    children = ARENA_NEW(debug->arena, struct children);
    if (!children || !map_put(&debug->indexes->children, debug->arena, die_key(parent), children))
        return NULL;
    children->key = finding_about(debug_module_of_unit(debug, parent->cu), &CHILDREN, parent);
    FINDING_RECALL_COPY(children->key, &children->distances);
    return children;
}

/* Lists children until one lies further than `distance` from the parent. */
static bool list_past(struct arena *arena, Dwarf_Die *parent, struct children *children,
                      uint64_t distance)
{
    enum { WORTH_NOTING = 16, COST_OF_A_STEP = 64 };
    size_t known = children->distances.count;
    uint64_t last = known ? children->distances.items[known - 1] : 0;
    for (Dwarf_Die child = die_after(parent, last == NO_MORE ? 0 : last); last <= distance;) {
        bool has_next = (last ? dwarf_siblingof(&child, &child) : dwarf_child(parent, &child)) == 0;
        last = has_next ? die_key(&child) - die_key(parent) : NO_MORE;
        if (!ARRAY_PUSH(arena, &children->distances, last))
            return false;
    }
    size_t count = children->distances.count;
    if (count > known && count >= WORTH_NOTING)
        FINDING_NOTE(children->key, &children->distances, (count - known) * COST_OF_A_STEP);
    return true;
}

/* The child of `parent` that is `die` or encloses it. */
static bool child_towards(struct debug_info *debug, Dwarf_Die *parent, Dwarf_Die *die,
                          Dwarf_Die *child)
{
    struct children *children = children_of(debug, parent);
    uint64_t distance = die_key(die) - die_key(parent);
    if (!children || die_key(die) < die_key(parent) ||
        !list_past(debug->arena, parent, children, distance))
        return false;
    const uint64_t *found = array_find_at_or_before(
        children->distances.items, children->distances.count, sizeof *found, distance);
    if (found)
        *child = die_after(parent, *found);
    return found;
}

bool debug_info_parent(struct debug_info *debug, Dwarf_Die *die, Dwarf_Die *parent)
{
    Dwarf_Die outer, inner;
    if (!dwarf_diecu(die, &outer, NULL, NULL))
        return false;
    for (int i = 0; i < DIE_MAX_DEPTH && child_towards(debug, &outer, die, &inner); i++) {
        if (inner.addr == die->addr) {
            *parent = outer;
            return true;
        }
        outer = inner;
    }
    return false;
}

static bool is_mangled(const char *name)
{
    return name && (text_starts_with(name, "_Z") || text_starts_with(name, "_R"));
}

static const char *unnamed_scope(Dwarf_Die *scope, const char *member)
{
    if (dwarf_tag(scope) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return text_starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

/* `name` with the scopes round `die` before it. A type's name stops at the function that it is
 * local to, as it does in the source. */
static const char *qualify(struct debug_info *debug, Dwarf_Die *die, const char *name)
{
    int own_tag = dwarf_tag(die);
    bool is_type = own_tag != DW_TAG_subprogram && own_tag != DW_TAG_variable;
    Dwarf_Die scope = *die;
    for (int i = 0; name && i < MAX_QUALIFIERS && debug_info_parent(debug, &scope, &scope); i++) {
        int tag = dwarf_tag(&scope);
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_variant_part || tag == DW_TAG_variant)
            continue;
        bool is_function = tag == DW_TAG_subprogram;
        if (is_function ? is_type : tag != DW_TAG_namespace && !die_is_class(&scope))
            break;
        const char *mangled = is_function ? die_linkage_name(&scope) : NULL;
        scope = die_declaration(&scope);
        const char *outer =
            is_mangled(mangled) ? names_demangle(debug, mangled) : dwarf_diename(&scope);
        if (strlen(name) > MAX_QUALIFIER_LENGTH)
            break;
        name =
            arena_printf(debug->arena, "%s::%s", outer ? outer : unnamed_scope(&scope, name), name);
        if (is_mangled(mangled))
            break;
    }
    return name;
}

const char *debug_info_qualified_name(struct debug_info *debug, Dwarf_Die *die)
{
    const char *name = map_get(&debug->indexes->qualified_names, die_key(die));
    if (name)
        return name;
    Dwarf_Die declaration = die_declaration(die);
    name = dwarf_diename(die);
    if (!name)
        name = dwarf_diename(&declaration);
    if (name && !die_is_c(&declaration))
        name = qualify(debug, &declaration, name);
    if (name)
        map_put(&debug->indexes->qualified_names, debug->arena, die_key(die), (void *)name);
    return name;
}

const char *names_demangle(struct debug_info *debug, const char *symbol)
{
    const char *name = map_get(&debug->indexes->function_names, (uintptr_t)symbol);
    if (!name && (name = demangle_name(debug->arena, symbol)))
        map_put(&debug->indexes->function_names, debug->arena, (uintptr_t)symbol, (void *)name);
    return name;
}

/* Libraries define __libc_malloc and export it as malloc, which is all that a stripped copy has. */
static bool is_public_alias(const char *symbol, const char *name)
{
    return name[0] == '_' && !text_starts_with(symbol, "__GI_");
}

const char *names_of_function(struct debug_info *debug, Dwarf_Die *die, const char *symbol,
                              const char **linkage_name)
{
    /* gcc gives no linkage name to what is private to a unit. */
    *linkage_name = die_linkage_name(die);
    if (!*linkage_name && is_mangled(symbol))
        *linkage_name = symbol;
    if (is_mangled(*linkage_name))
        return names_demangle(debug, *linkage_name);
    const char *name = dwarf_diename(die);
    if (symbol && (!name || !strcmp(symbol, name) || is_public_alias(symbol, name)))
        return names_demangle(debug, symbol);
    name = debug_info_qualified_name(debug, die);
    return name ? name : *linkage_name;
}
