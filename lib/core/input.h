/* A core as users have it: a plain file, a compressed one, or a pipe. */
#pragma once

#include "base/arena.h"
#include "base/progress.h"
#include "core/provenance.h"

struct input {
    /* The caller's to close: a seekable file with the plain bytes. It is the file itself, or a
     * sparse and nameless temporary copy. */
    int fd;
    const char *name;
    const char *directory; /* where the core lies; NULL for standard input */
    int64_t time;          /* when its file was written; 0 for a pipe */
    struct provenance provenance;
    /* What the file itself tells of why the core in it may be truncated. */
    enum { INPUT_WHOLE, INPUT_STILL_GROWING, INPUT_PACKED_AND_CUT } ending;
};

/* Compression is recognised by content. A stream that ends early gives what it had. */
bool input_open_file(int fd, const char *path, const struct progress *progress, struct arena *arena,
                     struct input *out, struct error *error);
/* The same for the path that a user gave, where "-" is standard input. */
bool input_open_path(const char *path, const struct progress *progress, struct arena *arena,
                     struct input *out, struct error *error);
