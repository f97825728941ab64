/* The memos behind struct debug_info. Private to this layer. */
#pragma once

#include "dwarf/debug_info.h"

struct debug_indexes {
    struct map modules;         /* struct debug_module, by the module's index */
    struct map module_of_dwarf; /* the same, by its main, split and supplementary Dwarf */
    struct map units;           /* by the key of the unit's DIE */
    struct map functions;       /* by the key of the function's DIE */
    struct map children;        /* by the key of their parent */
    struct map qualified_names; /* by the key of the DIE */
    struct map unit_names;      /* by the key of the unit's DIE; see name_index.c */
    struct map variables;       /* those of variable_of_die, by the key of the DIE */
    struct map function_names;  /* demangled, by the address of the mangled string */
    struct map places;          /* by address */
    struct map shared_places;   /* by the unresolved place and the symbol that was called */
    struct map locations;       /* by DIE or attribute, and place */
    struct map tail_nodes;      /* by entry address */
    struct map tail_calls;      /* by the ids of both places */
    uint32_t place_count, variable_count;
};
