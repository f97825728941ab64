#include "dwarf/shared_code.h"

#include "base/output.h"
#include "base/text.h"
#include "dwarf/names.h"
#include "dwarf/scopes.h"
#include "dwarf/site_index.h"

#include <elf.h>
#include <gelf.h>

enum { NAMES_IN_TITLE = 3, MOST_CANDIDATES = 64, DEFINITION_SEARCH_LIMIT = 8 << 20 };

struct namesakes {
    const struct symbol *first, *end;
};

static struct namesakes namesakes_of(const struct place *place)
{
    size_t count;
    const struct symbol *symbols = module_symbols(place->module, &count);
    struct namesakes found = {place->symbol, place->symbol + 1};
    while (found.first > symbols && found.first[-1].start == place->symbol->start)
        found.first--;
    while (found.end < symbols + count && found.end->start == place->symbol->start)
        found.end++;
    return found;
}

/* An alias is named after its function, as __read and read64 are after read. */
static bool names_are_related(const char *one, const char *other)
{
    one += strspn(one, "_");
    other += strspn(other, "_");
    bool one_is_longer = strlen(one) > strlen(other);
    const char *longer = one_is_longer ? one : other, *shorter = one_is_longer ? other : one;
    const char *rest = text_starts_with(longer, shorter) ? longer + strlen(shorter) : NULL;
    if (rest)
        return !*rest || *rest == '@' || *rest == '.' || strcmp(rest, "64") == 0;
    return text_ends_with(longer, shorter) &&
           (text_starts_with(longer, "GI_") || text_starts_with(longer, "libc_"));
}

static bool is_rival(struct debug_info *debug, const struct symbol *own, const struct symbol *other)
{
    const char *one = names_demangle(debug, own->name), *two = names_demangle(debug, other->name);
    return other->kind == SYMBOL_FUNCTION && other->size == own->size && one && two &&
           !names_are_related(one, two);
}

/* lld and mold sign the .comment section, and gold has a note. GNU ld folds nothing. */
static bool linker_can_fold(struct module *module)
{
    Elf *elf = module_elf(module);
    size_t names;
    GElf_Shdr header;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        Elf_Data *data = name && !strcmp(name, ".comment") ? elf_getdata(section, NULL) : NULL;
        if ((name && !strcmp(name, ".note.gnu.gold-version")) ||
            (data && data->d_buf &&
             (memmem(data->d_buf, data->d_size, "LLD ", 4) ||
              memmem(data->d_buf, data->d_size, "mold ", 5))))
            return true;
    }
    return false;
}

bool shared_code_is_possible(struct debug_info *debug, const struct place *place)
{
    const struct symbol *own = place->symbol;
    if (!own || own->kind != SYMBOL_FUNCTION || !own->size)
        return false;
    struct namesakes all = namesakes_of(place);
    for (const struct symbol *other = all.first; other < all.end; other++)
        if (other != own && is_rival(debug, own, other))
            /* rustc and gcc fold code too, but C's aliases are far more common than that. */
            return language_of_symbol(own->name) || linker_can_fold(place->module) ||
                   (own->binding == STB_LOCAL && other->binding == STB_LOCAL &&
                    own->name[0] != '_' && other->name[0] != '_');
    return false;
}

/* Without a linkage name, as for what gcc keeps private to a unit, the readable names must do. */
static bool defines(struct debug_info *debug, Dwarf_Die *die, const struct symbol *symbol)
{
    const char *linkage_name = die_linkage_name(die);
    if (linkage_name && !strcmp(linkage_name, symbol->name))
        return true;
    const char *name = names_of_function(debug, die, NULL, &linkage_name);
    const char *wanted = names_demangle(debug, symbol->name);
    return name && wanted && !strcmp(name, wanted);
}

static const struct symbol *called_namesake(struct debug_info *debug, const struct place *place,
                                            uint64_t return_address)
{
    struct function *caller = return_address ? function_at(debug, return_address - 1) : NULL;
    struct call_site *site = site_index_find(debug, caller, return_address);
    Dwarf_Die origin;
    if (!site || (!die_reference(&site->die, DW_AT_call_origin, &origin) &&
                  !die_reference(&site->die, DW_AT_abstract_origin, &origin)))
        return NULL;
    struct namesakes all = namesakes_of(place);
    for (const struct symbol *each = all.first; each < all.end; each++)
        if (dwarf_tag(&origin) == DW_TAG_subprogram && defines(debug, &origin, each))
            return each;
    return NULL;
}

struct definition_search {
    struct debug_info *debug;
    const struct symbol *symbol;
    struct function found;
};

/* The linker gives a folded function the address of the copy that it kept, or else none. */
static enum die_step visit_definition(void *context, Dwarf_Die *die, Dwarf_Die *parents,
                                      size_t depth)
{
    (void)parents, (void)depth;
    struct definition_search *search = context;
    const struct debug_module *owner = search->found.unit->owner;
    uint64_t entry;
    if (dwarf_tag(die) != DW_TAG_subprogram)
        return dwarf_tag(die) == DW_TAG_namespace || die_is_class(die);
    if (!die_has_code(die) ||
        (function_die_entry(owner, die, &entry) && entry < UINT64_MAX - 1 &&
         entry + owner->bias != search->found.entry) ||
        !defines(search->debug, die, search->symbol))
        return DIE_SKIP;
    search->found.die = *die;
    return DIE_STOP;
}

static bool search_unit(struct definition_search *search, struct unit *unit)
{
    search->found.unit = unit;
    if (unit)
        die_walk(&unit->die, visit_definition, search);
    return search->found.die.addr != NULL;
}

static struct function *find_definition(struct debug_info *debug, const struct place *place,
                                        const struct symbol *symbol, uint64_t return_address)
{
    struct debug_module *owner = debug_module_of(debug, place->module);
    struct function *kept = place_function(place), *caller = function_at(debug, return_address - 1);
    struct definition_search search = {debug, symbol, {.entry = place->function_entry}};
    bool found = (kept && search_unit(&search, kept->unit)) ||
                 (caller && caller->unit->owner == owner && search_unit(&search, caller->unit));
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL;
         !found && owner && !dwarf_get_units(owner->dwarf, unit, &unit, NULL, NULL, &root, NULL) &&
         root.addr && dwarf_dieoffset(&root) < DEFINITION_SEARCH_LIMIT;)
        found = search_unit(&search, unit_open(debug, owner, &root));
    return found ? (void *)arena_copy(debug->arena, &search.found, sizeof search.found) : NULL;
}

static bool choose(struct debug_info *debug, struct place *chosen, const struct symbol *symbol,
                   uint64_t return_address)
{
    const struct place *place = chosen->unresolved;
    struct function *function = find_definition(debug, place, symbol, return_address);
    chosen->symbol = symbol;
    if (function && place_describe_as(debug, chosen, function) &&
        chosen->level_count == place->level_count)
        return true;
    /* Without addresses, DWARF cannot say which inlined function has the line and the variables. */
    chosen->level_count = 1;
    *chosen->levels = (struct place_level){.function = names_demangle(debug, symbol->name),
                                           .language = place->levels[0].language};
    return !debug->arena->failed;
}

static bool list_candidates(struct debug_info *debug, struct place *place)
{
    ARRAY(const char *) names = {0};
    struct namesakes all = namesakes_of(place);
    for (const struct symbol *each = all.first; each < all.end && names.count < MOST_CANDIDATES;
         each++) {
        const char *name = names_demangle(debug, each->name);
        size_t at = 0;
        while (name && at < names.count && strcmp(names.items[at], name) < 0)
            at++;
        if (!name || (each != place->symbol && !is_rival(debug, place->symbol, each)) ||
            (at < names.count && !strcmp(names.items[at], name)) ||
            !ARRAY_PUSH(debug->arena, &names, name))
            continue;
        memmove(names.items + at + 1, names.items + at, (names.count - 1 - at) * sizeof name);
        names.items[at] = name;
    }
    struct output title = output_to_string(debug->arena);
    for (size_t i = 0; i < MIN(names.count, NAMES_IN_TITLE); i++)
        output_printf(&title, "%s%s", i ? " or " : "", names.items[i]);
    output_text(&title, names.count > NAMES_IN_TITLE ? " or others" : "");
    place->candidates = (struct text_list){names.items, names.count};
    place->levels->function = output_string(&title);
    place->levels->language = place->unresolved->levels[0].language;
    return place->levels->function != NULL;
}

const struct place *shared_code_resolve(struct debug_info *debug, const struct place *place,
                                        uint64_t return_address)
{
    const struct symbol *called = called_namesake(debug, place, return_address);
    const void *key[] = {place, called};
    struct place *chosen = map_get_bytes(&debug->indexes->shared_places, key, sizeof key);
    if (chosen)
        return chosen;
    if (!(chosen = place_create(debug, place->address, 1)))
        return NULL;
    chosen->module = place->module;
    chosen->symbol = place->symbol;
    chosen->function_entry = place->function_entry;
    chosen->unresolved = place;
    bool made =
        called ? choose(debug, chosen, called, return_address) : list_candidates(debug, chosen);
    return made && map_put_bytes(&debug->indexes->shared_places, debug->arena, key, sizeof key,
                                 chosen)
               ? chosen
               : NULL;
}
