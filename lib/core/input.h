/* A core as users have it: a plain file, a compressed one, or a pipe. */
#pragma once

#include "base/arena.h"
#include "base/progress.h"

/* Returns a new descriptor, the caller's to close, for a seekable file with the plain bytes of
 * `fd`: the file itself, or a sparse and nameless temporary copy. Compression is recognised by
 * content. A stream that ends early gives what it had. -1 on failure. */
int input_open(int fd, const char *name, const struct progress *progress, struct error *error);

struct input {
    int fd; /* as from input_open */
    const char *name;
    const char *directory; /* where the core lies; NULL for standard input */
    int64_t time;          /* when its file was written; 0 for a pipe */
};

/* input_open for the path that a user gave, where "-" is standard input. */
bool input_open_path(const char *path, const struct progress *progress, struct arena *arena,
                     struct input *out, struct error *error);
