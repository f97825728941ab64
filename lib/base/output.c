#include "base/output.h"

#include "base/array.h"
#include "base/text.h"

#include <errno.h>

/* Each write wakes the reader of a pipe, which costs more than copying 64 KiB. */
enum { STREAM_BUFFER_SIZE = 256 << 10, FIRST_STRING_SIZE = 64 };

static void drain(struct output *out)
{
    if (!out->failure && out->size && fwrite(out->bytes, 1, out->size, out->stream) != out->size)
        out->failure = errno ? errno : EIO;
    out->size = 0;
}

bool output_make_room(struct output *out, size_t size)
{
    if (out->stream)
        drain(out);
    if (out->failure)
        return false;
    if (size < out->capacity - out->size)
        return true;
    size_t least = out->stream ? STREAM_BUFFER_SIZE : FIRST_STRING_SIZE;
    size_t capacity = MAX(MAX(out->capacity * 2, least), out->size + size + 1);
    char *bytes = out->arena ? arena_grow(out->arena, out->bytes, out->capacity, capacity) : NULL;
    if (!bytes) {
        out->failure = ENOMEM;
        return false;
    }
    out->bytes = bytes;
    out->capacity = capacity;
    return true;
}

void output_hex(struct output *out, uint64_t number)
{
    if (TEXT_NUMBER_SIZE < out->capacity - out->size || output_make_room(out, TEXT_NUMBER_SIZE))
        out->size = text_put_hex(out->bytes + out->size, number) - out->bytes;
}

void output_unsigned(struct output *out, uint64_t number)
{
    if (TEXT_NUMBER_SIZE < out->capacity - out->size || output_make_room(out, TEXT_NUMBER_SIZE))
        out->size = text_put_unsigned(out->bytes + out->size, number) - out->bytes;
}

void output_signed(struct output *out, int64_t number)
{
    if (TEXT_NUMBER_SIZE < out->capacity - out->size || output_make_room(out, TEXT_NUMBER_SIZE))
        out->size = text_put_signed(out->bytes + out->size, number) - out->bytes;
}

void output_printf(struct output *out, const char *format, ...)
{
    for (size_t length = 0; length < out->capacity - out->size || output_make_room(out, length);) {
        size_t room = out->capacity - out->size;
        va_list arguments;
        va_start(arguments, format);
        int printed = vsnprintf(out->bytes + out->size, room, format, arguments);
        va_end(arguments);
        length = MAX(printed, 0);
        if (length < room) {
            out->size += length;
            return;
        }
    }
}

char *output_string(struct output *out)
{
    if (!output_make_room(out, 0))
        return NULL;
    out->bytes[out->size] = '\0';
    return out->bytes;
}

bool output_finish(struct output *out, struct error *error)
{
    drain(out);
    if (!out->failure && fflush(out->stream) != 0)
        out->failure = errno;
    errno = out->failure;
    return !out->failure || error_set_errno(error, "cannot write the output");
}
