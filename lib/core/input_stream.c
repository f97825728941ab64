#include "core/input_stream.h"

#include "base/array.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/library.h"

#include <archive.h>
#include <libdeflate.h>
#include <stdlib.h>

enum { BUFFER_SIZE = 256 << 10, GZIP_TRAILER_SIZE = 8 };

#define MAGIC(text) text, sizeof(text) - 1

static const struct compression {
    const char *magic;
    size_t magic_size;
    const char *name;
    const char *enable; /* libarchive's function */
} COMPRESSIONS[] = {
    {MAGIC("\x28\xb5\x2f\xfd"), "zstd", "archive_read_support_filter_zstd"},
    {MAGIC("\x50\x2a\x4d\x18"), "zstd", "archive_read_support_filter_zstd"}, /* from pzstd */
    {MAGIC("\xfd\x37zXZ\0"), "xz", "archive_read_support_filter_xz"},
    {MAGIC("\x04\x22\x4d\x18"), "lz4", "archive_read_support_filter_lz4"},
    {MAGIC("\x02\x21\x4c\x18"), "lz4", "archive_read_support_filter_lz4"}, /* the legacy format */
    {MAGIC("\x1f\x8b\x08"), "gzip", "archive_read_support_filter_gzip"},
    {MAGIC("BZh"), "bzip2", "archive_read_support_filter_bzip2"},
};

struct libarchive {
    int (*enable_filter)(struct archive *);
    LIBRARY_MEMBER(archive_read_new);
    LIBRARY_MEMBER(archive_read_support_format_raw);
    LIBRARY_MEMBER(archive_read_support_format_empty);
    LIBRARY_MEMBER(archive_read_open);
    LIBRARY_MEMBER(archive_read_next_header);
    LIBRARY_MEMBER(archive_read_data_block);
    LIBRARY_MEMBER(archive_read_free);
    LIBRARY_MEMBER(archive_error_string);
};

struct input_stream {
    int fd;
    const char *name;
    struct error *error;
    size_t unread; /* the first bytes, which were read to recognise the format */
    uint64_t consumed, produced;
    bool at_end, failed;

    const struct compression *compression; /* NULL for plain bytes */
    struct libarchive library;
    struct archive *archive;
    int status; /* libarchive's latest */

    bool is_gzip;
    uint32_t crc;
    uint8_t last_bytes[GZIP_TRAILER_SIZE];

    uint8_t buffer[BUFFER_SIZE];
};

static const struct compression *recognise(const uint8_t *head, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(COMPRESSIONS); i++)
        if (size >= COMPRESSIONS[i].magic_size &&
            memcmp(head, COMPRESSIONS[i].magic, COMPRESSIONS[i].magic_size) == 0)
            return &COMPRESSIONS[i];
    return NULL;
}

bool input_is_compressed(const uint8_t *head, size_t size)
{
    return recognise(head, size) != NULL;
}

static ssize_t fill_buffer(struct input_stream *stream, size_t wanted)
{
    ssize_t size = file_read(stream->fd, stream->buffer, wanted);
    if (size < 0) {
        stream->failed = true;
        error_set_errno(stream->error, "cannot read %s", stream->name);
        return -1;
    }
    size_t fresh = MIN(size, GZIP_TRAILER_SIZE), kept = GZIP_TRAILER_SIZE - fresh;
    memmove(stream->last_bytes, stream->last_bytes + fresh, kept);
    memcpy(stream->last_bytes + kept, stream->buffer + size - fresh, fresh);
    stream->consumed += size;
    stream->at_end = size == 0;
    return size;
}

static ssize_t read_packed(struct archive *archive, void *context, const void **bytes)
{
    (void)archive;
    struct input_stream *stream = context;
    ssize_t size = stream->unread ? (ssize_t)stream->unread : fill_buffer(stream, BUFFER_SIZE);
    stream->unread = 0;
    *bytes = stream->buffer;
    return size;
}

static bool start_decompressing(struct input_stream *stream)
{
    struct libarchive *library = &stream->library;
    const struct library_function functions[] = {
        {stream->compression->enable, &library->enable_filter},
        LIBRARY_FUNCTION(library, archive_read_new),
        LIBRARY_FUNCTION(library, archive_read_support_format_raw),
        LIBRARY_FUNCTION(library, archive_read_support_format_empty),
        LIBRARY_FUNCTION(library, archive_read_open),
        LIBRARY_FUNCTION(library, archive_read_next_header),
        LIBRARY_FUNCTION(library, archive_read_data_block),
        LIBRARY_FUNCTION(library, archive_read_free),
        LIBRARY_FUNCTION(library, archive_error_string),
    };
    const char *format = stream->compression->name;
    struct error cause = {.message = "libarchive was built without it"};
    bool loaded = library_load("libarchive.so.13", functions, COUNT_OF(functions), &cause);
    if (loaded && !(stream->archive = library->archive_read_new()))
        return error_set_no_memory(stream->error);
    /* ARCHIVE_WARN here means that libarchive would run an external program. */
    if (!loaded || library->enable_filter(stream->archive) != ARCHIVE_OK)
        return error_set(stream->error, ERROR_UNSUPPORTED,
                         "%s is compressed with %s, but %s; pipe it through '%s -dc'", stream->name,
                         format, cause.message, format);
    if (library->archive_read_support_format_raw(stream->archive) != ARCHIVE_OK ||
        library->archive_read_support_format_empty(stream->archive) != ARCHIVE_OK)
        return error_set_no_memory(stream->error);

    struct archive_entry *entry;
    stream->is_gzip = strcmp(format, "gzip") == 0;
    stream->status = library->archive_read_open(stream->archive, stream, NULL, read_packed, NULL);
    if (stream->status == ARCHIVE_OK)
        stream->status = library->archive_read_next_header(stream->archive, &entry);
    return true;
}

struct input_stream *input_stream_open(int fd, const char *name, struct error *error)
{
    struct input_stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        error_set_no_memory(error);
        return NULL;
    }
    stream->fd = fd;
    stream->name = name;
    stream->error = error;
    ssize_t size = fill_buffer(stream, INPUT_HEAD_SIZE);
    stream->unread = MAX(size, 0);
    stream->compression = recognise(stream->buffer, stream->unread);
    if (size >= 0 && (!stream->compression || start_decompressing(stream)))
        return stream;
    input_stream_close(stream);
    return NULL;
}

void input_stream_close(struct input_stream *stream)
{
    if (stream && stream->archive)
        stream->library.archive_read_free(stream->archive);
    free(stream);
}

/* libarchive skips gzip's checksum. The trailer covers everything if its length does. */
static bool gzip_checksum_fails(const struct input_stream *stream)
{
    return stream->is_gzip &&
           bytes_load(stream->last_bytes + 4, 4, false) == (uint32_t)stream->produced &&
           bytes_load(stream->last_bytes, 4, false) != stream->crc;
}

/* What came before a cut is sound. Damage is noticed only some way after it, so nothing is. */
static bool check_ending(struct input_stream *stream)
{
    const char *format = stream->compression->name, *reason = "wrong checksum";
    if (stream->failed)
        return false;
    if (stream->status == ARCHIVE_EOF) {
        if (!gzip_checksum_fails(stream))
            return true;
    } else if (stream->at_end) {
        return stream->produced || error_set(stream->error, ERROR_FORMAT,
                                             "%s is truncated inside its first %s block, so "
                                             "nothing can be unpacked; copy it again",
                                             stream->name, format);
    } else {
        reason = stream->library.archive_error_string(stream->archive);
    }
    /* libarchive passes on libzstd's words, and has no option for a larger window. */
    if (reason && strstr(reason, "requires too much memory"))
        return error_set(stream->error, ERROR_LIMIT,
                         "%s was compressed with a window of over 128 MiB; pipe it through "
                         "'zstd -dc --long=31'",
                         stream->name);
    return error_set(stream->error, ERROR_FORMAT,
                     "%s has damaged %s data (%s); copy it again, or pipe it through '%s -dc' for "
                     "a report that may be wrong",
                     stream->name, format, reason ? reason : "it cannot be decoded", format);
}

ssize_t input_stream_next(struct input_stream *stream, const void **bytes)
{
    if (!stream->compression)
        return read_packed(NULL, stream, bytes);
    size_t size = 0;
    la_int64_t offset;
    while (stream->status == ARCHIVE_OK && size == 0)
        stream->status =
            stream->library.archive_read_data_block(stream->archive, bytes, &size, &offset);
    if (stream->status != ARCHIVE_OK)
        return check_ending(stream) ? 0 : -1;
    if (stream->is_gzip)
        stream->crc = libdeflate_crc32(stream->crc, *bytes, size);
    stream->produced += size;
    return (ssize_t)size;
}

uint64_t input_stream_consumed(const struct input_stream *stream)
{
    return stream->consumed;
}

bool input_stream_was_cut(const struct input_stream *stream)
{
    return stream->compression && stream->status != ARCHIVE_OK && stream->status != ARCHIVE_EOF;
}
