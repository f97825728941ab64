/* The DWARF scopes behind the levels of a place. Private to this layer. */
#pragma once

#include "dwarf/function.h"
#include "dwarf/variable.h"

struct level_scopes {
    struct function *function; /* the real one */
    Dwarf_Die *dies;           /* the level's function, then its blocks from the outside in */
    size_t count;
    bool has_variables;
    struct variable_list variables;
};

static inline struct function *place_function(const struct place *place)
{
    return place && place->levels[0].scopes ? place->levels[0].scopes->function : NULL;
}

/* Gives a new place the levels, names and lines that it has as part of `function`. */
bool place_describe_as(struct debug_info *debug, struct place *place, struct function *function);

/* The variable in scope at `place` that is an instance of `die`, or else `die` itself. */
Dwarf_Die scopes_find_instance(const struct place *place, Dwarf_Die *die);
