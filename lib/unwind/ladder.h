/* The one ladder of methods for getting from a frame to its caller. */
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
