/* Numbers of any target in decimal, whatever types the host has. */
#pragma once

#include "object/type.h"

enum { DECIMAL_TEXT_SIZE = 48 };

/* These write at most DECIMAL_TEXT_SIZE bytes and no NUL, and return the end of what they wrote. */
char *decimal_put_integer(char *out, const uint8_t *bytes, size_t size, bool big_endian,
                          bool is_signed);
/* The fewest digits that read back as the same number, in the style of printf's %g.
 * NULL if the bytes leave FLOAT_TWO_DOUBLES ambiguous. */
char *decimal_put_float(char *out, const uint8_t *bytes, enum float_format format, bool big_endian);
