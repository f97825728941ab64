/* The memory that a slim core will hold: copies of pages, each read once, and which parts to keep.
 */
#pragma once

#include "core/core.h"

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)

enum { GRANULE = 256, STORE_PAGE = 4096, GRANULES_PER_PAGE = STORE_PAGE / GRANULE };

/* Pointers are searched for line by line, by several walks. */
enum { STORE_LINE = STORE_PAGE / 64, STORE_WALKS = 4 };

struct stored_page {
    uint16_t known, kept;           /* a bit for each granule */
    uint64_t searched[STORE_WALKS]; /* a bit for each line */
    uint8_t bytes[STORE_PAGE];
};

struct indexed_page {
    uint64_t address;
    struct stored_page *page;
};

struct page_store {
    const struct core *core;
    const struct memory *source;
    struct arena *arena;
    struct memory memory; /* the source, cut down to what the core's segments mark as dumped */
    ARRAY(struct indexed_page) pages;
    struct map pages_by_address;
    struct indexed_page latest;
    uint64_t kept_size;
};

struct range {
    uint64_t start, end;
};

/* `before` and `after` bytes around an address, without wrapping. */
static inline struct range range_around(uint64_t address, uint64_t before, uint64_t after)
{
    return (struct range){address - MIN(before, address), address + MIN(after, ~address)};
}

static inline struct range range_clip(struct range range, const struct segment *segment)
{
    uint64_t start = MAX(range.start, segment->start);
    return (struct range){start, MAX(start, MIN(range.end, segment->start + segment->dumped))};
}

/* The segment whose dumped part has this address, or NULL. */
static inline const struct segment *dumped_segment_at(const struct core *core, uint64_t address)
{
    const struct segment *segment = core_segment_at(core, address);
    return segment && address - segment->start < segment->dumped ? segment : NULL;
}

/* The index of the first segment that ends after `address`. */
size_t first_segment_after(const struct core *core, uint64_t address);

void store_init(struct page_store *store, const struct core *core, const struct memory *source,
                struct arena *arena);
/* The page that has the bytes at `address`, or NULL if they are not known. */
struct stored_page *store_page(struct page_store *store, uint64_t address);
/* Keeps whatever can be read of the range. */
void store_keep(struct page_store *store, struct range range);
/* Keeps a C string of at most `limit` bytes. */
void store_keep_string(struct page_store *store, uint64_t address, uint64_t limit);
/* Whether `size` bytes, at most a granule, read as the middle of a text. */
bool store_has_text(struct page_store *store, uint64_t address, size_t size);
