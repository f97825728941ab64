#include "dwarf/variable.h"

#include "dwarf/location.h"
#include "dwarf/scopes.h"

bool variable_is_invariant(const struct variable *variable)
{
    const struct variable_location *location = variable->location;
    return location->kind == LOCATION_ADDRESS || location->kind == LOCATION_CONSTANT ||
           (location->kind == LOCATION_ABSENT && !location->may_have_entry_value);
}

size_t place_level_scopes(const struct place_level *level, Dwarf_Die **dies)
{
    *dies = level->scopes ? level->scopes->dies : NULL;
    return level->scopes ? level->scopes->count : 0;
}

bool variable_may_have_entry_value(const struct variable *variable)
{
    return variable->location->may_have_entry_value;
}
