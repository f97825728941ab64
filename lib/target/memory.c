#include "target/memory.h"

#include "base/array.h"
#include "base/cursor.h"

bool memory_read_unsigned(const struct memory *memory, uint64_t address, size_t size,
                          uint64_t *value)
{
    uint8_t bytes[8];
    if (size == 0 || size > sizeof bytes || !memory_read(memory, address, bytes, size))
        return false;
    *value = bytes_load(bytes, size, memory->big_endian);
    return true;
}

bool memory_read_word(const struct memory *memory, uint64_t address, uint64_t *value)
{
    return memory_read_unsigned(memory, address, memory->word_size, value);
}

char *memory_read_string(const struct memory *memory, struct arena *arena, uint64_t address,
                         size_t limit, bool *complete)
{
    char *text = NULL;
    size_t length = 0, capacity = 0;
    bool ended = false;
    /* Doubling keeps short strings cheap and long ones linear. */
    while (!ended && length == capacity && length <= limit) {
        capacity = MIN(capacity ? capacity * 2 : 64, limit + 1);
        text = arena_grow(arena, text, length ? length + 1 : 0, capacity + 1);
        if (!text)
            return NULL;
        size_t known = memory_read_some(memory, address + length, text + length, capacity - length);
        size_t added = strnlen(text + length, known);
        ended = added < known;
        length += added;
    }
    if (complete)
        *complete = ended;
    if (!ended && length == 0)
        return NULL;
    text[MIN(length, limit)] = '\0';
    return text;
}
