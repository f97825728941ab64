/* Static variables that several modules define. Private to this layer.
 *
 * Every module that uses an inline function or a template has a copy of its static variables, and
 * describes that copy. An executable copies the libraries' globals that it uses, such as `environ`.
 * The dynamic linker makes all modules use one copy.
 */
#pragma once

#include "dwarf/location.h"

/* Moves a static variable's location to the copy that its module's code uses. */
void interposition_resolve(const struct location_context *context,
                           struct variable_location *location);
