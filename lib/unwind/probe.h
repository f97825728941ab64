/* Testing a guessed frame by unwinding exactly from it, and finding the register it lacks. */
#pragma once

#include "unwind/step.h"

/* More frames than a finished call is likely to leave intact inside live ones. */
enum { DEAD_CHAIN_LIMIT = 16 };

struct probe {
    enum {
        PROBE_REFUTED, /* for the reason in `objection` */
        PROBE_STUCK,   /* nothing spoke against it as far as exact unwinding went */
        PROBE_PROVEN,  /* it leads to main or the outermost frame, or through very many */
    } verdict;
    enum reason objection;
    unsigned steps;
    const struct site *last_site; /* where it got stuck */
    uint64_t last_sp;
    bool crossed_signal, passed_main, reached_outermost;
    bool met_link;      /* it came to the return address of the link that it was given */
    bool is_unanchored; /* its first step was made to fit, and so proves nothing */
};

/* `link` is NULL, or one of the frame chain that is older than `start`. */
struct probe probe_from(struct unwinder *unwinder, const struct position *start,
                        const struct chain_link *link);

/* After STEP_NO_BASE: finds where the frame ends, sets the row's base register to match and steps.
 */
struct step probe_for_base(struct unwinder *unwinder, const struct cfi_row *row,
                           struct position *from, struct position *to);
