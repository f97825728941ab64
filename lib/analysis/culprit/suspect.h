/* Which part of a faulting instruction's operand is to blame. */
#pragma once

#include "analysis/culprit/name.h"
#include "process/culprit.h"

/* A value that made an instruction fault: an address, the target of a call, or a divisor. */
struct complaint {
    struct term term;
    uint64_t value;
    enum access_kind access; /* ACCESS_UNKNOWN for a divisor */
    bool is_divisor;
    unsigned size; /* of the access; 0 if it is not known */
};

struct suspect {
    enum culprit_kind kind;
    struct term term;
    uint64_t value;
    const struct name *name;
    const char *member; /* or NULL */
};

/* False unless exactly one part is to blame, and the namer's function has a name for it. */
bool suspect_find(struct namer *namer, const struct complaint *complaint, struct suspect *out);
/* For a fault in a callee whose code cannot be followed: the one argument of the namer's call that
 * is the wild address. */
bool suspect_among_arguments(struct namer *namer, const struct complaint *complaint,
                             struct suspect *out);
/* The one register of an address that is to blame, judged by its value alone; or NO_SLOT. */
int suspect_register(const struct history *history, const struct formula *address,
                     enum access_kind access, enum culprit_kind *kind);
