#include "base/cursor.h"

static void *fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->offset = cursor->size;
    return NULL;
}

void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    if (offset > cursor->size)
        fail(cursor);
    else
        cursor->offset = offset;
}

const uint8_t *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor_remaining(cursor) || !cursor->bytes)
        return fail(cursor);
    cursor->offset += size;
    return cursor->bytes + cursor->offset - size;
}

uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
    const uint8_t *bytes = size >= 1 && size <= 8 ? cursor_take(cursor, size) : fail(cursor);
    return bytes ? bytes_load(bytes, size, cursor->big_endian) : 0;
}

int64_t cursor_signed(struct cursor *cursor, size_t size)
{
    uint64_t value = cursor_unsigned(cursor, size);
    return value ? sign_extend(value, size * 8) : 0;
}

uint64_t cursor_unsigned_at(struct cursor *cursor, uint64_t offset, size_t size)
{
    cursor_seek(cursor, offset);
    return cursor_unsigned(cursor, size);
}

static uint64_t read_leb128(struct cursor *cursor, unsigned *bits)
{
    uint64_t value = 0, byte;
    *bits = 0;
    do {
        byte = cursor_unsigned(cursor, 1);
        if (*bits < 64) {
            value |= (byte & 0x7f) << *bits;
            *bits += 7;
        }
    } while (byte & 0x80);
    return cursor->failed ? 0 : value;
}

uint64_t cursor_uleb128(struct cursor *cursor)
{
    unsigned bits;
    return read_leb128(cursor, &bits);
}

int64_t cursor_sleb128(struct cursor *cursor)
{
    unsigned bits;
    uint64_t value = read_leb128(cursor, &bits);
    return sign_extend(value, bits < 64 ? bits : 64);
}

const char *cursor_string(struct cursor *cursor)
{
    size_t remaining = cursor_remaining(cursor);
    size_t length =
        remaining ? strnlen((const char *)cursor->bytes + cursor->offset, remaining) : 0;
    return (const char *)cursor_take(cursor, length + 1);
}
