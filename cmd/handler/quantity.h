/* Sizes, lengths of time and counts, as people type them. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

#define UNLIMITED UINT64_MAX

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* The smaller of a number of bytes and a share of a file system. Either may be UNLIMITED. */
struct disk_share {
    uint64_t bytes;
    uint64_t percent;
};

uint64_t disk_share_bytes(struct disk_share share, uint64_t disk_size);

/* These all take "unlimited" too, and leave the result alone when they fail. */
bool quantity_parse_count(const char *text, uint64_t *count);
/* "512", "10G", "1.5 GiB": every unit is a power of 1024. */
bool quantity_parse_size(const char *text, uint64_t *bytes);
/* A size of disk or memory. A bare number under 1 MiB is refused: "10" has lost its unit, and as 10
 * bytes it would empty the store. */
bool quantity_parse_space(const char *text, uint64_t *bytes);
/* Such a size, or "5%". */
bool quantity_parse_share(const char *text, struct disk_share *share);
/* "90s", "10 min", "2 weeks". A number other than 0 needs its unit. */
bool quantity_parse_duration(const char *text, uint64_t *seconds);

/* "90s", "10m", "14d": the largest unit that is exact. */
const char *quantity_duration_text(struct arena *arena, uint64_t seconds);
