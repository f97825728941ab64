#include "cmd/handler/collector/stream.h"

#include "base/cursor.h"
#include "base/file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEAD_LIMIT = 512 << 20, PIPE_SIZE = 1 << 20, PAGE = 4096 };
enum { CHUNK = 256 << 10, MOST_UNSEEN = 8 << 20 };

#define CLASS_FIELD(cursor, at, type, field)                                                       \
    cursor_unsigned_at(cursor, (at) + offsetof(type, field), sizeof(((type *)0)->field))
#define FIELD(cursor, at, type, field)                                                             \
    ((cursor)->bytes[EI_CLASS] == ELFCLASS64 ? CLASS_FIELD(cursor, at, Elf64_##type, field)        \
                                             : CLASS_FIELD(cursor, at, Elf32_##type, field))

/* The kernel's first program header follows the ELF header, and is that of the notes. */
static uint64_t end_of_notes(const uint8_t *bytes, size_t size)
{
    struct cursor cursor = cursor_over(bytes, size, bytes[EI_DATA] == ELFDATA2MSB);
    uint64_t first = MIN(FIELD(&cursor, 0, Ehdr, e_phoff), size);
    uint64_t offset = FIELD(&cursor, first, Phdr, p_offset);
    uint64_t length = FIELD(&cursor, first, Phdr, p_filesz);
    bool is_notes = FIELD(&cursor, first, Phdr, p_type) == PT_NOTE && !cursor.failed;
    return is_notes ? MIN(offset, HEAD_LIMIT) + MIN(length, HEAD_LIMIT) : 0;
}

static bool extend_head(struct stream *stream, uint64_t end, struct error *error)
{
    char bytes[32 << 10];
    while (stream->head_size < end) {
        ssize_t count = file_read(stream->fd, bytes, MIN(sizeof bytes, end - stream->head_size));
        if (count == 0)
            return error_set(error, ERROR_FORMAT, "the dump ended before its notes did");
        if (count < 0 || !file_write(stream->head, bytes, count))
            return error_set_errno(error, "cannot read the dump");
        stream->head_size += count;
    }
    return true;
}

bool stream_read_head(int fd, struct arena *arena, struct stream *out, struct error *error)
{
    *out = (struct stream){.fd = fd, .head = memfd_create("head", MFD_CLOEXEC)};
    uint8_t start[sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr)] = {0};
    if (!extend_head(out, sizeof start, error))
        return false;
    file_read_at(out->head, 0, start, sizeof start);
    uint64_t end = end_of_notes(start, sizeof start);
    if (end == 0 || memcmp(start, ELFMAG, SELFMAG) != 0)
        return error_set(error, ERROR_FORMAT, "the dump does not start as a kernel's core does");
    if (end >= HEAD_LIMIT)
        return error_set(error, ERROR_LIMIT, "the dump's headers and notes are over 512 MiB");
    if (!extend_head(out, end, error))
        return false;
    struct warnings ignored = {.arena = arena};
    out->core = core_open(out->head, "the dump", arena, &ignored, error);
    if (out->core)
        out->size = out->head_size + out->core->lost_bytes;
    return out->core != NULL;
}

struct saving {
    int out;
    int relay[2];
    char *buffer;
    uint64_t offset;
};

/* Moves pages to the file without looking at them, which saves one copy of three. They pass through
 * a pipe of our own, since the kernel cannot fill its pipe while a file is written from it. */
static bool move_unseen(struct saving *saving, int from, uint64_t size)
{
    for (ssize_t staged, moved; size > 0;) {
        staged =
            TEMP_FAILURE_RETRY(splice(from, NULL, saving->relay[1], NULL, MIN(size, CHUNK), 0));
        if (staged <= 0)
            return staged == 0;
        for (size -= staged; staged > 0; staged -= moved, saving->offset += moved) {
            loff_t at = (loff_t)saving->offset;
            moved = TEMP_FAILURE_RETRY(splice(saving->relay[0], NULL, saving->out, &at, staged, 0));
            if (moved <= 0)
                return false;
        }
    }
    return true;
}

static bool has_page_of_zeros(const char *bytes, size_t size)
{
    static const char zeros[PAGE];
    for (size_t at = 0; at + PAGE <= size; at += PAGE) {
        if (memcmp(bytes + at, zeros, PAGE) == 0)
            return true;
    }
    return false;
}

/* Data without holes tends to go on, so the more of it has been seen, the more is moved unseen
 * before the next look. That stores at most MOST_UNSEEN zeros after each long stretch of data.
 * Reads end at multiples of CHUNK, so that no page of zeros is split between two of them. */
static bool copy(struct saving *saving, int from, struct error *error)
{
    uint64_t dense = 0;
    for (ssize_t count;
         (count = file_read(from, saving->buffer, CHUNK - saving->offset % CHUNK));) {
        if (count < 0)
            return error_set_errno(error, "cannot read the dump");
        bool written = file_write_sparse_at(saving->out, saving->offset, saving->buffer, count);
        saving->offset += count;
        dense = count < CHUNK || has_page_of_zeros(saving->buffer, count) ? 0 : dense + count;
        if (!written || !move_unseen(saving, from, MIN(dense, MOST_UNSEEN)))
            return error_set_errno(error, "cannot write the full core");
    }
    return true;
}

bool stream_save(const struct stream *stream, int out, struct error *error)
{
    struct saving saving = {.out = out};
    if (pipe2(saving.relay, O_CLOEXEC) != 0)
        return error_set_errno(error, "cannot write the full core");
    fcntl(stream->fd, F_SETPIPE_SZ, PIPE_SIZE);
    fcntl(saving.relay[0], F_SETPIPE_SZ, CHUNK);
    lseek(stream->head, 0, SEEK_SET);
    saving.buffer = aligned_alloc(PAGE, CHUNK);
    bool copied = saving.buffer
                      ? copy(&saving, stream->head, error) && copy(&saving, stream->fd, error)
                      : error_set_no_memory(error);
    uint64_t size = saving.offset;
    free(saving.buffer);
    close(saving.relay[0]);
    close(saving.relay[1]);
    if (ftruncate(out, (off_t)size) != 0 && copied)
        return error_set_errno(error, "cannot write the full core");
    return copied && (size >= stream->size ||
                      error_set(error, ERROR_FORMAT, "the process was killed during its dump"));
}
