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

/* An unsigned number of 1 to 8 bytes. Filling part of a word and then loading all of it would stall
 * the processor, so no size goes through a word in memory. */
static inline uint64_t bytes_load(const void *bytes, size_t size, bool big_endian)
{
    uint64_t word = 0;
    if (size == 8) {
        memcpy(&word, bytes, 8);
        return big_endian ? be64toh(word) : le64toh(word);
    }
    if (size == 4) {
        uint32_t half;
        memcpy(&half, bytes, 4);
        return big_endian ? be32toh(half) : le32toh(half);
    }
    for (size_t i = 0; i < size; i++)
        word = word << 8 | ((const uint8_t *)bytes)[big_endian ? i : size - 1 - i];
    return word;
}

static inline void bytes_store(void *bytes, size_t size, bool big_endian, uint64_t value)
{
    if (size == 8) {
        uint64_t word = big_endian ? htobe64(value) : htole64(value);
        memcpy(bytes, &word, 8);
    } else if (size == 4) {
        uint32_t half = big_endian ? htobe32(value) : htole32(value);
        memcpy(bytes, &half, 4);
    } else {
        for (size_t i = 0; i < size; i++, value >>= 8)
            ((uint8_t *)bytes)[big_endian ? size - 1 - i : i] = (uint8_t)value;
    }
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
