/* The file that -o names. It appears whole or not at all, and only its owner may read it. */
#pragma once

#include "base/arena.h"

struct output_file {
    int fd;
    const char *path;
    char *temporary; /* NULL for standard output, a pipe or a device, which are written directly */
};

/* "-" is standard output. Refuses a terminal, and the file `input`, which may be "-" or NULL. */
bool output_file_open(struct output_file *file, const char *path, const char *input,
                      struct arena *arena, struct error *error);
/* Puts the file in place if it was `written`, and removes it otherwise. True if it is in place. */
bool output_file_close(struct output_file *file, bool written, struct error *error);
