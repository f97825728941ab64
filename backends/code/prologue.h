/* Prologue analysis: the frame at any instruction of a function, from its code alone.
 *
 * Each architecture's decoder turns an instruction into one common description. The whole
 * function, its .cold part included, is then run from its entry on symbolic values: a register
 * holds a constant, a stack address, what some register held at entry, or something unknown.
 * Where paths meet, only what holds on all of them is kept. That handles early returns,
 * shrink-wrapping, saves in floating-point registers, and alloca or a realigned stack under a
 * frame pointer. A stack-probe loop ends with the stack pointer at the limit that it compares
 * with.
 *
 * The code does not show whether a call returns, or where a switch jumps. So code that follows a
 * call, or that nothing jumps to, may have several possible frames, and each gets a trial run. A
 * frame is confirmed if the code then returns with the stack in balance, or joins known code with
 * the same frame. It is refuted if the code does either out of balance, loses a register of the
 * caller's, or calls with a misaligned stack. Confirmed frames are taken first, then any that is
 * the only one left. A function that returns out of balance gets no answer anywhere.
 *
 * Callees are assumed to keep to the ABI, and only stores at known stack offsets to overwrite
 * saved registers. A register that is overwritten without being saved is lost, as in functions
 * that never return. Exception handlers are not looked for: their tables exist only beside CFI.
 *
 * A function may have 256 KiB of code and 16,384 blocks. At
 * most 16 instructions are decoded for each of its bytes.
 */
#pragma once

#include "backends/code/graph.h"

/* Works out the state of every block that it can. NULL if nothing can be said of the function. */
struct graph *prologue_analyze(const struct instruction_set *set, const struct memory *memory,
                               const struct function_code *function, struct arena *scratch);
/* The state before the instruction at `pc` or, with `in_call`, as the call before it returns. */
bool prologue_state_at(struct graph *graph, uint64_t pc, bool in_call, struct slot_state *state);
