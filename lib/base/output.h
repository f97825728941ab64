/* Bytes on their way to a stream, or a string being built in an arena. */
#pragma once

#include "base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct output {
    char *bytes;
    size_t size, capacity;
    struct arena *arena;
    FILE *stream; /* NULL to keep the bytes */
    int failure;  /* the errno of the first failure, after which writes are dropped */
};

static inline struct output output_to_stream(FILE *stream, struct arena *arena)
{
    return (struct output){.arena = arena, .stream = stream};
}

static inline struct output output_to_string(struct arena *arena)
{
    return (struct output){.arena = arena};
}

/* It fails when it is full. */
static inline struct output output_to_buffer(char *bytes, size_t capacity)
{
    return (struct output){.bytes = bytes, .capacity = capacity};
}

bool output_make_room(struct output *out, size_t size);

static inline void output_bytes(struct output *out, const void *bytes, size_t size)
{
    if (size < out->capacity - out->size || output_make_room(out, size)) {
        memcpy(out->bytes + out->size, bytes, size);
        out->size += size;
    }
}

/* Adds `size` bytes for the caller to fill in; NULL after a failure. */
static inline char *output_extend(struct output *out, size_t size)
{
    if (size >= out->capacity - out->size && !output_make_room(out, size))
        return NULL;
    out->size += size;
    return out->bytes + out->size - size;
}

static inline void output_text(struct output *out, const char *text)
{
    output_bytes(out, text, strlen(text));
}

static inline void output_char(struct output *out, char character)
{
    output_bytes(out, &character, 1);
}

void output_hex(struct output *out, uint64_t number);
void output_unsigned(struct output *out, uint64_t number);
void output_signed(struct output *out, int64_t number);
void output_printf(struct output *out, const char *format, ...) PRINTF_LIKE(2);

/* The bytes so far with a NUL after them; NULL when out of memory. */
char *output_string(struct output *out);
/* Hands everything to the stream and flushes it. False if anything was lost on the way. */
bool output_finish(struct output *out, struct error *error);
