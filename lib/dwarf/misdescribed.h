/* Locations that compilers are known to get wrong. Private to this layer.
 *
 * They are recognised by their shape, so the variable is `optimized_out` even where its location
 * happens to be right. misdescribed.c describes each.
 */
#pragma once

#include "dwarf/location.h"

/* Whether `location`, which is the variable's DW_AT_location at the context's place, has a shape
 * that may lead to other bytes than the variable's. */
bool location_is_misdescribed(const struct location_context *context, Dwarf_Die *variable,
                              Dwarf_Attribute *attribute, const struct variable_location *location);
