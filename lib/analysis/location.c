#include "analysis/location.h"

void location_explain(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    (void)postmortem, (void)address;
    *out = (struct location){0};
}
