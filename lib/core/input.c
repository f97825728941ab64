#include "core/input.h"

#include "base/file.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

int input_open(int fd, const char *name, const struct progress *progress, struct error *error)
{
    (void)progress;
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        error_set_errno(error, "cannot open %s", name);
    return copy;
}

bool input_open_path(const char *path, const struct progress *progress, struct arena *arena,
                     struct input *out, struct error *error)
{
    if (strcmp(path, "-") == 0) {
        *out = (struct input){.name = "standard input"};
        out->fd = input_open(STDIN_FILENO, out->name, progress, error);
        return out->fd >= 0;
    }
    CLOSED_AT_EXIT int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_set_errno(error, "cannot open %s", path);
    char *copy = arena_strdup(arena, path);
    if (!copy)
        return error_set_no_memory(error);
    *out = (struct input){input_open(fd, path, progress, error), path, dirname(copy)};
    return out->fd >= 0;
}
