/* The DWARF expression evaluator, as call frame information uses it. */
#pragma once

#include "dwarf/variable.h"

/* The number left on top of the stack. `cfa` is what DW_OP_call_frame_cfa gives, or 0 while the CFA
 * itself is being computed. A final DW_OP_stack_value is accepted and changes nothing. */
enum value_status expression_evaluate_cfi(const struct arch *arch, const struct memory *memory,
                                          const struct registers *registers, uint64_t cfa,
                                          const Dwarf_Op *ops, size_t count, uint64_t *result);
