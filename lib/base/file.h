/* Opening untrusted paths safely, and whole reads and writes. Failures leave the cause in errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { FILE_NO_ROOT = -1 };

/* Opens a regular file for reading; -1 otherwise, with ENODEV for a FIFO, socket or device, which
 * is never opened. Given a directory descriptor as `root`, the path and every symbolic link on the
 * way resolve inside it. */
int file_open_regular(int root, const char *path);

/* An empty, private file in $TMPDIR or /var/tmp that has no name, and so cannot be left behind. */
int file_create_temporary(void);

/* These read `size` bytes unless the file ends first. They return the count, or -1. */
ssize_t file_read(int fd, void *out, size_t size);
ssize_t file_read_at(int fd, uint64_t offset, void *out, size_t size);

bool file_write(int fd, const void *bytes, size_t size);
bool file_write_at(int fd, uint64_t offset, const void *bytes, size_t size);
/* Leaves a hole for each page of zeros. The caller sets the final length with ftruncate. */
bool file_write_sparse_at(int fd, uint64_t offset, const void *bytes, size_t size);

/* Cuts a file to nothing, and goes back to its start. */
bool file_empty(int fd);

/* `CLOSED_AT_EXIT int fd = ...` closes the descriptor, unless it is -1, when its scope ends. */
#define CLOSED_AT_EXIT __attribute__((cleanup(file_close)))
void file_close(int *fd);
