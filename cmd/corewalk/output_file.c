#include "cmd/corewalk/output_file.h"

#include "base/array.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* What an interrupt must not leave behind: a hidden file, perhaps of gigabytes. */
static const char *volatile unfinished;
static pid_t writer;

static void remove_unfinished(int number)
{
    if (unfinished && getpid() == writer)
        unlink(unfinished);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_interrupt(const char *path)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    unfinished = path;
    writer = getpid();
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], remove_unfinished) == SIG_IGN)
            signal(numbers[i], SIG_IGN); /* as under nohup */
}

static bool find(const char *path, int standard_fd, struct stat *status)
{
    return (strcmp(path, "-") == 0 ? fstat(standard_fd, status) : stat(path, status)) == 0;
}

bool output_file_is(const char *path, const char *input)
{
    struct stat old, source;
    return find(path, STDOUT_FILENO, &old) && S_ISREG(old.st_mode) &&
           find(input, STDIN_FILENO, &source) && old.st_dev == source.st_dev &&
           old.st_ino == source.st_ino;
}

static bool open_directly(struct output_file *file, struct error *error)
{
    file->fd = strcmp(file->path, "-") == 0 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(file->path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    return file->fd >= 0 || error_set_errno(error, "cannot write %s", file->path);
}

bool output_file_open(struct output_file *file, const char *path, struct arena *arena,
                      struct error *error)
{
    *file = (struct output_file){.fd = -1, .path = path};
    struct stat old;
    bool exists = find(path, STDOUT_FILENO, &old);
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
    if (file->fd < 0)
        return error_set_errno(error, "cannot write %s", path);
    remove_on_interrupt(file->temporary);
    return true;
}

bool output_file_open_for_core(struct output_file *file, const char *path, const char *input,
                               struct arena *arena, struct error *error)
{
    if (output_file_is(path, input))
        return error_set(error, ERROR_IO,
                         "%s is the input, which would be lost; name another file with -o", path);
    if (!output_file_open(file, path, arena, error))
        return false;
    if (!isatty(file->fd))
        return true;
    close(file->fd);
    return error_set(error, ERROR_IO, "will not write a core to a terminal; name a file with -o");
}

bool output_file_close(struct output_file *file, bool written, struct error *error)
{
    if (written && file->temporary &&
        (fsync(file->fd) != 0 || rename(file->temporary, file->path) != 0))
        written = error_set_errno(error, "cannot write %s", file->path);
    if (!written && file->temporary)
        unlink(file->temporary);
    unfinished = NULL;
    close(file->fd);
    return written;
}
