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

void call_reach(struct unwinder *unwinder, const struct branch_target *call, struct reach *out);
/* Whether the call is known to be able to reach the function. */
bool call_leads_to(struct unwinder *unwinder, const struct branch_target *call,
                   const struct routine *function);

enum fit call_fit(struct unwinder *unwinder, struct site *caller, const struct site *callee);

/* Whether another call in the caller's function leads straight to the callee. If that one ran
 * first, the callee's dead frame may still lie on the stack, and now seem to belong to this call.
 */
bool call_has_rival(struct unwinder *unwinder, const struct site *caller,
                    const struct routine *callee);
