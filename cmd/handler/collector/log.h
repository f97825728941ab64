/* Entries for the journal; without one, lines for syslog or the kernel's log. Logging never blocks:
 * the logger may be what crashed. */
#pragma once

#include "cmd/handler/collector/dump.h"

struct log_field {
    const char *name, *value; /* one without a value is left out */
};

/* All text is escaped, and cut to what the kernel's log takes. Only the journal gets the fields,
 * which end with one that has no name. */
void log_with_fields(const struct dump *dump, const struct log_field *fields, const char *format,
                     ...) PRINTF_LIKE(3);
#define log_line(dump, ...) log_with_fields(dump, (const struct log_field[]){{0}}, __VA_ARGS__)
