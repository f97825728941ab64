/* Lines for syslog or, without one, the kernel's log. Logging never blocks: the logger may be what
 * crashed. */
#pragma once

#include "cmd/handler/collector/dump.h"

/* The line is escaped, and cut to what the kernel's log takes. */
void log_line(const struct dump *dump, const char *format, ...) PRINTF_LIKE(2);
