#include "cmd/handler/folder.h"

#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

static bool read_names(DIR *folder, struct arena *arena, folder_names *out)
{
    for (struct dirent *item; errno = 0, (item = readdir(folder));) {
        if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0)
            continue;
        const char *name = arena_strdup(arena, item->d_name);
        if (!name || !ARRAY_PUSH(arena, out, name)) {
            errno = ENOMEM;
            break;
        }
    }
    return errno == 0;
}

bool folder_list(int directory, const char *path, struct arena *arena, folder_names *out)
{
    int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    if (!folder) {
        file_close(&fd);
        return false;
    }
    int failure = read_names(folder, arena, out) ? 0 : errno;
    closedir(folder);
    errno = failure;
    return !failure;
}

int folder_open(int directory, const char *name)
{
    return openat(directory, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int folder_open_file(int directory, const char *name)
{
    return openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

bool folder_read_text(int directory, const char *name, char *out, size_t capacity)
{
    CLOSED_AT_EXIT int fd = folder_open_file(directory, name);
    ssize_t size = fd >= 0 ? file_read(fd, out, capacity - 1) : -1;
    out[MAX(size, 0)] = '\0';
    return size >= 0;
}
