#include "cmd/handler/collector/stream.h"

#include "base/cursor.h"
#include "base/file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEAD_LIMIT = 512 << 20, PIPE_SIZE = 1 << 20, CHUNK = 256 << 10 };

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

/* Reads end at multiples of CHUNK, so that no page of zeros is split between two of them. */
static bool copy(int from, int out, char *buffer, uint64_t *offset, struct error *error)
{
    for (ssize_t count; (count = file_read(from, buffer, CHUNK - *offset % CHUNK));
         *offset += count) {
        if (count < 0)
            return error_set_errno(error, "cannot read the dump");
        if (!file_write_sparse_at(out, *offset, buffer, count))
            return error_set_errno(error, "cannot write the full core");
    }
    return true;
}

bool stream_save(const struct stream *stream, int out, struct error *error)
{
    fcntl(stream->fd, F_SETPIPE_SZ, PIPE_SIZE);
    char *buffer = aligned_alloc(4096, CHUNK);
    if (!buffer)
        return error_set_no_memory(error);
    uint64_t size = 0;
    lseek(stream->head, 0, SEEK_SET);
    bool copied = copy(stream->head, out, buffer, &size, error) &&
                  copy(stream->fd, out, buffer, &size, error);
    free(buffer);
    if (ftruncate(out, (off_t)size) != 0 && copied)
        return error_set_errno(error, "cannot write the full core");
    return copied && (size >= stream->size ||
                      error_set(error, ERROR_FORMAT, "the process was killed during its dump"));
}
