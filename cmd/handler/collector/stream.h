/* The kernel's stream: headers and notes first, then all of the memory. */
#pragma once

#include "core/core.h"

struct stream {
    int fd;
    int head;                /* a file of what has been read: the headers and notes */
    uint64_t head_size;      /* where `fd` stands */
    const struct core *core; /* of the head, and so without memory; NULL if that is unreadable */
    uint64_t size;           /* of the whole core, as the headers tell it */
};

/* Reads no further than the notes. `head` is the caller's to close, also after a failure. */
bool stream_read_head(int fd, struct arena *arena, struct stream *out, struct error *error);

/* Writes the head and the rest to the empty file `out`, sparsely. Fails if anything is missing. */
bool stream_save(const struct stream *stream, int out, struct error *error);
