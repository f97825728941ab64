/* Each unit is indexed when a search first reaches it, in eight bytes for a name. The cache keeps
 * these indexes. */
#include "dwarf/name_index.h"

#include "base/text.h"
#include "dwarf/name_tables.h"
#include "dwarf/unit.h"
#include "module/index_sections.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { IMPORT_DEPTH_LIMIT = 16 };

static const struct topic NAMES = {"names", 1}, OUTER_CLASSES = {"classes", 1};

struct unit_names {
    Dwarf_Die root;
    /* Sorted. The high half is a name's hash, or 0 for the import of a unit. The low half is how
     * far the DIE lies after the root. */
    ARRAY(uint64_t) keys;
    ARRAY(Dwarf_Die) imports;
};

struct indexing {
    struct arena *arena;
    struct unit_names *names;
};

struct search {
    struct debug_info *debug;
    struct debug_module *owner; /* or NULL */
    const struct name_query *query;
    const char *plain; /* not ended by a NUL */
    size_t plain_length;
    bool is_for_outer_classes;
    struct arena scratch;
    struct map searched; /* by the key of the unit */
};

const char *name_last_part(const char *name)
{
    const char *last = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        depth +=
            (*at == '<' || *at == '(' || *at == '[') - (*at == '>' || *at == ')' || *at == ']');
        if (!depth && at[0] == ':' && at[1] == ':')
            last = ++at + 1;
    }
    return last;
}

static uint64_t hash_of(const char *name, size_t length)
{
    return MAX(XXH3_64bits(name, length) >> 32, 1) << 32;
}

static void add_key(struct indexing *indexing, uint64_t hash, Dwarf_Die *die)
{
    uint64_t distance = die_key(die) - die_key(&indexing->names->root);
    if (distance <= UINT32_MAX)
        (void)ARRAY_PUSH(indexing->arena, &indexing->names->keys, hash | distance);
}

static void add_name(struct indexing *indexing, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (name)
        add_key(indexing, hash_of(name, strchrnul(name, '<') - name), die);
}

static enum die_step index_die(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    (void)parents, (void)depth;
    struct indexing *indexing = context;
    switch (dwarf_tag(die)) {
    case DW_TAG_namespace:
    case DW_TAG_module:
        return DIE_ENTER;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        if (!dwarf_hasattr(die, DW_AT_declaration))
            add_name(indexing, die);
        return DIE_ENTER;
    case DW_TAG_member: /* a static one, before DWARF 5 */
        if (dwarf_hasattr(die, DW_AT_declaration))
            add_name(indexing, die);
        return DIE_SKIP;
    case DW_TAG_subprogram:
        if (!die_has_code(die)) /* link-time optimisation places a function's statics in such */
            return dwarf_hasattr(die, DW_AT_abstract_origin);
        add_name(indexing, die);
        return DIE_SKIP;
    case DW_TAG_variable:
    case DW_TAG_constant:
    case DW_TAG_enumerator:
    case DW_TAG_typedef:
    case DW_TAG_base_type:
        add_name(indexing, die);
        return DIE_SKIP;
    case DW_TAG_imported_unit:
        add_key(indexing, 0, die);
        return DIE_SKIP;
    default:
        return DIE_SKIP;
    }
}

static enum die_step index_outer_class(void *context, Dwarf_Die *die, Dwarf_Die *parents,
                                       size_t depth)
{
    int tag = dwarf_tag(die);
    if (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_imported_unit)
        return index_die(context, die, parents, depth);
    if (die_is_class(die))
        index_die(context, die, parents, depth);
    return DIE_SKIP;
}

static void find_keys(const struct search *search, struct unit_names *names)
{
    bool is_outer = search->is_for_outer_classes;
    struct finding_key key =
        finding_about(search->owner, is_outer ? &OUTER_CLASSES : &NAMES, &names->root);
    if (FINDING_RECALL(key, &names->keys))
        return;
    uint64_t cost = die_walk(&names->root, is_outer ? index_outer_class : index_die,
                             &(struct indexing){search->debug->arena, names});
    array_sort_by_key(names->keys.items, names->keys.count, sizeof *names->keys.items);
    FINDING_NOTE(key, &names->keys, cost);
}

static struct unit_names *names_of(const struct search *search, Dwarf_Die *root)
{
    struct debug_info *debug = search->debug;
    struct map *map = &debug->indexes->unit_names;
    uint64_t key = die_key(root) + search->is_for_outer_classes; /* no unit is one byte long */
    struct unit_names *names = map_get(map, key);
    if (names)
        return names;
    if (!(names = ARENA_NEW(debug->arena, struct unit_names)) ||
        !map_put(map, debug->arena, key, names))
        return NULL;
    names->root = *root;
    module_set_step(debug->modules, 0);
    find_keys(search, names);
    for (size_t i = 0; i < names->keys.count && names->keys.items[i] <= UINT32_MAX; i++) {
        Dwarf_Die unit = die_after(root, names->keys.items[i]);
        if (die_reference(&unit, DW_AT_import, &unit))
            (void)ARRAY_PUSH(debug->arena, &names->imports, unit);
    }
    return names;
}

static bool search_names(const struct search *search, const struct unit_names *names)
{
    const uint64_t *keys = names->keys.items;
    uint64_t hash = hash_of(search->plain, search->plain_length);
    const uint64_t *before = array_find_at_or_before(keys, names->keys.count, sizeof *keys, hash);
    for (size_t i = before ? before - keys + 1 : 0;
         i < names->keys.count && keys[i] - hash <= UINT32_MAX; i++) {
        Dwarf_Die die = die_after(&names->root, (uint32_t)keys[i]);
        const char *name = dwarf_diename(&die);
        if (name && strcspn(name, "<") == search->plain_length &&
            !memcmp(name, search->plain, search->plain_length) &&
            search->query->visit(search->query->context, &die))
            return true;
    }
    return false;
}

static bool search_unit(struct search *search, Dwarf_Die *root, unsigned depth)
{
    if (depth > IMPORT_DEPTH_LIMIT || map_get(&search->searched, die_key(root)) ||
        !map_put(&search->searched, &search->scratch, die_key(root), search))
        return false;
    struct unit_names *names = names_of(search, root);
    bool ended = names && search_names(search, names);
    for (size_t i = 0; names && !ended && i < names->imports.count; i++)
        ended = search_unit(search, &names->imports.items[i], depth + 1);
    return ended;
}

/* All the module's units, or only those that are `listed`. */
static bool search_units(struct search *search, const struct listed_units *listed)
{
    struct debug_module *owner = search->owner;
    Dwarf_CU *each = NULL;
    Dwarf_Die root;
    uint8_t kind;
    bool ended = false;
    while (!ended && dwarf_get_units(owner->dwarf, each, &each, NULL, &kind, &root, NULL) == 0) {
        if (!root.addr ||
            (listed && !listed_units_have(listed, dwarf_dieoffset(&root) - dwarf_cuoffset(&root))))
            continue;
        struct unit *split = kind == DW_UT_skeleton ? unit_open(search->debug, owner, &root) : NULL;
        ended = search_unit(search, split ? &split->die : &root, 0);
    }
    return ended;
}

static struct search start_search(struct debug_info *debug, struct debug_module *owner,
                                  const struct name_query *query)
{
    const char *plain = name_last_part(query->name);
    return (struct search){debug, owner, query, plain, .plain_length = strcspn(plain, "<")};
}

static bool finish_search(struct search *search, bool ended)
{
    search->debug->arena->failed |= search->scratch.failed;
    arena_destroy(&search->scratch);
    return ended;
}

static bool search_unit_of(struct search search, Dwarf_Die *die)
{
    Dwarf_Die root;
    return finish_search(&search,
                         dwarf_diecu(die, &root, NULL, NULL) && search_unit(&search, &root, 0));
}

bool name_index_search_unit(struct debug_info *debug, Dwarf_Die *die,
                            const struct name_query *query)
{
    return search_unit_of(start_search(debug, debug_module_of_unit(debug, die->cu), query), die);
}

bool name_index_search_outer_classes(struct debug_info *debug, Dwarf_Die *die,
                                     const struct name_query *query)
{
    struct search search = start_search(debug, debug_module_of_unit(debug, die->cu), query);
    search.is_for_outer_classes = true;
    return search_unit_of(search, die);
}

static bool search_listed_units(struct debug_info *debug, struct debug_module *owner,
                                const struct name_query *query)
{
    if (!query->qualified_name)
        return false;
    const char *name = query->qualified_name;
    name += text_starts_with(name, "::") ? 2 : 0;
    struct listed_units listed = {0};
    name_tables_search_gdb_index(module_gdb_index(owner->module), name, &listed);
    struct cursor names = module_debug_names(owner->module);
    if (names.size) {
        struct cursor strings = debug_section(owner->dwarf, "str");
        name_tables_search_debug_names(names, strings, name, &listed);
        if (name_last_part(name) != name)
            name_tables_search_debug_names(names, strings, name_last_part(name), &listed);
    }
    struct name_query probe = {query->name, query->visit_listed, .context = query->context};
    struct search search = start_search(debug, owner, &probe);
    return finish_search(&search, listed.count && search_units(&search, &listed));
}

bool name_index_search_module(struct debug_info *debug, struct module *module,
                              const struct name_query *query)
{
    struct debug_module *owner = debug_module_of(debug, module);
    if (!owner)
        return false;
    struct search search = start_search(debug, owner, query);
    bool ended = false;
    size_t limit = query->unit_limit ? query->unit_limit : SIZE_MAX;
    for (size_t i = 0; !ended && i < MIN(owner->opened_units.count, limit); i++)
        ended = search_unit(&search, &owner->opened_units.items[i]->die, 0);
    if (!ended && !query->unit_limit)
        ended = search_listed_units(debug, owner, query) || search_units(&search, NULL);
    return finish_search(&search, ended);
}

bool name_index_is_within(struct debug_info *debug, struct module *module, uint64_t budget)
{
    enum { SKELETON_LIMIT = 64 }; /* a skeleton says nothing of the size of its split unit */
    struct debug_module *owner = debug_module_of(debug, module);
    if (!owner || owner->info.size > budget)
        return false;
    Dwarf_CU *each = NULL;
    uint8_t kind;
    unsigned skeletons = 0;
    while (skeletons <= SKELETON_LIMIT &&
           dwarf_get_units(owner->dwarf, each, &each, NULL, &kind, NULL, NULL) == 0)
        skeletons += kind == DW_UT_skeleton;
    return skeletons <= SKELETON_LIMIT;
}
