/* The plain bytes of a descriptor that is read once, decompressed if need be. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <sys/types.h>

/* Enough of a file's first bytes to tell what it is. */
enum { INPUT_HEAD_SIZE = 512 };

bool input_is_compressed(const uint8_t *head, size_t size);

/* Later failures are written to `error` too. */
struct input_stream *input_stream_open(int fd, const char *name, struct error *error);
void input_stream_close(struct input_stream *stream);

/* The size of the next piece, which lasts until the next call. 0 at the end, even an early one, and
 * -1 on failure. */
ssize_t input_stream_next(struct input_stream *stream, const void **bytes);
/* How much has been read from the descriptor. */
uint64_t input_stream_consumed(const struct input_stream *stream);
/* Whether the end has come in the middle of the compressed data. */
bool input_stream_was_cut(const struct input_stream *stream);
