/* Slots that are counted from the stack pointer. Private to this layer.
 *
 * LLVM counts them from where the prologue leaves it, even while a call's arguments are pushed.
 */
#pragma once

#include "dwarf/location.h"

/* Sets `fixed_size` and `is_displaced` in the frame base of the context's place. */
void fixed_frame_measure(const struct location_context *context, struct variable_location *base);

/* Counts a variable's slot from the CFA instead, or makes it unavailable if it would be misread. */
void fixed_frame_anchor(const struct variable_location *base, struct variable_location *location);
