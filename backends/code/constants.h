/* The arguments of a call that are constants, such as the address of a string literal. */
#pragma once

#include "backends/code.h"

/* The registers that the instructions just before the call set to constants, on every path to it.
 * `scratch` is reset. */
bool code_constants_at_call(const struct arch *arch, const struct memory *memory,
                            const struct function_code *function, uint64_t return_address,
                            struct arena *scratch, struct registers *out);
