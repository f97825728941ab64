/* What an argument was when its function was entered, from the caller's call site.
 *
 * The call site counts only if the call went to this very function, and no chain of tail calls
 * can lead from the function back to itself.
 */
#pragma once

#include "dwarf/evaluator.h"

/* `wanted` is the operand of DW_OP_entry_value or DW_OP_GNU_parameter_ref. */
enum value_status entry_value_find(const struct evaluation *evaluation,
                                   const struct operand *wanted, struct number *out);

/* What a register held when `caller` made its call, to be computed in the caller; or NULL. */
const struct expression *entry_value_passed_in(struct debug_info *debug,
                                               const struct activation *caller,
                                               uint64_t dwarf_number);

/* The same for an argument of `size` bytes that was passed in one register. */
enum value_status entry_value_of_argument(const struct evaluation *evaluation,
                                          const struct variable *argument, size_t size,
                                          struct number *out);
