/* Prologue analysis for code without symbols or CFI, whose functions have no known start.
 *
 * A return address on the stack names a start: the target of its call. That start is right if the
 * analysis from there reaches the pc, and then finds that very return address.
 *
 * An indirect call names nothing. Then the start is guessed from the code, and is believed if the
 * analysis finds a return address that follows a call which may lead here. */
#pragma once

#include "unwind/routine.h"

/* NULL if no start could be established. A row that is found serves the rest of the thread. */
const struct cfi_row *inference_find_row(struct unwinder *unwinder, const struct position *from);
/* The site's function: the known one, or as much of it as this thread has inferred. Or NULL. */
const struct routine *inference_routine(struct unwinder *unwinder, const struct site *site);
