/* Who waits for whom, on a text report's first screen. */
#pragma once

#include "report/writer.h"

/* The deadlocks and, if the process hung, what its threads were doing. */
void text_waits_write(const struct writer *writer);
