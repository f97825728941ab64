/* Scratch registers that outlive a call. Private to this layer.
 *
 * With -fipa-ra, gcc keeps a variable in a scratch register across a call to a function of the same
 * unit that never touches that register. It then still has the value of the last whole context.
 */
#pragma once

#include "dwarf/location.h"

/* Whether `location`, which the attribute gives for the context's place, outlives a call there. */
bool spared_registers_are_used(const struct location_context *context, Dwarf_Die *variable,
                               Dwarf_Attribute *attribute,
                               const struct variable_location *location);

/* The activation's registers with the scratch ones filled in, or NULL if they cannot be. */
const struct saved_registers *spared_registers_of(struct debug_info *debug,
                                                  const struct activation *activation,
                                                  struct arena *scratch);
