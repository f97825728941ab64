/* The top of the text report: what happened. */
#pragma once

#include "report/writer.h"

void text_summary_write(const struct writer *writer);
/* "waits for journal_lock (0x4040), held by thread 12". */
void text_lock_wait_put(const struct writer *writer, const struct lock_wait *wait);
