/* The parts of a diagnosis, in the order in which they run. Private to this layer. */
#pragma once

#include "process/inquest.h"

/* Sets `strike`, and the diagnosis's signal and original. */
void origin_find(struct inquest *self);

bool signal_is_fault_kind(int number);
void fault_diagnose(struct inquest *self);

/* Sets the diagnosis's lock waits and deadlocks. */
void deadlocks_find(struct postmortem *postmortem, struct diagnosis *out);
/* Whether the process was only stopped, and a deadlock is what there is to find. */
bool inquest_is_of_deadlock(const struct inquest *self);

void signature_make(const struct inquest *self, struct signature *out);
