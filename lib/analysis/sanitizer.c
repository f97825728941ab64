#include "analysis/sanitizer.h"

bool sanitizer_examine(struct postmortem *postmortem, struct sanitizer_finding *out)
{
    (void)postmortem;
    *out = (struct sanitizer_finding){0};
    return false;
}
