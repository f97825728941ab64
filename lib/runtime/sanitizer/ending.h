/* What a sanitizer's runtime had found when it ended the process. */
#pragma once

#include "process/diagnosis.h"

/* False unless a sanitizer was reporting an error in the crashed thread. */
bool sanitizer_examine(struct postmortem *postmortem, struct sanitizer_finding *out);

/* The runtime's count_reporting_frames. */
size_t sanitizer_frame_count(struct postmortem *postmortem, const struct stack *stack);

/* Describes an address in or beside the heap block that the sanitizer's report names. */
bool sanitizer_locate_block(struct postmortem *postmortem, uint64_t address, struct location *out);
