/* Small questions about DIEs. */
#pragma once

#include "value/type.h"

#include <dwarf.h>

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (Dwarf_Die child, *more_ = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL; more_;    \
         more_ = dwarf_siblingof(&(child), &(child)) == 0 ? more_ : NULL)

static inline bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *out)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), out) != NULL;
}

/* All zeros for void. */
static inline Dwarf_Die die_type(Dwarf_Die *die)
{
    Dwarf_Die type;
    return die_reference(die, DW_AT_type, &type) ? type : (Dwarf_Die){0};
}

/* False unless the attribute is a constant. */
static inline bool die_number(Dwarf_Die *die, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

static inline bool die_is_struct(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* Never NULL. */
static inline const char *die_name(Dwarf_Die *die)
{
    const char *name = die->addr ? dwarf_diename(die) : NULL;
    return name ? name : "";
}

/* Whether `name` is `base`, with or without template arguments. */
static inline bool is_instance_of(const char *name, const char *base)
{
    size_t length = strlen(base);
    return !strncmp(name, base, length) && (name[length] == '<' || !name[length]);
}

enum language die_language(const struct types *types, Dwarf_Die *die);
