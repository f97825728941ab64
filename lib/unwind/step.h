/* Exact steps from a frame to its caller: through a signal frame, or by a row. */
#pragma once

#include "unwind/trace.h"

enum step_outcome {
    STEP_DONE,
    STEP_OUTERMOST,
    STEP_NO_RULE,
    STEP_NO_BASE,        /* the register that the CFA is counted from is lost, or is garbage */
    STEP_MEMORY_MISSING, /* at `address` */
    STEP_BAD_RETURN,     /* to `address` */
    STEP_LOOP,
};

struct step {
    enum step_outcome outcome;
    uint64_t cfa; /* of the frame that was left; 0 if unknown */
    uint64_t address;
    const struct cfi_row *row; /* that was applied, if any */
};

/* These complete a position whose registers are set. False when out of memory. `signal` is the
 * number of the one that interrupted it, or 0. */
bool position_interrupt(struct unwinder *unwinder, struct position *position, int signal);
bool position_return(struct unwinder *unwinder, struct position *position, uint64_t address);
/* The caller that a link leads to, with no register but the stack pointer, and that only if the
 * link has it. */
bool position_from_link(struct unwinder *unwinder, const struct position *callee,
                        const struct chain_link *link, struct position *out);

/* Whether a call or a signal is known to have left this return address. */
static inline bool position_is_verified(const struct position *position)
{
    return position->is_trampoline || position->site->landing == LANDS_AFTER_CALL;
}

/* The return address that a row gives is only checked for being code. */
struct step step_by_row(struct unwinder *unwinder, const struct cfi_row *row,
                        const struct position *from, struct position *to);
struct step step_exactly(struct unwinder *unwinder, const struct position *from,
                         struct position *to);
