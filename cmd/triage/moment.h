/* Points in time, as seconds since the epoch. These leave the result alone when they fail. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* As in RFC 3339: with "Z" or an offset, and perhaps a fraction of a second, which is dropped. */
bool moment_parse_exact(const char *text, int64_t *moment);
/* Also as people type them, in local time: "2025-03-01 14:00", "yesterday", "2h ago". With
 * `is_end`, a day means its last second. */
bool moment_parse(const char *text, bool is_end, struct arena *arena, int64_t *moment);
