/* A file that the user names for output. It appears whole or not at all, and only its owner may
 * read it. One can be open at a time. */
#pragma once

#include "base/arena.h"

struct output_file {
    int fd;
    const char *path;
    char *temporary; /* NULL for standard output, a pipe or a device, which are written directly */
};

/* Whether the output `path` is the regular file `input`. Either may be "-". */
bool output_file_is(const char *path, const char *input);

/* "-" is standard output. */
bool output_file_open(struct output_file *file, const char *path, struct arena *arena,
                      struct error *error);
/* output_file_open, but it refuses a terminal, and the file `input`. */
bool output_file_open_for_core(struct output_file *file, const char *path, const char *input,
                               struct arena *arena, struct error *error);
/* Puts the file in place if it was `written`, and removes it otherwise. True if it is in place. */
bool output_file_close(struct output_file *file, bool written, struct error *error);
