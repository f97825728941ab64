/* The one ladder of methods for getting from a frame to its caller.
 *
 * A signal trampoline is recognised before CFI is asked, because s390's vDSO has ordinary CFI for
 * its trampolines and musl has none. It is known by its bytes, at either instruction and wherever
 * it lies, or else by the shape of the frame at the stack pointer. The interrupted pc is no
 * return address and is looked up as it is, except that on s390 SIGILL and SIGFPE leave it after
 * the instruction. The stack pointer may fall across a signal frame, and may stand still for a
 * leaf.
 *
 * A pc that is no code is a bad call, unless a return instruction took it. Then the return
 * address was smashed, and the scan takes over. On s390 that return usually loads a smashed stack
 * pointer too, so the scan starts where the thread's own stack holds that value, unless it is
 * zero.
 *
 * Prologue analysis needs the function's start. In stripped code, the target of the call before a
 * return address on the stack is tried, and accepted if analysis from there reaches the pc and
 * finds that same return address. The analysis also overrules CFI whose return address is no
 * code, since hand-written CFI may leave out a push, and it gives the frame's size where CFI
 * counts from a frame pointer that is lost or smashed.
 */
#pragma once

#include "unwind/step.h"

struct climb {
    bool has_caller;
    enum stop_reason stop_reason; /* otherwise */
    uint64_t address;             /* the missing memory or the bad return address */
    bool is_smashed;              /* `address` is a bad return address, with or without a caller */
    uint64_t cfa;                 /* of the frame that was left; 0 if unknown */
};

/* May correct a register of `from` that turns out to be lost or garbage. */
struct climb ladder_climb(struct unwinder *unwinder, struct position *from, struct position *to);
