#include "dwarf/variable.h"

#include "dwarf/location.h"

bool variable_is_invariant(const struct variable *variable)
{
    const struct variable_location *location = variable->location;
    return location->kind == LOCATION_ADDRESS || location->kind == LOCATION_CONSTANT ||
           location->kind == LOCATION_ABSENT;
}
