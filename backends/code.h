/* Reading machine code. Each function says "unknown" rather than guess, and always does so for an
 * architecture that has no decoder. */
#pragma once

#include "base/arena.h"
#include "target/arch.h"

/* An address of code is given as a pointer to it would be, with its mode bit. */

/* Whether a call instruction ends at `return_address`. */
bool code_call_before(const struct arch *arch, const struct memory *memory, uint64_t return_address,
                      struct branch_target *target);
/* The size of what DWARF counts as part of that call, though it lies after it; or 0. */
unsigned code_call_trailer(const struct arch *arch, const struct memory *memory,
                           uint64_t return_address);
/* Whether the code at `address` only jumps on, as a PLT entry or a veneer does. `got` is where
 * its module's global offset table lies, or 0. */
bool code_stub_target(const struct arch *arch, const struct memory *memory, uint64_t address,
                      uint64_t got, struct branch_target *target);
/* Lists the jumps that leave the function. A count of `capacity` means that there may be more. */
size_t code_exits(const struct arch *arch, const struct memory *memory,
                  const struct function_code *function, struct branch_target *targets,
                  size_t capacity);
/* The frame just before the instruction at `pc` or, with `in_call`, during the call that returns to
 * `pc`. `scratch` is reset. If only the return address is lost,
 * this is false but fills in `out`. */
bool code_frame_layout(const struct arch *arch, const struct memory *memory,
                       const struct function_code *function, uint64_t pc, bool in_call,
                       struct arena *scratch, struct frame_layout *out);
/* Where the function that holds `address` may lie within `around`, the likeliest first. A guess
 * may begin just after the function does, but before it changes the stack. */
enum { GUESS_LIMIT = 7 };
size_t code_guess_bounds(const struct arch *arch, const struct memory *memory,
                         const struct function_code *around, uint64_t address,
                         struct code_range guesses[GUESS_LIMIT]);
/* Whether the code at `start` runs on to `end` if no conditional jump is taken. */
bool code_runs_on_to(const struct arch *arch, const struct memory *memory, uint64_t start,
                     uint64_t end);
/* Whether the code at `pc` runs on to a return without a call, and with the stack and the caller's
 * registers as they are: it then has no frame there. */
bool code_returns_at_once(const struct arch *arch, const struct memory *memory, uint64_t pc);
/* What the instruction at the pc was about to do. */
bool code_describe(const struct arch *arch, const struct memory *memory,
                   const struct registers *registers, struct instruction_effect *out);
