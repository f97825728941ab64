/* glibc's malloc, from 2.31 on, read without its debug file. Private to this folder.
 *
 * A chunk starts with two words: the size of the chunk before it if that is free, and its own size
 * with three flags. The program's block follows, and takes in the first word of the next chunk.
 * Chunks lie end to end in a region, which belongs to an arena. A freed chunk waits in a thread's
 * tcache or in a fastbin, where it still looks used, or else in one of the arena's bins. */
#pragma once

#include "process/heap.h"
#include "runtime/glibc/glibc.h"
#include "target/window.h"

enum {
    CHUNK_PREVIOUS_IS_USED = 1,
    CHUNK_IS_MAPPED = 2,
    CHUNK_OF_THREAD_ARENA = 4,
    CHUNK_FLAGS = 7
};
enum { BIN_COUNT = 127 };

struct malloc_arena {
    uint64_t address, bins, top, system_bytes;
    bool is_locked;
};

struct region {
    uint64_t first;      /* chunk */
    uint64_t start, end; /* with what precedes that */
    uint64_t top;        /* the arena's free last chunk, if it is in this region; or 0 */
    size_t arena;        /* its index; the main one is 0 */
};

struct free_chunk {
    uint64_t chunk, size;
    bool is_cached;
};

struct malloc_heap {
    struct postmortem *postmortem;
    uint64_t word;
    uint64_t fastbins_at, fastbin_count, bins_at, arena_size; /* the layout of an arena */
    ARRAY(struct malloc_arena) arenas;
    ARRAY(struct region) regions; /* sorted */
    struct window window;

    /* See malloc_find_free. */
    size_t free_limit;
    bool knows_all_free;
    ARRAY(struct free_chunk) free; /* sorted */
    struct map tcaches;
    struct heap_finding list_damage;
};

/* NULL unless the process has used this malloc, and the core has its main arena. */
struct malloc_heap *malloc_heap_of(struct postmortem *postmortem);

static inline const struct region *malloc_region_at(const struct malloc_heap *heap,
                                                    uint64_t address)
{
    const struct region *region =
        array_find_at_or_before(heap->regions.items, heap->regions.count, sizeof *region, address);
    return region && address < region->end ? region : NULL;
}

/* Where the region's ordinary chunks end. */
static inline uint64_t region_limit(const struct region *region)
{
    return region->top ? region->top : region->end;
}

static inline uint64_t chunk_size(uint64_t field)
{
    return field & ~(uint64_t)CHUNK_FLAGS;
}

/* Whether `field` could be the size of an ordinary chunk there. */
static inline bool chunk_fits(const struct malloc_heap *heap, const struct region *region,
                              uint64_t chunk, uint64_t field)
{
    uint64_t size = chunk_size(field),
             forbidden = CHUNK_IS_MAPPED | (region->arena ? 0 : CHUNK_OF_THREAD_ARENA);
    return !(field & forbidden) && size >= 4 * heap->word && !(size & (2 * heap->word - 1)) &&
           chunk < region_limit(region) && size <= region_limit(region) - chunk;
}

static inline struct heap_block chunk_block(const struct malloc_heap *heap, uint64_t chunk,
                                            uint64_t size, bool is_free)
{
    return (struct heap_block){chunk + 2 * heap->word, size - heap->word, .is_free = is_free};
}

/* The size of the chunk at this address, if it and the next have headers that agree; or else 0. */
uint64_t malloc_chunk_at(const struct malloc_heap *heap, uint64_t chunk);

/* Reads the lists of free chunks: all, or else as many as a plain report can afford. */
void malloc_read_free_lists(struct malloc_heap *heap, bool insists);
bool malloc_find_free(struct postmortem *postmortem, uint64_t address, bool insists,
                      struct heap_block *out);

struct walk_end {
    enum { WALK_WHOLE, WALK_STOPPED, WALK_UNREADABLE, WALK_BROKEN } how;
    uint64_t at;                         /* the chunk that it did not get to */
    struct heap_block last, before_last; /* their addresses are 0 if there are none */
};

struct walk_end malloc_walk_region(struct malloc_heap *heap, const struct region *region,
                                   uint64_t from, heap_visitor *visit, void *context);
/* The first address after `broken` where sound chunks go on, or else the region's limit. */
uint64_t malloc_resume_after(struct malloc_heap *heap, const struct region *region,
                             uint64_t broken);
bool malloc_find_mapped(struct malloc_heap *heap, uint64_t address, struct heap_block *out);
bool malloc_find_block(struct postmortem *postmortem, uint64_t address, struct heap_block *out);
void malloc_walk(struct postmortem *postmortem, heap_visitor *visit, void *context,
                 struct heap_survey *out);

/* Whether a thread may be in the middle of changing the arena. `failed`, which may be NULL, is one
 * that malloc has stopped, and malloc checks before it changes anything. */
bool malloc_arena_is_busy(const struct malloc_heap *heap, size_t arena, const struct stack *failed);
/* Which block was overrun, where a walk has met a broken header. */
bool malloc_blame_overflow(struct malloc_heap *heap, const struct region *region,
                           const struct walk_end *end, struct heap_finding *out);
bool malloc_find_overflow(struct postmortem *postmortem, uint64_t address,
                          struct heap_finding *out);
bool malloc_explain_failure(const struct inquest *inquest, struct heap_finding *out);
