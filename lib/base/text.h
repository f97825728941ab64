/* Making untrusted bytes safe to show, and formatting numbers without printf's cost. */
#pragma once

#include "base/arena.h"

#include <stdint.h>

/* Valid UTF-8: each byte that is not part of a valid sequence becomes the four characters \xNN.
 * NULs are kept, so the length is returned through `size`. Returns `bytes` if they are valid. */
const char *text_to_utf8(struct arena *arena, const char *bytes, size_t *size);

/* One line that cannot act on a terminal or forge a log entry: control characters, bidirectional
 * overrides and invalid UTF-8 are escaped as in C. With `quoted`, so are `"` and `\`. */
const char *text_escape(struct arena *arena, const char *bytes, size_t size, bool quoted);
/* text_escape for a C string, unquoted. Never NULL: "" for NULL and when out of memory. */
const char *text_printable(struct arena *arena, const char *string);

/* These write no NUL, and return the end of what they wrote. */
enum { TEXT_NUMBER_SIZE = 24 };
char *text_put_hex(char *out, uint64_t number);                       /* with 0x, without padding */
char *text_put_hex_digits(char *out, uint64_t number, size_t digits); /* that many, with no 0x */
char *text_put_unsigned(char *out, uint64_t number);
char *text_put_signed(char *out, int64_t number);

/* "512 bytes", "1.5 MiB". Never NULL. */
const char *text_size(struct arena *arena, uint64_t bytes);
/* As in RFC 3339, in UTC. NULL if it is no calendar time. */
const char *text_time(struct arena *arena, int64_t seconds);
/* Two lower-case digits a byte, as build IDs are written. */
const char *text_hex_bytes(struct arena *arena, const uint8_t *bytes, size_t size);

bool text_starts_with(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);
/* Without the ".", ".." and doubled slashes that the text alone can resolve. Never NULL. */
const char *text_tidy_path(struct arena *arena, const char *path);
/* The same, and without the ".." that it may start with. */
const char *text_path_to_show(struct arena *arena, const char *path);
/* What follows the last slash. */
const char *text_file_name(const char *path);
