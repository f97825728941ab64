#include "cmd/corewalk/output_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool find(const char *path, int standard_fd, struct stat *status)
{
    return (strcmp(path, "-") == 0 ? fstat(standard_fd, status) : stat(path, status)) == 0;
}

static bool open_directly(struct output_file *file, struct error *error)
{
    file->fd = strcmp(file->path, "-") == 0 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (file->fd < 0)
        return error_set_errno(error, "cannot write %s", file->path);
    if (!isatty(file->fd))
        return true;
    close(file->fd);
    return error_set(error, ERROR_IO, "will not write a core to a terminal; name a file with -o");
}

bool output_file_open(struct output_file *file, const char *path, const char *input,
                      struct arena *arena, struct error *error)
{
    *file = (struct output_file){.fd = -1, .path = path};
    struct stat old, source;
    bool exists = find(path, STDOUT_FILENO, &old);
    if (exists && S_ISREG(old.st_mode) && input && find(input, STDIN_FILENO, &source) &&
        old.st_dev == source.st_dev && old.st_ino == source.st_ino)
        return error_set(error, ERROR_IO,
                         "%s is the input, which would be lost; name another file with -o", path);
    if (strcmp(path, "-") == 0 || (exists && !S_ISREG(old.st_mode)))
        return open_directly(file, error);

    /* A symbolic link stays, and what it names is replaced. */
    char resolved[PATH_MAX];
    if (exists && !realpath(path, resolved))
        return error_set_errno(error, "cannot write %s", path);
    file->path = exists ? arena_strdup(arena, resolved) : path;
    char *copy = file->path ? arena_strdup(arena, file->path) : NULL;
    file->temporary = copy ? arena_printf(arena, "%s/.corewalk-XXXXXX", dirname(copy)) : NULL;
    if (!file->temporary)
        return error_set_no_memory(error);
    file->fd = mkostemp(file->temporary, O_CLOEXEC);
    return file->fd >= 0 || error_set_errno(error, "cannot write %s", path);
}

bool output_file_close(struct output_file *file, bool written, struct error *error)
{
    if (written && file->temporary &&
        (fsync(file->fd) != 0 || rename(file->temporary, file->path) != 0))
        written = error_set_errno(error, "cannot write %s", file->path);
    if (!written && file->temporary)
        unlink(file->temporary);
    close(file->fd);
    return written;
}
