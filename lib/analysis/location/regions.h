/* The kinds of memory that an address can belong to. Each returns false if it is not of its kind.
 */
#pragma once

#include "analysis/location/object.h"

/* A variable or slot in a live frame of some thread. */
bool location_in_frame(struct postmortem *postmortem, uint64_t address, struct location *out);
/* A function, a global, or just outside one. */
bool location_in_module(struct postmortem *postmortem, uint64_t address, struct location *out);
/* A thread's stack outside its frames, its thread-local data, or the guard below it. */
bool location_near_stack(struct postmortem *postmortem, uint64_t address, struct location *out);
/* Memory that glibc's malloc manages. */
bool location_in_heap(struct postmortem *postmortem, uint64_t address, struct location *out);
