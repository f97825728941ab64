/* What DWARF says of the functions at a place, beyond their names and lines. */
#include "base/text.h"
#include "dwarf/names.h"
#include "dwarf/scopes.h"

static bool has_flag(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag = false;
    dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag);
    return flag;
}

struct level_traits place_level_traits(const struct place_level *level)
{
    if (!level->scopes)
        return (struct level_traits){0};
    Dwarf_Die *die = level->scopes->dies, origin = die_origin(die);
    struct unit *unit = level->scopes->function->unit;
    const char *source = dwarf_diename(&unit->die);
    struct level_traits traits = {
        .never_returns = has_flag(die, DW_AT_noreturn),
        .is_artificial = has_flag(die, DW_AT_artificial),
        .is_in_main_source = source && level->file &&
                             strcmp(text_file_name(source), text_file_name(level->file)) == 0,
    };
    if (function_die_entry(unit->owner, die, &traits.entry))
        traits.entry += unit->owner->bias;
    else
        traits.entry = 0;
    FOR_EACH_CHILD (child, &origin) {
        traits.is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        traits.has_parameters |= dwarf_tag(&child) == DW_TAG_formal_parameter;
        const char *name =
            dwarf_tag(&child) == DW_TAG_formal_parameter ? dwarf_diename(&child) : NULL;
        traits.is_told_line |=
            name && (strcmp(name, "line") == 0 || strcasecmp(name, "lineno") == 0);
    }
    return traits;
}

struct line_search {
    uint32_t line;
    Dwarf_Die found;
    bool is_ambiguous;
};

static enum die_step visit_inlined(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth)
{
    (void)parents, (void)depth;
    struct line_search *search = context;
    uint64_t line;
    if (dwarf_tag(die) != DW_TAG_inlined_subroutine)
        return dwarf_tag(die) == DW_TAG_lexical_block;
    if (die_number(die, DW_AT_call_line, &line) && (line == search->line || !search->line)) {
        search->is_ambiguous |= search->found.addr && die_origin(die).addr != search->found.addr;
        search->found = die_origin(die);
    }
    return DIE_SKIP;
}

const char *place_function_inlined_nearby(struct debug_info *debug, const struct place *place)
{
    struct line_search search = {.line = place->levels->line};
    const char *linkage_name;
    if (place->levels->scopes)
        die_walk(place->levels->scopes->dies, visit_inlined, &search);
    return search.found.addr && !search.is_ambiguous
               ? names_of_function(debug, &search.found, NULL, &linkage_name)
               : NULL;
}
