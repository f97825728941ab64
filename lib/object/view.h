/* Reading bytes that lie in memory, or in a variable of which any bit may be unknown. */
#pragma once

#include "object/type.h"

/* What objects are read with. */
struct scope {
    struct types *types;
    struct debug_info *debug;
    const struct activation *activation; /* the call whose registers count; NULL for globals */
    struct arena *scratch;               /* holds the bytes that are fetched */
};

static inline struct scope scope_of(struct types *types, const struct activation *activation,
                                    struct arena *scratch)
{
    return (struct scope){types, types->debug, activation, scratch};
}

/* A position in some storage. Storage in memory may hold a copy of its first `size` bytes. */
struct view {
    const struct storage *storage;
    uint64_t offset;
};

static inline struct view view_at(struct view view, uint64_t offset)
{
    return (struct view){view.storage, view.offset + offset};
}

static inline uint64_t view_address(struct view view)
{
    return view.storage->address + view.offset;
}

/* Whether `size` bytes are at hand, known or not. */
static inline bool view_holds(struct view view, uint64_t size)
{
    return view.offset <= view.storage->size && size <= view.storage->size - view.offset;
}

struct view view_of_address(const struct scope *scope, uint64_t address);
/* Memory at `address`, with the `size` bytes that are about to be used fetched in one read. */
struct view view_of_memory(const struct scope *scope, uint64_t address, uint64_t size);
/* A copy of bytes that lie nowhere in the process. */
struct view view_of_bytes(const struct scope *scope, const uint8_t *bytes, size_t size);
/* The same place, with `size` bytes fetched if it is in memory. */
struct view view_fetch(const struct scope *scope, struct view view, uint64_t size);
/* Copies bytes up to the first that is not wholly known, and returns their count. */
size_t view_copy(const struct scope *scope, struct view view, uint8_t *out, size_t size);
enum value_status view_unknown_status(struct view view);
/* VALUE_OK if anything at all is known of `size` bytes. */
enum value_status view_status(const struct scope *scope, struct view view, uint64_t size);
const struct implicit_pointer *view_implicit_pointer(struct view view);
/* A bit-field of `field`, widened to its type. */
bool view_bit_field(const struct scope *scope, struct view view, const struct field *field,
                    uint8_t out[INTEGER_MAX_SIZE]);
/* An integer or pointer field of at most 8 bytes, without its sign. */
bool view_number(const struct scope *scope, struct view view, const struct field *field,
                 uint64_t *out);
