/* The last resorts: the frame chain, and a checked scan of the stack. */
#pragma once

#include "unwind/step.h"

/* Finds the caller of a frame that has no row. `cfa` is left 0 unless the caller's call
 * is known to lead to the frame. */
bool scan_for_caller(struct unwinder *unwinder, const struct position *from, struct position *to,
                     uint64_t *cfa);

/* Finds the nearest live frame above `start` when the frames before it are lost. With `needs_proof`
 * only one from which exact unwinding reaches the outermost frame. */
bool scan_past_damage(struct unwinder *unwinder, const struct position *from, uint64_t start,
                      bool needs_proof, struct position *to);
