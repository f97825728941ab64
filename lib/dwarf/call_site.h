/* What DWARF's call sites say about who called whom. */
#pragma once

#include "dwarf/place.h"

/* Whether DWARF records a call that returns to `return_address`. `callee` becomes the called
 * function's entry, or 0 for an indirect call or an unknown function. */
bool call_site_at(struct debug_info *debug, uint64_t return_address, uint64_t *callee);

/* Whether the function at `address` records any, as compilers make it do only when they optimise.
 */
bool call_sites_are_recorded(struct debug_info *debug, uint64_t address);

struct tail_calls {
    /* The functions that left by a jump, innermost first. Each `pc` stands where a return address
     * would, so that the jump is at place_at(pc - 1). */
    const uint64_t *pcs;
    size_t count;
    /* Whether no other tail call is known to be missing, so that activations may be linked along
     * the chain. An entry value still checks that each call site really called its function. */
    bool complete;
};

/* The tail calls that must lie between the call at `caller` and the function at `callee`. Where
 * several chains are possible, only the frames that all of them share. Memoised. */
struct tail_calls tail_calls_between(struct debug_info *debug, const struct place *caller,
                                     const struct place *callee);
