/* The report of a crash that has no analysis: what its record says, and why there is no more. */
#pragma once

#include "cmd/handler/collector/collection.h"

/* NULL when out of memory. */
const char *stub_report(struct collection *self, enum report_format format, const char *reason);
/* "SIGSEGV in shop; not analyzed". Never NULL. */
const char *stub_summary(const struct record *record, struct arena *arena);
