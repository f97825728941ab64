/* Which different signatures stand for one bug.
 *
 * A signature is made from one core, and so differs where that core showed less: without debug
 * information, cut short, or read by an older release. Beside a better one that can be told. */
#pragma once

#include "base/array.h"
#include "process/diagnosis.h"

/* Crashes that are alike in all of this. Any string but the signature may be NULL. */
struct kin {
    const char *signature;
    const char *previous; /* its signature of version 1; NULL if it is of that version itself */
    const char *site, *build_id;
    const char *kind, *variety;
    const char *frames; /* each followed by a newline */
    const char *possible_callee;
    enum signature_lack lacks;
    bool has_lines;
    const char *bug; /* the result: the signature of the group that it belongs in */
};

/* Whether `one` was made from more information. */
bool kin_is_better(const struct kin *one, const struct kin *other);

/* Sets each one's `bug`, and reorders them. Where two bugs fit, a kin joins neither. */
void kinship_resolve(struct kin **kins, size_t count, struct arena *arena);
