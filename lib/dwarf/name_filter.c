#include "dwarf/name_filter.h"

#include "module/findings.h"

#include <elfutils/libdwfl.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    /* Also covers which names name_index.c finds, and how it hashes them. */
    FORMAT_VERSION = 1,
    SCALE = 32,              /* bytes of .debug_info for each of the filter */
    WORTH_KEEPING = 2 << 20, /* bytes of .debug_info */
};

struct name_filter {
    struct debug_module *owner;
    struct cursor info;
    uint8_t *bytes;
    size_t size;
    uint64_t learnt; /* bytes of .debug_info, since it was last kept */
};

struct share {
    uint8_t *bytes;
    size_t size;
};

/* Another libdw may be able to read more. */
static uint64_t version(void)
{
    const char *library = dwfl_version(NULL);
    return XXH3_64bits_withSeed(library, strlen(library), FORMAT_VERSION);
}

struct name_filter *name_filter_of(struct debug_info *debug, struct debug_module *owner)
{
    if (owner->name_filter || !module_can_keep_findings(owner->module))
        return owner->name_filter;
    struct name_filter filter = {.owner = owner, .info = debug_section(owner->dwarf, "info")};
    filter.size = filter.info.size / SCALE;
    if (filter.info.size < WORTH_KEEPING ||
        !(filter.bytes = arena_alloc(debug->arena, filter.size, 1)) ||
        !(owner->name_filter = ARENA_NEW(debug->arena, struct name_filter)))
        return NULL;
    if (!module_recall_findings(owner->module, version(), filter.bytes, filter.size))
        memset(filter.bytes, 0, filter.size);
    *owner->name_filter = filter;
    return owner->name_filter;
}

/* Empty for a unit that is tiny, or is not in this module's .debug_info. */
static struct share share_of(const struct name_filter *filter, Dwarf_Die *root)
{
    uint64_t start = filter ? die_key(root) - (uintptr_t)filter->info.bytes : 0;
    Dwarf_Off end;
    if (!filter || start >= filter->info.size ||
        dwarf_nextcu(filter->owner->dwarf, start - dwarf_cuoffset(root), &end, NULL, NULL, NULL,
                     NULL) != 0)
        return (struct share){0};
    uint64_t first = start / SCALE, past = MIN(end / SCALE, filter->size);
    return first < past ? (struct share){filter->bytes + first, past - first} : (struct share){0};
}

/* `probe` is 0 or 1. */
static uint64_t bit_of(struct share share, uint64_t key, unsigned probe)
{
    static const uint32_t GOLDEN_RATIO = 0x9e3779b1;
    uint32_t hash = key >> 32;
    return (uint64_t)(probe ? hash * GOLDEN_RATIO : hash) * share.size >> (32 - 3);
}

bool name_filter_rules_out(const struct name_filter *filter, Dwarf_Die *root, uint64_t key)
{
    struct share share = share_of(filter, root);
    for (unsigned probe = 0; share.size && probe < 2; probe++) {
        uint64_t bit = bit_of(share, key, probe);
        if (share.bytes[bit / 8] >> bit % 8 & 1)
            return true;
    }
    return false;
}

static bool is_blank(struct share share)
{
    for (size_t i = 0; i < share.size; i++)
        if (share.bytes[i])
            return false;
    return true;
}

void name_filter_learn(struct name_filter *filter, Dwarf_Die *root, const uint64_t *keys,
                       size_t count)
{
    struct share share = share_of(filter, root);
    if (!share.size || !is_blank(share))
        return;
    memset(share.bytes, 0xff, share.size);
    for (size_t i = 0; i < count; i++)
        for (unsigned probe = 0; probe < 2; probe++) {
            uint64_t bit = bit_of(share, keys[i], probe);
            share.bytes[bit / 8] &= ~(1u << bit % 8);
        }
    filter->learnt += (uint64_t)share.size * SCALE;
}

void name_filter_keep(struct name_filter *filter)
{
    if (!filter || filter->learnt < WORTH_KEEPING)
        return;
    module_keep_findings(filter->owner->module, version(), filter->bytes, filter->size);
    filter->learnt = 0;
}
