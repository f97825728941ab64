#include "core/slim/store.h"

#include <string.h>

#define PAGE_LIMIT (512 * MIB / STORE_PAGE)

size_t first_segment_after(const struct core *core, uint64_t address)
{
    const struct segment *segment = array_find_at_or_before(
        core->segments.items, core->segments.count, sizeof *segment, address);
    return segment ? (size_t)(segment - core->segments.items) + (segment->end <= address) : 0;
}

static bool read_dumped(const struct page_store *store, uint64_t address, uint8_t *out, size_t size)
{
    const struct segment *segment = dumped_segment_at(store->core, address);
    return segment && size <= segment->start + segment->dumped - address &&
           memory_read(store->source, address, out, size);
}

static void load(const struct page_store *store, uint64_t address, struct stored_page *page)
{
    if (read_dumped(store, address, page->bytes, STORE_PAGE)) {
        page->known = UINT16_MAX;
        return;
    }
    for (size_t i = 0; i < GRANULES_PER_PAGE; i++)
        if (read_dumped(store, address + i * GRANULE, page->bytes + i * GRANULE, GRANULE))
            page->known |= 1u << i;
}

static struct stored_page *page_at(struct page_store *store, uint64_t address)
{
    uint64_t start = address - address % STORE_PAGE;
    if (store->latest.page && store->latest.address == start)
        return store->latest.page;
    struct indexed_page entry = {start, map_get(&store->pages_by_address, start)};
    if (!entry.page) {
        if (store->pages.count >= PAGE_LIMIT || !dumped_segment_at(store->core, address) ||
            !(entry.page = ARENA_NEW(store->arena, struct stored_page)) ||
            !map_put(&store->pages_by_address, store->arena, start, entry.page) ||
            !ARRAY_PUSH(store->arena, &store->pages, entry))
            return NULL;
        load(store, start, entry.page);
    }
    store->latest = entry;
    return entry.page;
}

static unsigned granule_bit(uint64_t address)
{
    return 1u << (address % STORE_PAGE / GRANULE);
}

struct stored_page *store_page(struct page_store *store, uint64_t address)
{
    struct stored_page *page = page_at(store, address);
    return page && (page->known & granule_bit(address)) ? page : NULL;
}

static size_t read_stored(void *context, uint64_t address, void *out, size_t size)
{
    struct page_store *store = context;
    address &= store->core->arch->address_mask;
    size_t done = 0;
    while (done < size) {
        uint64_t at = address + done;
        const struct stored_page *page = store_page(store, at);
        if (!page)
            break;
        size_t piece = MIN(size - done, GRANULE - at % GRANULE);
        memcpy((uint8_t *)out + done, page->bytes + at % STORE_PAGE, piece);
        done += piece;
    }
    return done;
}

void store_init(struct page_store *store, const struct core *core, const struct memory *source,
                struct arena *arena)
{
    *store =
        (struct page_store){.core = core, .source = source, .arena = arena, .memory = core->memory};
    store->memory.read = read_stored;
    store->memory.context = store;
}

static void keep_within_segment(struct page_store *store, struct range range)
{
    if (range.start == range.end)
        return;
    for (uint64_t granule = range.start / GRANULE; granule <= (range.end - 1) / GRANULE;
         granule++) {
        struct stored_page *page = page_at(store, granule * GRANULE);
        if (!page)
            return;
        unsigned bit = granule_bit(granule * GRANULE) & page->known & ~page->kept;
        page->kept |= bit;
        store->kept_size += bit ? GRANULE : 0;
    }
}

void store_keep(struct page_store *store, struct range range)
{
    const struct core *core = store->core;
    for (size_t i = first_segment_after(core, range.start);
         i < core->segments.count && core->segments.items[i].start < range.end; i++)
        keep_within_segment(store, range_clip(range, &core->segments.items[i]));
}

void store_keep_string(struct page_store *store, uint64_t address, uint64_t limit)
{
    uint64_t length = 0;
    for (char byte = 1;
         byte && length < limit && memory_read(&store->memory, address + length, &byte, 1);)
        length++;
    store_keep(store, range_around(address, 0, length));
}

static bool is_control(uint8_t byte)
{
    return byte < ' ' && byte != '\n' && byte != '\t' && byte != '\r' && byte != '\033';
}

bool store_has_text(struct page_store *store, uint64_t address, size_t size)
{
    uint8_t bytes[GRANULE];
    if (!memory_read(&store->memory, address, bytes, size))
        return false;
    unsigned continuations = 0; /* UTF-8 has at most three in a row */
    for (size_t i = 0; i < size; i++) {
        continuations = (bytes[i] & 0xc0) == 0x80 ? continuations + 1 : 0;
        if (continuations > 3 || bytes[i] >= 0xf8 || is_control(bytes[i]))
            return false;
    }
    return true;
}
