/* Bounded, endian-aware reading of foreign bytes.
 *
 * A read past the end yields zero and sets `failed` for good, so a parser checks once, at the end.
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* An unsigned number of 1 to 8 bytes. */
static inline uint64_t bytes_load(const void *bytes, size_t size, bool big_endian)
{
    uint64_t raw = 0;
    if (size == 8)
        memcpy(&raw, bytes, 8);
    else if (size == 4)
        memcpy((char *)&raw + (big_endian ? 4 : 0), bytes, 4);
    else
        memcpy((char *)&raw + (big_endian ? 8 - size : 0), bytes, size);
    return big_endian ? be64toh(raw) : le64toh(raw);
}

static inline void bytes_store(void *bytes, size_t size, bool big_endian, uint64_t value)
{
    uint64_t raw = big_endian ? htobe64(value) : htole64(value);
    memcpy(bytes, (char *)&raw + (big_endian ? 8 - size : 0), size);
}

/* The low 1 to 64 `bits` of a value, read as two's complement. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

struct cursor {
    const uint8_t *bytes;
    size_t size, offset;
    bool big_endian;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool big_endian)
{
    return (struct cursor){.bytes = bytes, .size = size, .big_endian = big_endian};
}

static inline size_t cursor_remaining(const struct cursor *cursor)
{
    return cursor->size - cursor->offset;
}

void cursor_seek(struct cursor *cursor, uint64_t offset);
/* Steps over `size` bytes and returns them, or NULL if there are fewer. */
const uint8_t *cursor_take(struct cursor *cursor, uint64_t size);
uint64_t cursor_unsigned(struct cursor *cursor, size_t size);
int64_t cursor_signed(struct cursor *cursor, size_t size);
uint64_t cursor_unsigned_at(struct cursor *cursor, uint64_t offset, size_t size);
uint64_t cursor_uleb128(struct cursor *cursor);
int64_t cursor_sleb128(struct cursor *cursor);
/* A NUL-terminated string inside the bytes, or NULL. */
const char *cursor_string(struct cursor *cursor);
