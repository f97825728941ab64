/* The facts of a text report, each on a line with its label. */
#pragma once

#include "report/writer.h"

/* What happened and where. With the lead frame, this must fit on the first screen. */
void text_summary_write(const struct writer *writer);
/* The circumstances, which follow the first thread. */
void text_details_write(const struct writer *writer);
