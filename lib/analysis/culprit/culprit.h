/* Finding the bad pointer, index or divisor behind a fault, as the source would spell it.
 *
 * route.h finds the instructions that must have run, and history.h runs them on the terms of
 * term.h. facts.h gives those their values in the core, suspect.h picks the part that is to blame,
 * name.h spells it, and callers.h follows it into older frames. */
#pragma once

#include "process/inquest.h"

/* Sets the diagnosis's instruction and culprit, once its cause is known. */
void culprit_find(const struct inquest *inquest);

/* "order->customer is null"; NULL if the culprit has no expression. */
const char *culprit_finding(const struct culprit *culprit, struct arena *arena);
