/* Taking the contents of strings and buffers out of a value, for a report that leaves the machine.
 * Its types, numbers and lengths stay. */
#pragma once

#include "value/value.h"

void redact_value(struct value *value);
