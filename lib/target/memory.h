/* The crashed process's address space, whatever stands behind it: a core, files, /proc or a test.
 */
#pragma once

#include "base/arena.h"

#include <stdint.h>

struct memory {
    /* Copies as many of the `size` bytes at `address` as are known, up to the first that is not,
     * and returns that count. It never makes bytes up. */
    size_t (*read)(void *context, uint64_t address, void *out, size_t size);
    void *context;
    uint8_t word_size;
    bool big_endian;
};

static inline size_t memory_read_some(const struct memory *memory, uint64_t address, void *out,
                                      size_t size)
{
    return memory->read(memory->context, address, out, size);
}

static inline bool memory_read(const struct memory *memory, uint64_t address, void *out,
                               size_t size)
{
    return memory_read_some(memory, address, out, size) == size;
}

/* A number of 1 to 8 bytes in the target's byte order. */
bool memory_read_unsigned(const struct memory *memory, uint64_t address, size_t size,
                          uint64_t *value);
bool memory_read_word(const struct memory *memory, uint64_t address, uint64_t *value);

/* A C string of at most `limit` bytes, or NULL if its first byte is not known. `complete`, which
 * may be NULL, tells whether its NUL was reached. */
char *memory_read_string(const struct memory *memory, struct arena *arena, uint64_t address,
                         size_t limit, bool *complete);
