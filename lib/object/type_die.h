/* Small questions about the DIEs of types. */
#pragma once

#include "dwarf/die.h"
#include "object/type.h"

/* All zeros for void. */
static inline Dwarf_Die die_type(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    bool found =
        die->addr && dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), &type);
    return found ? type : (Dwarf_Die){0};
}

/* Never NULL. */
static inline const char *die_name(Dwarf_Die *die)
{
    const char *name = die->addr ? dwarf_diename(die) : NULL;
    return name ? name : "";
}

/* dwarf_formudata would also give the offset of a location list. */
static inline bool attribute_constant(Dwarf_Attribute *attribute, uint64_t *number)
{
    return attribute && attribute->form != DW_FORM_sec_offset &&
           attribute->form != DW_FORM_loclistx && dwarf_formudata(attribute, number) == 0;
}

static inline bool die_constant(Dwarf_Die *die, unsigned name, uint64_t *number)
{
    Dwarf_Attribute attribute;
    return attribute_constant(dwarf_attr(die, name, &attribute), number);
}

/* That of a variable or member, for a field. */
static inline uint8_t die_alignment(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    uint64_t alignment = 0;
    attribute_constant(dwarf_attr_integrate(die, DW_AT_alignment, &attribute), &alignment);
    return MIN(alignment, UINT8_MAX);
}

/* Whether `name` is `base`, with or without template arguments. */
static inline bool is_instance_of(const char *name, const char *base)
{
    size_t length = strlen(base);
    return !strncmp(name, base, length) && (name[length] == '<' || !name[length]);
}

/* Whose rules the type follows: C++'s, Rust's, or else C's. */
enum language die_language(const struct types *types, Dwarf_Die *die);
