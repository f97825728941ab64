#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HOLE_SIZE = 4096 };

static int open_under(int root, const char *path, int flags)
{
    if (root == FILE_NO_ROOT)
        return open(path, flags | O_CLOEXEC);
    struct open_how how = {.flags = (unsigned)flags | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    /* EAGAIN: a rename anywhere on the system raced with a ".." in the path. */
    int fd, tries = 32;
    do
        fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    while (fd < 0 && errno == EAGAIN && --tries);
    return fd;
}

static bool is_regular(int fd)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    if (!S_ISREG(status.st_mode))
        errno = S_ISDIR(status.st_mode) ? EISDIR : ENODEV;
    return S_ISREG(status.st_mode);
}

int file_open_regular(int root, const char *path)
{
    /* Opening a device can have effects of its own, so look before opening. */
    CLOSED_AT_EXIT int probe = open_under(root, path, O_PATH);
    if (!is_regular(probe))
        return -1;
    int fd = open_under(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (!is_regular(fd))
        file_close(&fd);
    return fd;
}

int file_create_temporary(void)
{
    /* Not /tmp, which is often memory, while a core can be many gigabytes. */
    const char *directory = secure_getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/corewalk-XXXXXX",
             directory && *directory ? directory : "/var/tmp");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

/* Reads at `offset`, or at the descriptor's own position if that is -1. */
static ssize_t read_fully(int fd, off_t offset, char *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count =
            TEMP_FAILURE_RETRY(offset < 0 ? read(fd, out + done, size - done)
                                          : pread(fd, out + done, size - done, offset + done));
        if (count < 0)
            return -1;
        if (count == 0)
            break;
        done += count;
    }
    return (ssize_t)done;
}

ssize_t file_read(int fd, void *out, size_t size)
{
    return read_fully(fd, -1, out, size);
}

ssize_t file_read_at(int fd, uint64_t offset, void *out, size_t size)
{
    return offset > (uint64_t)INT64_MAX - size ? 0 : read_fully(fd, (off_t)offset, out, size);
}

static bool write_fully(int fd, off_t offset, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(offset < 0 ? write(fd, bytes + done, size - done)
                                          : pwrite(fd, bytes + done, size - done, offset + done));
        if (count < 0)
            return false;
        done += count;
    }
    return true;
}

bool file_write(int fd, const void *bytes, size_t size)
{
    return write_fully(fd, -1, bytes, size);
}

bool file_write_at(int fd, uint64_t offset, const void *bytes, size_t size)
{
    if (offset > (uint64_t)INT64_MAX - size) {
        errno = EFBIG;
        return false;
    }
    return write_fully(fd, (off_t)offset, bytes, size);
}

bool file_write_sparse_at(int fd, uint64_t offset, const void *bytes, size_t size)
{
    const char *data = bytes;
    size_t written = 0;
    for (size_t at = 0, length; at < size; at += length) {
        length = MIN(size - at, HOLE_SIZE - (offset + at) % HOLE_SIZE);
        if (data[at] || memcmp(data + at, data + at + 1, length - 1) != 0)
            continue;
        if (!file_write_at(fd, offset + written, data + written, at - written))
            return false;
        written = at + length;
    }
    return file_write_at(fd, offset + written, data + written, size - written);
}

bool file_empty(int fd)
{
    return ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0;
}

void file_close(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}
