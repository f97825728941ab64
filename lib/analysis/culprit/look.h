/* Whether a pointer is bad, and what it looks like. */
#pragma once

#include "process/culprit.h"
#include "process/postmortem.h"

/* vm.mmap_min_addr, as distributions set it. */
enum { SMALLEST_ADDRESS = 64 << 10 };

/* Whether such an access to the byte at `pointer` must fault. */
bool pointer_is_bad(const struct postmortem *postmortem, uint64_t pointer, enum access_kind access);
/* Sets a bad pointer's `look`, and its `text` or `poison`. */
void pointer_describe(struct postmortem *postmortem, uint64_t pointer, enum access_kind access,
                      struct culprit *out);
