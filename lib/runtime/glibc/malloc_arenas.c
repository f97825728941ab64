/* Finding the arenas and their regions.
 *
 * An arena is a lock and flags; before 2.43, fastbins; `top` and another chunk; the bins, each a
 * pair of links; a map of 16 bytes; the next arena; and four more words, the third `system_mem`. */
#include "process/evidence.h"
#include "runtime/glibc/malloc.h"
#include "runtime/runtimes.h"

#include <elf.h>

enum { BIN_MAP_SIZE = 16, MOST_BEFORE_BINS = 128, ARENA_NOT_CONTIGUOUS = 2 };
enum {
    ARENA_LIMIT = 1 << 14,
    REGION_LIMIT = 1 << 20,
    DATA_SEARCHED = 64 << 20,
    HEAP_INFO_LIMIT = 64
};

static uint64_t word_at(const struct malloc_heap *heap, uint64_t address, int64_t index)
{
    return evidence_word(heap->postmortem, address, index);
}

/* A thread's arena has regions of up to this size, and so aligned. */
static uint64_t thread_region_size(const struct malloc_heap *heap)
{
    return heap->word == 8 ? 64 << 20 : 1 << 20;
}

/* Such a region starts with its arena, the region before it, and its size. The arena itself follows
 * those in the first. */
static bool is_thread_arena(const struct malloc_heap *heap, uint64_t arena)
{
    uint64_t start = arena & -thread_region_size(heap);
    return arena > start && arena - start <= HEAP_INFO_LIMIT && word_at(heap, start, 0) == arena;
}

static uint64_t arena_tail(const struct malloc_heap *heap, uint64_t arena)
{
    return arena + heap->bins_at + 2 * heap->word * BIN_COUNT + BIN_MAP_SIZE;
}

static bool ring_closes(const struct malloc_heap *heap, uint64_t main_arena)
{
    uint64_t arena = main_arena;
    for (size_t i = 0; i < ARENA_LIMIT && (!i || is_thread_arena(heap, arena)); i++)
        if ((arena = word_at(heap, arena_tail(heap, arena), 0)) == main_arena)
            return true;
    return false;
}

/* An empty bin has two links to the address two words before itself, and the last is never used.
 * How much precedes the bins differs between releases, but the arenas form a ring. */
static uint64_t search_main_arena(struct malloc_heap *heap, uint64_t start, uint64_t end)
{
    uint64_t word = heap->word, link, previous = 0;
    for (uint64_t at = start; at < end && window_word(&heap->window, at, &link);
         at += word, previous = link) {
        if (link != at - 3 * word || previous != link || word_at(heap, at, 1) == at - word)
            continue;
        uint64_t bins = at + word - 2 * word * BIN_COUNT;
        for (heap->bins_at = 8 + 2 * word; heap->bins_at <= MOST_BEFORE_BINS; heap->bins_at += word)
            if (ring_closes(heap, bins - heap->bins_at))
                return bins - heap->bins_at;
    }
    return 0;
}

/* It has an initial value, so it lies in the part of the data that is mapped from the file. */
static uint64_t find_main_arena(struct malloc_heap *heap)
{
    const struct core *core = heap->postmortem->core;
    const struct module *libc = glibc_module(heap->postmortem);
    uint64_t arena = 0;
    for (uint64_t at = libc ? libc->end : 0; libc && !arena && at > libc->start;) {
        const struct segment *segment = array_find_at_or_before(
            core->segments.items, core->segments.count, sizeof *segment, at - 1);
        if (!segment || segment->end <= libc->start)
            break;
        uint64_t end = MIN(segment->start + segment->present, libc->end);
        if (segment->flags & PF_W &&
            (core_mapping_at(core, segment->start) || !core->mappings.count))
            arena =
                search_main_arena(heap, MAX(segment->start, end - MIN(end, DATA_SEARCHED)), end);
        at = segment->start;
    }
    return arena;
}

/* Blocks are aligned to two words, but on i386 to 16 bytes. The padding was never written. */
static void add_region(struct malloc_heap *heap, uint64_t start, uint64_t after_header,
                       uint64_t end)
{
    const struct malloc_arena *arena = &heap->arenas.items[heap->arenas.count - 1];
    uint64_t header = 2 * heap->word, first = roundup(after_header, header);
    if (!word_at(heap, first, 1))
        first = roundup(first + header, 16) - header;
    bool has_top = arena->top >= first && arena->top < end;
    if (first < end && end - first >= 2 * header)
        (void)ARRAY_PUSH(
            &heap->postmortem->arena, &heap->regions,
            (struct region){first, start, end, has_top ? arena->top : 0, heap->arenas.count - 1});
}

/* An overflow may have hit the size of `top`. The mapping ends at the same place. */
static void add_main_region(struct malloc_heap *heap, const struct malloc_arena *arena)
{
    const struct core *core = heap->postmortem->core;
    const struct segment *segment = core_segment_at(core, arena->top);
    uint64_t flags = 0, end = arena->top + chunk_size(word_at(heap, arena->top, 1));
    memory_read_unsigned(&core->memory, arena->address + 4, 4, &flags);
    if (!segment || flags & ARENA_NOT_CONTIGUOUS)
        return;
    /* While malloc gives memory back, the mapping is already shorter than `top` says. */
    bool is_shrinking = end > segment->end && end - arena->system_bytes == segment->start;
    if (!is_shrinking && (end <= arena->top || end % core->page_size ||
                          !evidence_is_writable(heap->postmortem, end - 1)))
        end = segment->end;
    uint64_t start = end - arena->system_bytes;
    end = is_shrinking ? segment->end : end;
    if (start <= arena->top && evidence_is_writable(heap->postmortem, start))
        add_region(heap, start, start, end);
}

static void add_thread_regions(struct malloc_heap *heap, const struct malloc_arena *arena)
{
    uint64_t most = thread_region_size(heap), info_size = arena->address % most, total = 0;
    for (uint64_t start = arena->top & -most;
         start && total < arena->system_bytes && heap->regions.count < REGION_LIMIT;
         start = word_at(heap, start, 1)) {
        uint64_t size = word_at(heap, start, 2);
        if (start % most || word_at(heap, start, 0) != arena->address || size > most ||
            size < heap->postmortem->core->page_size)
            return;
        total += size;
        add_region(heap, start,
                   start + info_size + (start + info_size == arena->address ? heap->arena_size : 0),
                   start + size);
    }
}

static void add_arena(struct malloc_heap *heap, uint64_t address)
{
    uint64_t bins = address + heap->bins_at, lock = 0;
    memory_read_unsigned(heap->postmortem->memory, address, 4, &lock);
    struct malloc_arena arena = {address, bins, word_at(heap, bins, -2),
                                 word_at(heap, arena_tail(heap, address), 3), lock != 0};
    if (ARRAY_PUSH(&heap->postmortem->arena, &heap->arenas, arena))
        (heap->arenas.count == 1 ? add_main_region : add_thread_regions)(heap, &arena);
}

/* Only a damaged core has regions that overlap. */
static void sort_regions(struct malloc_heap *heap)
{
    struct region *regions = heap->regions.items;
    size_t kept = 0;
    array_sort_by_key(regions, heap->regions.count, sizeof *regions);
    for (size_t i = 0; i < heap->regions.count; i++)
        if (!kept || regions[i].start >= regions[kept - 1].end)
            regions[kept++] = regions[i];
    heap->regions.count = kept;
}

static void load(struct malloc_heap *heap, struct postmortem *postmortem)
{
    uint64_t word = postmortem->arch->word_size;
    *heap = (struct malloc_heap){
        postmortem, word, .window = window_over(&postmortem->core->memory, &postmortem->arena)};
    uint64_t main_arena = find_main_arena(heap), arena = main_arena;
    if (!main_arena)
        return;
    heap->fastbins_at = roundup(12, word);
    heap->fastbin_count = heap->bins_at > heap->fastbins_at + 2 * word
                              ? (heap->bins_at - heap->fastbins_at) / word - 2
                              : 0;
    heap->arena_size = arena_tail(heap, 0) + 5 * word;
    do
        add_arena(heap, arena);
    while ((arena = word_at(heap, arena_tail(heap, arena), 0)) != main_arena &&
           heap->arenas.count < ARENA_LIMIT && !postmortem->arena.failed &&
           is_thread_arena(heap, arena));
    sort_regions(heap);
}

struct malloc_heap *malloc_heap_of(struct postmortem *postmortem)
{
    bool is_new;
    struct malloc_heap *heap = runtime_state(postmortem, &GLIBC_RUNTIME, sizeof *heap, &is_new);
    if (heap && is_new)
        load(heap, postmortem);
    return heap && heap->arenas.count ? heap : NULL;
}

uint64_t malloc_chunk_at(const struct malloc_heap *heap, uint64_t chunk)
{
    const struct region *region = malloc_region_at(heap, chunk);
    if (!region || (chunk - region->first) % (2 * heap->word))
        return 0;
    uint64_t field = word_at(heap, chunk, 1), size = chunk_size(field), next = chunk + size;
    if (!chunk_fits(heap, region, chunk, field))
        return 0;
    uint64_t next_field = word_at(heap, next, 1);
    bool next_fits =
        next + 4 * heap->word >= region_limit(region) || chunk_fits(heap, region, next, next_field);
    return next_fits && (next_field & CHUNK_PREVIOUS_IS_USED || word_at(heap, next, 0) == size)
               ? size
               : 0;
}
