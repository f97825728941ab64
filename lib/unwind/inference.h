/* Prologue analysis for code without symbols or CFI, whose functions have no known start.
 *
 * A return address on the stack names a start: the target of its call. That start is right if the
 * analysis from there reaches the pc, and then finds that very return address. */
#pragma once

#include "unwind/unwinder.h"

/* NULL if no start could be established. A row that is found serves the rest of the thread. */
const struct cfi_row *inference_find_row(struct unwinder *unwinder, const struct position *from);
