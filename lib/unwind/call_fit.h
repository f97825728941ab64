/* Whether the call before a return address can have led to a given frame. */
#pragma once

#include "unwind/routine.h"

enum { REACH_LIMIT = 32 };

/* Where a call leads without another call: its target, and on through stubs and tail jumps. */
struct reach {
    uint64_t entries[REACH_LIMIT];
    size_t count;
    bool is_open;       /* it may lead elsewhere too */
    bool leaves_module; /* through a PLT entry whose target is not known */
};

/* NULL when out of memory. */
const struct reach *call_reach(struct unwinder *unwinder, const struct branch_target *call);
/* Whether the call is known to be able to reach the function. */
bool call_leads_to(struct unwinder *unwinder, const struct branch_target *call,
                   const struct routine *function);

enum fit call_fit(struct unwinder *unwinder, struct site *caller, const struct site *callee);

/* Whether some other call in the caller's function leads straight to the callee. If that came
 * first, the callee's frame can be dead and still lie right under this call's return address. */
bool call_has_rival(struct unwinder *unwinder, const struct site *caller,
                    const struct site *callee);
