#include "dwarf/call_site.h"

#include "dwarf/site_index.h"

enum { MAX_STUBS = 4 }; /* a veneer to a PLT entry, and the like */

static const struct topic CALLS = {"calls", 1};

/* A call site as the file has it. */
struct recorded_site {
    uint64_t pc;
    uint32_t distance; /* of its DIE from the function's */
    uint32_t is_tail;
};

struct collection {
    struct arena *arena;
    ARRAY(struct recorded_site) sites;
};

static bool read_address(Dwarf_Die *die, unsigned name, uint64_t *address)
{
    Dwarf_Attribute attribute;
    return dwarf_formaddr(dwarf_attr(die, name, &attribute), address) == 0;
}

static enum die_step visit(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    (void)depth;
    struct collection *collection = context;
    int tag = dwarf_tag(die);
    if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site)
        return tag != DW_TAG_subprogram && !die_is_class(die);
    uint64_t distance = die_key(die) - die_key(&parents[0]);
    if (distance > UINT32_MAX)
        return DIE_STOP;
    struct recorded_site site = {.distance = distance};
    if (read_address(die, DW_AT_call_pc, &site.pc)) /* all that LLVM gives for a jump */
        site.pc++;
    if (read_address(die, DW_AT_call_return_pc, &site.pc) ||
        read_address(die, DW_AT_low_pc, &site.pc) || site.pc) {
        site.is_tail = die_flag(die, DW_AT_call_tail_call) || die_flag(die, DW_AT_GNU_tail_call);
        (void)ARRAY_PUSH(collection->arena, &collection->sites, site);
    }
    return DIE_SKIP;
}

struct call_sites *site_index_of(struct debug_info *debug, struct function *function)
{
    if (!function || function->call_sites)
        return function ? function->call_sites : NULL;
    struct call_sites *sites = ARENA_NEW(debug->arena, struct call_sites);
    if (!sites)
        return NULL;
    const struct debug_module *owner = function->unit->owner;
    struct finding_key key = finding_about(owner, &CALLS, &function->die);
    struct collection found = {.arena = debug->arena};
    if (!FINDING_RECALL(key, &found.sites)) {
        uint64_t cost = die_walk(&function->die, visit, &found);
        FINDING_NOTE(key, &found.sites, cost);
    }
    for (size_t i = 0; i < found.sites.count; i++) {
        const struct recorded_site *recorded = &found.sites.items[i];
        struct call_site site = {.pc = recorded->pc + owner->bias,
                                 .die = die_after(&function->die, recorded->distance),
                                 .is_tail = recorded->is_tail};
        site.pc -= code_call_trailer(debug->arch, debug->memory, site.pc - 4);
        (void)ARRAY_PUSH(debug->arena, &sites->list, site);
    }
    array_sort_by_key(sites->list.items, sites->list.count, sizeof *sites->list.items);
    return function->call_sites = sites;
}

struct call_site *site_index_find(struct debug_info *debug, struct function *function, uint64_t pc)
{
    struct call_sites *sites = site_index_of(debug, function);
    if (!sites)
        return NULL;
    const struct call_site *site =
        array_find_at_or_before(sites->list.items, sites->list.count, sizeof *site, pc);
    return site && site->pc == pc ? (struct call_site *)site : NULL;
}

static struct destination known(uint64_t address)
{
    return (struct destination){DESTINATION_KNOWN, address};
}

/* Follows PLT entries, but not a function that happens to be a single jump. */
static struct destination follow_stubs(struct debug_info *debug, struct branch_target branch)
{
    for (int i = 0; i < MAX_STUBS && branch.kind != BRANCH_UNKNOWN; i++) {
        uint64_t address = branch.address;
        bool through_slot = branch.kind == BRANCH_THROUGH_SLOT;
        if (through_slot && !memory_read_word(debug->memory, branch.address, &address))
            break;
        address &= debug->arch->address_mask;
        struct module *module = module_set_find(debug->modules, address);
        const struct symbol *symbol = module ? module_symbol_at(module, address) : NULL;
        if (symbol && symbol->kind == SYMBOL_FUNCTION && symbol->size)
            return known(module_set_function_start(debug->modules, address));
        if (through_slot && module == module_set_find(debug->modules, branch.address))
            return (struct destination){DESTINATION_NEVER_TAKEN, 0};
        if (!module_set_stub_target(debug->modules, address, &branch))
            return known(module_set_function_start(debug->modules, address));
    }
    return (struct destination){0};
}

static struct destination destination_of_origin(const struct debug_module *owner, Dwarf_Die *origin)
{
    uint64_t entry;
    if (die_has_code(origin))
        return function_die_entry(owner, origin, &entry) ? known(entry + owner->bias)
                                                         : (struct destination){0};
    /* The name of a static function could be that of another unit's. */
    const char *name = die_linkage_name(origin);
    name = name ? name : dwarf_diename(origin);
    const struct symbol *symbol = name && dwarf_hasattr_integrate(origin, DW_AT_external)
                                      ? module_symbol_named(owner->module, name)
                                      : NULL;
    return symbol ? known(symbol->start) : (struct destination){0};
}

struct destination destination_of_branch(struct debug_info *debug, struct function *function,
                                         struct call_site *site, const struct branch_target *branch)
{
    Dwarf_Die origin;
    bool is_named = site && (die_reference(&site->die, DW_AT_call_origin, &origin) ||
                             die_reference(&site->die, DW_AT_abstract_origin, &origin));
    is_named = is_named && dwarf_tag(&origin) == DW_TAG_subprogram;
    /* Any slot but a named function's GOT entry is a variable, and may have changed since. */
    if (branch && (branch->kind == BRANCH_DIRECT || (is_named && branch->kind != BRANCH_UNKNOWN)))
        return follow_stubs(debug, *branch);
    return is_named ? destination_of_origin(function->unit->owner, &origin)
                    : (struct destination){0};
}

struct destination destination_of_call(struct debug_info *debug, struct function *function,
                                       struct call_site *site, uint64_t return_address)
{
    struct branch_target branch;
    uint8_t mode = module_set_code_mode(debug->modules, return_address - 1);
    bool decoded = code_call_before(debug->arch, debug->memory, return_address | mode, &branch);
    return destination_of_branch(debug, function, site, decoded ? &branch : NULL);
}

bool call_site_at(struct debug_info *debug, uint64_t return_address, uint64_t *callee)
{
    struct function *function = function_at(debug, return_address - 1);
    struct call_site *site = site_index_find(debug, function, return_address);
    if (!site || site->is_tail)
        return false;
    *callee = destination_of_call(debug, function, site, return_address).address;
    return true;
}

bool call_sites_are_recorded(struct debug_info *debug, uint64_t address)
{
    const struct call_sites *sites = site_index_of(debug, function_at(debug, address));
    return sites && sites->list.count;
}
