/* Each unit is indexed when a search first reaches it, in eight bytes for a name. */
#include "dwarf/name_index.h"

#include "dwarf/name_filter.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { IMPORT_DEPTH_LIMIT = 16 };

struct unit_names {
    Dwarf_Die root;
    ARRAY(uint64_t) keys; /* sorted: a name's hash in the high half, and its DIE's offset */
    ARRAY(Dwarf_Die) imports;
};

struct indexing {
    struct arena *arena;
    struct unit_names *names;
};

struct search {
    struct debug_info *debug;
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
    return XXH3_64bits(name, length) & ~(uint64_t)UINT32_MAX;
}

static void add_name(struct indexing *indexing, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    uint64_t offset = die_key(die) - die_key(&indexing->names->root);
    if (name && offset <= UINT32_MAX)
        (void)ARRAY_PUSH(indexing->arena, &indexing->names->keys,
                         hash_of(name, strcspn(name, "<")) | offset);
}

static enum die_step index_die(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    (void)parents, (void)depth;
    struct indexing *indexing = context;
    Dwarf_Die unit;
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
        if (die_reference(die, DW_AT_import, &unit))
            (void)ARRAY_PUSH(indexing->arena, &indexing->names->imports, unit);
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
    die_walk(root, search->is_for_outer_classes ? index_outer_class : index_die,
             &(struct indexing){debug->arena, names});
    array_sort_by_key(names->keys.items, names->keys.count, sizeof *names->keys.items);
    return names;
}

static bool search_names(const struct search *search, const struct unit_names *names)
{
    const uint64_t *keys = names->keys.items;
    uint64_t hash = hash_of(search->plain, search->plain_length);
    const uint64_t *before = array_find_at_or_before(keys, names->keys.count, sizeof *keys, hash);
    for (size_t i = before ? before - keys + 1 : 0;
         i < names->keys.count && keys[i] - hash <= UINT32_MAX; i++) {
        Dwarf_Die die = {.addr = (char *)names->root.addr + (uint32_t)keys[i],
                         .cu = names->root.cu};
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

/* A unit that imports others is never ruled out, since it decides when they are searched. */
static bool search_unless_ruled_out(struct search *search, struct name_filter *filter,
                                    Dwarf_Die *root)
{
    if (name_filter_rules_out(filter, root, hash_of(search->plain, search->plain_length)))
        return false;
    const struct unit_names *names = names_of(search, root);
    if (names && !names->imports.count && !search->debug->arena->failed)
        name_filter_learn(filter, root, names->keys.items, names->keys.count);
    return search_unit(search, root, 0);
}

static bool search_all_units(struct search *search, struct debug_module *owner)
{
    struct name_filter *filter = name_filter_of(search->debug, owner);
    Dwarf_CU *each = NULL;
    Dwarf_Die root;
    uint8_t kind;
    bool ended = false;
    while (!ended && dwarf_get_units(owner->dwarf, each, &each, NULL, &kind, &root, NULL) == 0) {
        struct unit *split =
            root.addr && kind == DW_UT_skeleton ? unit_open(search->debug, owner, &root) : NULL;
        ended = split ? search_unit(search, &split->die, 0)
                      : root.addr && search_unless_ruled_out(search, filter, &root);
    }
    name_filter_keep(filter);
    return ended;
}

static struct search start_search(struct debug_info *debug, const struct name_query *query)
{
    const char *plain = name_last_part(query->name);
    return (struct search){debug, query, plain, .plain_length = strcspn(plain, "<")};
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
    return search_unit_of(start_search(debug, query), die);
}

bool name_index_search_outer_classes(struct debug_info *debug, Dwarf_Die *die,
                                     const struct name_query *query)
{
    struct search search = start_search(debug, query);
    search.is_for_outer_classes = true;
    return search_unit_of(search, die);
}

bool name_index_search_module(struct debug_info *debug, struct module *module,
                              const struct name_query *query)
{
    struct debug_module *owner = debug_module_of(debug, module);
    if (!owner)
        return false;
    struct search search = start_search(debug, query);
    bool ended = false;
    size_t limit = query->unit_limit ? query->unit_limit : SIZE_MAX;
    for (size_t i = 0; !ended && i < MIN(owner->opened_units.count, limit); i++)
        ended = search_unit(&search, &owner->opened_units.items[i]->die, 0);
    if (!ended && !query->unit_limit)
        ended = search_all_units(&search, owner);
    return finish_search(&search, ended);
}

bool name_index_is_within(struct debug_info *debug, struct module *module, uint64_t budget)
{
    enum { SKELETON_LIMIT = 64 }; /* a skeleton says nothing of the size of its split unit */
    struct debug_module *owner = debug_module_of(debug, module);
    if (!owner || debug_section(owner->dwarf, "info").size > budget)
        return false;
    Dwarf_CU *each = NULL;
    uint8_t kind;
    unsigned skeletons = 0;
    while (skeletons <= SKELETON_LIMIT &&
           dwarf_get_units(owner->dwarf, each, &each, NULL, &kind, NULL, NULL) == 0)
        skeletons += kind == DW_UT_skeleton;
    return skeletons <= SKELETON_LIMIT;
}
