/* The last resorts: the frame chain, and a checked scan of the stack.
 *
 * The chain skips a frame whose function made no link of its own. So a link is taken as it is
 * only if its call leads to the function. Otherwise the words newer than the link are scanned
 * first, and if a possible caller among them cannot be ruled out, the trust is `scan`.
 *
 * The scan reports a word on the stack only if all of these hold:
 * 1. It follows a call instruction or, with only a debug file, DWARF lists a call there. In a
 *    module that has neither file nothing can be checked, so no frame is reported.
 * 2. That call can lead to the callee: directly, through a PLT entry or through tail jumps. An
 *    indirect call can lead anywhere.
 * 3. Exact unwinding from the word meets no bad return address, and no call that leads elsewhere.
 *    The remains of a finished call fail here, because a later call has reused their oldest slot.
 *    If that later call is indirect, they fail because the same function also calls them
 *    directly, or because they are those of lazy binding. A frame of varying size, as with
 *    alloca, can be stretched to any older indirect call, so it needs a call that is known to
 *    fit.
 * 4. That unwinding reaches main or the outermost frame, or runs for 64 frames. If it gets stuck
 *    earlier, the call must be known to lead to the callee or into its missing module, or the
 *    unwinding must have run for 16 frames, crossed a signal frame or stopped in generated code.
 *    A call back into a missing program, as to its own malloc, is no such evidence.
 * 5. If that unwinding reaches the program's entry without passing main, no older word leads
 *    through main: libc's start-up code leaves dead frames that would pass every other test.
 *
 * One case cannot be told from live frames: a function makes two indirect calls, the first
 * returns, and the second enters code without unwind information that leaves the first one's
 * frames intact. So frames between two missing modules are left out if the call that leaves them
 * is indirect.
 */
#pragma once

#include "unwind/step.h"

/* Finds the caller of a frame that has no row. `cfa` is left 0 unless the caller's call
 * is known to lead to the frame. */
bool scan_for_caller(struct unwinder *unwinder, const struct position *from, struct position *to,
                     uint64_t *cfa);

/* Finds the newest live frame from `start` on, when newer ones are lost. With `needs_proof`
 * only one from which exact unwinding reaches the outermost frame. */
bool scan_past_damage(struct unwinder *unwinder, const struct position *from, uint64_t start,
                      bool needs_proof, struct position *to);
