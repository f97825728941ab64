/* Writing one crash's report, in any format. */
#pragma once

#include "model/report.h"

#include <stdio.h>

/* JSON formats are written as one line. False if the report could not be written whole. */
bool report_write(const struct report *report, FILE *stream, struct error *error);
/* The same as a string in `arena`; NULL when out of memory. */
const char *report_to_string(const struct report *report, struct arena *arena);
