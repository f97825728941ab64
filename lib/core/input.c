#include "core/input.h"

#include "base/file.h"
#include "core/input_stream.h"
#include "core/loader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)
#define SIZE_LIMIT (UINT64_C(1) << 40)
#define FREE_SPACE_FLOOR (256 * MIB) /* or a twentieth of a small file system */
#define FREE_SPACE_INTERVAL (4 * MIB)
#define HEADERS_SIZE (2 * MIB) /* holds the program headers of all but freak cores */
#define TRAILER_SIZE (4 * MIB) /* gcore's section headers follow the last segment */
#define PROGRESS_TASK "unpacking the core"
#define TEMPORARY_ADVICE "set TMPDIR to a folder with more room"

struct copy {
    int fd;
    const char *name;
    uint64_t size;
    uint64_t wanted; /* nothing after this many bytes can matter */
    struct error *error;
};

/* The size that the headers copied so far announce: 0 if this is no core, UINT64_MAX if unknown. */
static uint64_t announced_size(const struct copy *copy)
{
    struct arena arena = {0};
    struct error ignored;
    struct loader loader = {.core = &(struct core){0},
                            .fd = copy->fd,
                            .name = copy->name,
                            .file_size = copy->size,
                            .arena = &arena,
                            .warnings = &(struct warnings){.arena = &arena},
                            .error = &ignored};
    uint64_t size = loader_read_headers(&loader) ? loader.intended_size : UINT64_MAX;
    arena_destroy(&arena);
    return loader.core->memory.word_size ? size : 0;
}

static bool refuse_size(const struct copy *copy)
{
    return error_set(copy->error, ERROR_LIMIT,
                     "%s unpacks to more than 1 TiB, the limit for a compressed or piped core; "
                     "pass it as a plain file",
                     copy->name);
}

static bool check_free_space(const struct copy *copy)
{
    struct statvfs space;
    if (fstatvfs(copy->fd, &space) != 0 || space.f_blocks == 0)
        return true;
    uint64_t floor = MIN(FREE_SPACE_FLOOR, (uint64_t)space.f_blocks * space.f_frsize / 20);
    return (uint64_t)space.f_bavail * space.f_frsize >= floor + FREE_SPACE_INTERVAL ||
           error_set(copy->error, ERROR_LIMIT,
                     "unpacking %s would leave less than %" PRIu64 " MiB free; " TEMPORARY_ADVICE,
                     copy->name, floor / MIB);
}

static bool append(struct copy *copy, const void *bytes, size_t size)
{
    uint64_t before = copy->size;
    copy->size += size;
    if (copy->size > SIZE_LIMIT)
        return refuse_size(copy);
    if (before / FREE_SPACE_INTERVAL != copy->size / FREE_SPACE_INTERVAL && !check_free_space(copy))
        return false;
    /* The headers are read back, so a hole among them has to be inside the file already. */
    if (!file_write_sparse_at(copy->fd, before, bytes, size) ||
        (before < HEADERS_SIZE && ftruncate(copy->fd, (off_t)copy->size) != 0))
        return error_set_errno(copy->error, "cannot unpack %s (" TEMPORARY_ADVICE ")", copy->name);

    if (before < INPUT_HEAD_SIZE && copy->size >= INPUT_HEAD_SIZE && announced_size(copy) == 0)
        copy->wanted = 0;
    if (copy->wanted && before < HEADERS_SIZE && copy->size >= HEADERS_SIZE) {
        uint64_t announced = announced_size(copy);
        if (announced != UINT64_MAX && announced > SIZE_LIMIT)
            return refuse_size(copy);
        if (announced != UINT64_MAX)
            copy->wanted = announced + TRAILER_SIZE;
    }
    return true;
}

static bool copy_stream(struct copy *copy, struct input_stream *stream, uint64_t packed_size,
                        const struct progress *progress)
{
    while (copy->size < copy->wanted) {
        const void *bytes;
        ssize_t size = input_stream_next(stream, &bytes);
        if (size == 0)
            break;
        if (size < 0 || !append(copy, bytes, size))
            return false;
        progress_report(progress, PROGRESS_TASK, input_stream_consumed(stream), packed_size);
    }
    return ftruncate(copy->fd, (off_t)copy->size) == 0 ||
           error_set_errno(copy->error, "cannot unpack %s (" TEMPORARY_ADVICE ")", copy->name);
}

static int unpack(int fd, struct input *input, uint64_t packed_size,
                  const struct progress *progress, struct error *error)
{
    const char *name = input->name;
    struct copy copy = {file_create_temporary(), name, 0, UINT64_MAX, error};
    if (copy.fd < 0) {
        error_set_errno(error, "cannot unpack %s (set TMPDIR to a folder that you can write to)",
                        name);
        return -1;
    }
    struct input_stream *stream = input_stream_open(fd, name, error);
    bool copied = stream && copy_stream(&copy, stream, packed_size, progress);
    progress_report(progress, NULL, 0, 0);
    if (copied && input_stream_was_cut(stream) && input->ending == INPUT_WHOLE)
        input->ending = INPUT_PACKED_AND_CUT;
    input_stream_close(stream);
    if (copied)
        return copy.fd;
    close(copy.fd);
    return -1;
}

static bool is_plain_file(int fd, const struct stat *status)
{
    uint8_t head[INPUT_HEAD_SIZE];
    if (!S_ISREG(status->st_mode) || lseek(fd, 0, SEEK_CUR) != 0)
        return false;
    ssize_t size = file_read_at(fd, 0, head, sizeof head);
    return size < 0 || !input_is_compressed(head, size);
}

/* A read lease is refused while anyone has the file open for writing, the dumping kernel included.
 * NFS refuses leases for other reasons too, so the file must also have changed just now. */
static bool is_growing(int fd, const struct stat *status)
{
    enum { RECENT_SECONDS = 10 };
    if (!S_ISREG(status->st_mode) || llabs(time(NULL) - status->st_mtime) > RECENT_SECONDS ||
        fcntl(fd, F_SETSIG, SIGURG) != 0) /* a signal that is ignored, should the lease be broken */
        return false;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

static bool open_plain(int fd, const struct progress *progress, struct input *input,
                       struct error *error)
{
    const char *name = input->name;
    struct stat status;
    int plain = input->fd = -1;
    if (fstat(fd, &status) != 0)
        return error_set_errno(error, "cannot read %s", name);
    input->time = S_ISREG(status.st_mode) && input->directory ? status.st_mtime : 0;
    input->ending = is_growing(fd, &status) ? INPUT_STILL_GROWING : INPUT_WHOLE;
    if (S_ISDIR(status.st_mode))
        error_set(error, ERROR_FORMAT,
                  "%s is a directory; pass a core in it, or group them all with 'corewalk triage'",
                  name);
    else if (S_ISCHR(status.st_mode) && isatty(fd))
        error_set(error, ERROR_FORMAT, "%s is a terminal; pipe a core in, or pass its path", name);
    else if (!is_plain_file(fd, &status))
        plain = unpack(fd, input, S_ISREG(status.st_mode) ? status.st_size : 0, progress, error);
    else if ((plain = fcntl(fd, F_DUPFD_CLOEXEC, 0)) < 0)
        error_set_errno(error, "cannot open %s", name);
    input->fd = plain;
    return plain >= 0;
}

bool input_open_file(int fd, const char *path, const struct progress *progress, struct arena *arena,
                     struct input *out, struct error *error)
{
    char *copy = arena_strdup(arena, path);
    *out = (struct input){-1, path, .directory = copy ? dirname(copy) : NULL,
                          .provenance = provenance_of(fd, path, arena)};
    return copy ? open_plain(fd, progress, out, error) : error_set_no_memory(error);
}

bool input_open_path(const char *path, const struct progress *progress, struct arena *arena,
                     struct input *out, struct error *error)
{
    if (strcmp(path, "-") == 0) {
        *out = (struct input){.name = "standard input",
                              .provenance = provenance_of(STDIN_FILENO, "", arena)};
        return open_plain(STDIN_FILENO, progress, out, error);
    }
    CLOSED_AT_EXIT int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return fd >= 0 ? input_open_file(fd, path, progress, arena, out, error)
                   : error_set_errno(error, "cannot open %s", path);
}
