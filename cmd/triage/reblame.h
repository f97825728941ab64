/* --ignore-frames for a stored report, whose core is gone. */
#pragma once

#include "cmd/triage/sighting.h"

/* If the signature has an ignored function, makes it again from the report's `frames`, and moves
 * the blame, in `lead` and in the summary, to the first function that is left. */
void reblame(struct sighting *sighting, struct json_view frames, int64_t *lead,
             struct text_list ignored, struct arena *arena);
