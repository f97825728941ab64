/* Whether code can get back to its caller. */
#pragma once

#include "target/arch.h"

enum code_fate {
    FATE_MAY_RETURN, /* or that cannot be told */
    FATE_LOOPS,      /* it cannot return, and may go round for ever */
    FATE_ENDS,       /* every path ends in a trap or in a call that does not return */
};

/* Follows every path from `start`. The call that would return to `dead_end` is known not to. */
enum code_fate code_fate(const struct arch *arch, const struct memory *memory,
                         const struct function_code *function, uint64_t start, uint64_t dead_end);
