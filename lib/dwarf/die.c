#include "dwarf/die.h"

#include "dwarf/language.h"

bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    Dwarf_Die found;
    if (!dwarf_formref_die(dwarf_attr(die, name, &attribute), &found))
        return false;
    *target = found;
    return true;
}

bool die_flag(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    bool flag;
    return dwarf_formflag(dwarf_attr(die, name, &attribute), &flag) == 0 && flag;
}

bool die_number(Dwarf_Die *die, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

Dwarf_Die die_origin(Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    for (int i = 0; i < DIE_MAX_REFERENCES; i++)
        if (!die_reference(&origin, DW_AT_abstract_origin, &origin))
            break;
    return origin;
}

Dwarf_Die die_declaration(Dwarf_Die *die)
{
    Dwarf_Die found = *die;
    for (int i = 0; i < DIE_MAX_REFERENCES; i++)
        if (!die_reference(&found, DW_AT_abstract_origin, &found) &&
            !die_reference(&found, DW_AT_specification, &found) &&
            !die_reference(&found, DW_AT_signature, &found))
            break;
    return found;
}

const char *die_linkage_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute) ||
        dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute))
        return dwarf_formstring(&attribute);
    return NULL;
}

bool die_has_code(Dwarf_Die *die)
{
    return dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges);
}

bool die_is_class(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

bool die_is_c(Dwarf_Die *die)
{
    enum language language = die_unit_language(die);
    return language == LANGUAGE_C || language == LANGUAGE_ASSEMBLY;
}

uint64_t die_walk(Dwarf_Die *root, die_visitor *visit, void *context)
{
    Dwarf_Die path[DIE_MAX_DEPTH];
    path[0] = *root;
    size_t depth = dwarf_child(&path[0], &path[1]) == 0;
    uint64_t last = die_key(root);
    while (depth && die_key(&path[depth]) > last) {
        last = die_key(&path[depth]);
        enum die_step step = visit(context, &path[depth], path, depth - 1);
        if (step == DIE_STOP)
            break;
        if (step == DIE_ENTER && depth + 1 < DIE_MAX_DEPTH &&
            dwarf_child(&path[depth], &path[depth + 1]) == 0) {
            depth++;
            continue;
        }
        while (depth && dwarf_siblingof(&path[depth], &path[depth]) != 0)
            depth--;
    }
    return last - die_key(root);
}
