/* The report of a crash that has no analysis: what its record says, and why there is no more. */
#pragma once

#include "cmd/handler/record.h"
#include "report/options.h"

/* NULL when out of memory. */
const char *stub_report(const struct record *record, enum report_format format, const char *reason,
                        struct arena *arena);
/* "SIGSEGV in shop; not analyzed". Never NULL. */
const char *stub_summary(const struct record *record, struct arena *arena);
