/* Finding why the process died. */
#pragma once

#include "process/diagnosis.h"

/* The results live in the postmortem's arena. */
void diagnosis_make(struct postmortem *postmortem, struct diagnosis *out);
