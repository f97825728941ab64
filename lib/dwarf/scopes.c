/* Which variables are in scope at a place, and in what order. */
#include "dwarf/scopes.h"

#include "dwarf/location.h"

enum { MAX_VARIABLES = 4096 }; /* in one level */

struct candidate {
    uint64_t origin; /* the key of the DIE that declares it */
    Dwarf_Die die;
    const char *name;
    size_t scope;
    bool taken;
};

struct gathering {
    struct arena *arena;   /* the debug info's */
    struct arena *scratch; /* for the arrays */
    struct unit *unit;
    ARRAY(struct candidate) concrete, ordered;
    bool is_cut;
};

static bool is_variable(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_variable || tag == DW_TAG_formal_parameter || tag == DW_TAG_constant;
}

static void add_candidate(struct gathering *gathering, bool concrete, Dwarf_Die *die, size_t scope,
                          const char *default_name)
{
    Dwarf_Die origin = die_origin(die);
    const char *name = dwarf_diename(die);
    struct candidate candidate = {die_key(&origin), *die, name ? name : default_name, scope, false};
    __typeof__(gathering->concrete) *list = concrete ? &gathering->concrete : &gathering->ordered;
    if (die_flag(&origin, DW_AT_declaration))
        return;
    gathering->is_cut |= list->count >= MAX_VARIABLES;
    if (list->count < MAX_VARIABLES)
        (void)ARRAY_PUSH(gathering->scratch, list, candidate);
}

static void add_children(struct gathering *gathering, bool concrete, Dwarf_Die *die, size_t scope)
{
    FOR_EACH_CHILD (child, die) {
        if (is_variable(&child))
            add_candidate(gathering, concrete, &child, scope, NULL);
        if (dwarf_tag(&child) != DW_TAG_GNU_formal_parameter_pack)
            continue;
        /* gcc leaves the members of a pack nameless, and often the pack too. */
        const char *pack = dwarf_diename(&child);
        unsigned index = 0;
        FOR_EACH_CHILD (member, &child) {
            if (index == MAX_VARIABLES)
                break;
            add_candidate(gathering, concrete, &member, scope,
                          arena_printf(gathering->arena, "%s#%u", pack ? pack : "...", index++));
        }
    }
}

static enum die_step visit_static(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    (void)parents, (void)depth;
    struct gathering *gathering = context;
    if (dwarf_tag(die) != DW_TAG_variable || !dwarf_hasattr(die, DW_AT_location))
        return !die_has_code(die);
    Dwarf_Die origin = die_origin(die);
    if (origin.addr != die->addr && !map_get(&gathering->unit->statics, die_key(&origin)))
        map_put(&gathering->unit->statics, gathering->arena, die_key(&origin), die->addr);
    return DIE_SKIP;
}

/* Link-time optimisation puts the static variables of inlined functions outside all code. */
static void use_static_instance(struct gathering *gathering, struct candidate *declared)
{
    struct unit *unit = gathering->unit;
    if (declared->die.cu == unit->die.cu || dwarf_tag(&declared->die) != DW_TAG_variable)
        return;
    if (!unit->has_statics)
        die_walk(&unit->die, visit_static, gathering);
    unit->has_statics = true;
    void *instance = map_get(&unit->statics, declared->origin);
    if (instance)
        declared->die = (Dwarf_Die){.addr = instance, .cu = unit->die.cu};
}

/* Puts the concrete instance, if there is one, in the place of a declared variable. */
static void use_instance(struct gathering *gathering, struct candidate *declared)
{
    for (size_t i = 0; i < gathering->concrete.count; i++) {
        struct candidate *instance = &gathering->concrete.items[i];
        if (instance->origin != declared->origin)
            continue;
        declared->die = instance->die;
        declared->taken = instance->taken; /* an inner block has shown it */
        instance->taken = true;
        return;
    }
    use_static_instance(gathering, declared);
}

/* From the innermost scope out. The abstract origin has the order of the source, and also the
 * variables of which nothing is left. */
static void gather(struct gathering *gathering, const struct level_scopes *scopes)
{
    for (size_t scope = 0; scope < scopes->count; scope++)
        add_children(gathering, true, &scopes->dies[scope], scope);
    for (size_t scope = scopes->count; scope-- > 0;) {
        Dwarf_Die origin = die_origin(&scopes->dies[scope]);
        size_t first = gathering->ordered.count;
        if (origin.addr != scopes->dies[scope].addr &&
            (scope == 0 || dwarf_tag(&origin) == DW_TAG_lexical_block))
            add_children(gathering, false, &origin, scope);
        for (size_t i = first; i < gathering->ordered.count; i++)
            use_instance(gathering, &gathering->ordered.items[i]);
        for (size_t i = 0; i < gathering->concrete.count; i++) {
            struct candidate *candidate = &gathering->concrete.items[i];
            if (candidate->scope == scope && !candidate->taken &&
                ARRAY_PUSH(gathering->scratch, &gathering->ordered, *candidate))
                candidate->taken = true;
        }
    }
}

struct listing {
    struct location_context context;
    struct variable *variables;
    struct variable_location *locations;
    size_t count;
    const struct place_level *level;
};

static bool is_argument(struct candidate *candidate)
{
    return dwarf_tag(&candidate->die) == DW_TAG_formal_parameter;
}

/* Go lists the compiler's own variables, such as "~r0" and ".dict". It also lists a block's locals
 * from its start, although they hold garbage until their declarations have run. */
static bool is_hidden_in_go(const struct listing *listing, struct candidate *candidate)
{
    int line = 0;
    if (listing->level->language != LANGUAGE_GO)
        return false;
    dwarf_decl_line(&candidate->die, &line);
    return strchr("~.#", candidate->name[0]) ||
           (!is_argument(candidate) && listing->level->line && line >= (int)listing->level->line);
}

static void list(struct listing *listing, struct candidate *candidate)
{
    if (candidate->taken || !candidate->name || is_hidden_in_go(listing, candidate))
        return;
    candidate->taken = true;
    struct variable_location *location = &listing->locations[listing->count];
    location_decode_variable(&listing->context, &candidate->die, location);
    listing->variables[listing->count++] = (struct variable){
        .name = candidate->name + (candidate->name[0] == '&'), /* Go's, for one on the heap */
        .role = is_argument(candidate) ? ROLE_ARGUMENT : ROLE_LOCAL,
        .id = listing->context.debug->indexes->variable_count++,
        .module = listing->context.owner->module,
        .die = candidate->die,
        .location = location,
    };
}

static void list_all(struct listing *listing, struct candidate *candidates, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!candidates[i].name || !is_argument(&candidates[i]))
            continue;
        for (size_t j = 0; j < count && candidates[j].scope > candidates[i].scope; j++)
            if (candidates[j].name && !strcmp(candidates[j].name, candidates[i].name))
                list(listing, &candidates[j]);
        list(listing, &candidates[i]);
    }
    for (size_t i = 0; i < count; i++)
        list(listing, &candidates[i]);
}

static struct variable_list find_variables(struct debug_info *debug, const struct place *place,
                                           const struct place_level *level)
{
    const struct level_scopes *scopes = level->scopes;
    struct arena scratch = {0};
    struct gathering gathering = {
        .arena = debug->arena, .scratch = &scratch, .unit = scopes->function->unit};
    gather(&gathering, scopes);
    size_t count = gathering.ordered.count;
    struct listing listing = {
        .context = location_context_at(debug, scopes->function->unit->owner, place),
        .variables = arena_alloc(debug->arena, count, sizeof *listing.variables),
        .locations = arena_alloc(debug->arena, count, sizeof *listing.locations),
        .level = level,
    };
    if (listing.variables && listing.locations)
        list_all(&listing, gathering.ordered.items, count);
    debug->arena->failed |= scratch.failed;
    arena_destroy(&scratch);
    return (struct variable_list){listing.variables, listing.count, gathering.is_cut};
}

struct variable_list place_variables(struct debug_info *debug, const struct place *place,
                                     size_t level)
{
    struct level_scopes *scopes = place->levels[level].scopes;
    if (!scopes)
        return (struct variable_list){0};
    if (!scopes->has_variables && module_turn_to(place->module, PART_DWARF))
        scopes->variables = find_variables(debug, place, &place->levels[level]);
    scopes->has_variables = true;
    return scopes->variables;
}

Dwarf_Die scopes_find_instance(const struct place *place, Dwarf_Die *die)
{
    Dwarf_Die wanted = die_origin(die), found = *die;
    if (wanted.addr != die->addr) /* already an instance */
        return *die;
    size_t instances = 0;
    for (size_t level = 0; level < place->level_count; level++) {
        const struct level_scopes *scopes = place->levels[level].scopes;
        for (size_t i = 0; scopes && i < scopes->count; i++) {
            FOR_EACH_CHILD (child, &scopes->dies[i]) {
                if (is_variable(&child) && die_origin(&child).addr == wanted.addr && !instances++)
                    found = child;
            }
        }
    }
    return instances == 1 ? found : *die; /* a function inlined into itself has several */
}
