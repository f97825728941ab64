/* Numbers of any target in decimal, whatever types the host has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum float_format {
    FLOAT_BINARY16,
    FLOAT_BRAIN16,
    FLOAT_BINARY32,
    FLOAT_BINARY64,
    FLOAT_X87,
    FLOAT_BINARY128,
};

enum { INTEGER_MAX_SIZE = 16, DECIMAL_TEXT_SIZE = 48 };

static inline uint64_t low_bits(unsigned count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* These write at most DECIMAL_TEXT_SIZE bytes and no NUL, and return the end of what they wrote. */
char *decimal_put_integer(char *out, const uint8_t *bytes, size_t size, bool big_endian,
                          bool is_signed);
/* The fewest digits that read back as the same number, in the style of printf's %g. */
char *decimal_put_float(char *out, const uint8_t *bytes, enum float_format format, bool big_endian);
