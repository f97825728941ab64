/* The free chunks, as their lists give them. That takes no walk over the chunks in use. */
#include "process/evidence.h"
#include "runtime/glibc/malloc.h"

enum { PLAIN_REPORT_LIMIT = 2048, INSISTING_LIMIT = 1 << 26 };
/* 2.42 added bins for large chunks. */
enum { TCACHE_SMALL_BINS = 64, TCACHE_BINS_SINCE_2_42 = 76, THREAD_LOCALS_SEARCHED = 16 << 10 };
enum { SAFE_LINKING_SHIFT = 12 };

struct reader {
    struct malloc_heap *heap;
    struct postmortem *postmortem;
};

static bool add(struct reader *self, uint64_t chunk, uint64_t size, bool is_cached)
{
    struct malloc_heap *heap = self->heap;
    if (heap->free.count >= heap->free_limit)
        return heap->knows_all_free = false;
    module_set_step(self->postmortem->modules, 0);
    return ARRAY_PUSH(&self->postmortem->arena, &heap->free,
                      (struct free_chunk){chunk, size, is_cached});
}

/* 0 unless a chunk could start there. The header after it does not matter. */
static uint64_t size_at(const struct malloc_heap *heap, uint64_t chunk)
{
    const struct region *region = malloc_region_at(heap, chunk);
    uint64_t field = region && (chunk - region->first) % (2 * heap->word) == 0
                         ? evidence_word(heap->postmortem, chunk, 1)
                         : 0;
    return field && chunk_fits(heap, region, chunk, field) ? chunk_size(field) : 0;
}

/* A tcache's or a fastbin's. Since 2.32 a link is mixed with its own address. */
struct list {
    uint64_t head;
    uint64_t bias; /* how far into a chunk its links point */
    bool is_mixed;
    size_t length;
    uint64_t last; /* chunk */
    enum { LIST_ENDS, LIST_UNKNOWN, LIST_HAS_BAD_LINK, LIST_LOOPS } ending;
};

static bool follow_link(const struct malloc_heap *heap, const struct list *list, uint64_t chunk,
                        uint64_t *link)
{
    uint64_t address = chunk + 2 * heap->word;
    if (!memory_read_word(heap->postmortem->memory, address, link))
        return false;
    *link ^= list->is_mixed ? address >> SAFE_LINKING_SHIFT : 0;
    return true;
}

/* A loop is found as Brent does: by comparing with the chunk at the last power of two. */
static struct list measure(const struct malloc_heap *heap, struct list list)
{
    uint64_t link = list.head, mark = 0;
    for (list.ending = LIST_UNKNOWN; link && list.length < heap->free_limit;) {
        uint64_t chunk = link - list.bias;
        if (chunk == mark || !malloc_region_at(heap, chunk) || link % (2 * heap->word))
            list.ending = chunk == mark ? LIST_LOOPS : LIST_HAS_BAD_LINK;
        if (list.ending != LIST_UNKNOWN || !size_at(heap, chunk) ||
            !follow_link(heap, &list, chunk, &link))
            return list;
        list.last = chunk;
        list.length++;
        mark = list.length & (list.length - 1) ? mark : chunk;
    }
    list.ending = link ? LIST_UNKNOWN : LIST_ENDS;
    return list;
}

/* Only a second free puts a chunk on its list again, and that is the one that leads the list. */
static void note_damage(struct reader *self, const struct list *list)
{
    struct malloc_heap *heap = self->heap;
    uint64_t chunk = list->ending == LIST_LOOPS ? list->head - list->bias : list->last,
             link = list->head;
    bool head_recurs = false;
    for (size_t i = 0; list->ending == LIST_LOOPS && i < list->length &&
                       follow_link(heap, list, link - list->bias, &link);
         i++)
        head_recurs |= link == list->head;
    if (!heap->list_damage.fault &&
        (head_recurs || (list->ending == LIST_HAS_BAD_LINK && list->length)))
        heap->list_damage =
            (struct heap_finding){.fault = head_recurs ? HEAP_DOUBLE_FREE : HEAP_USE_AFTER_FREE,
                                  .block = chunk_block(heap, chunk, size_at(heap, chunk), true)};
}

static void read_list(struct reader *self, uint64_t head, bool is_tcache, bool is_settled)
{
    struct malloc_heap *heap = self->heap;
    struct list list =
        measure(heap, (struct list){head, is_tcache ? 2 * heap->word : 0, .is_mixed = true});
    if (list.ending != LIST_ENDS) {
        struct list plain = measure(heap, (struct list){head, list.bias, .is_mixed = false});
        list = plain.ending == LIST_ENDS || plain.length > list.length ? plain : list;
    }
    if (is_settled)
        note_damage(self, &list);
    heap->knows_all_free &= list.length < heap->free_limit;
    for (size_t i = 0; i < list.length; i++)
        if (!add(self, head - list.bias, size_at(heap, head - list.bias), is_tcache) ||
            !follow_link(heap, &list, head - list.bias, &head))
            return;
}

/* A tcache is a block with a 16-bit number for each bin, and then each bin's first link. Returns
 * how many bins the one at `address` has, or 0. */
static size_t count_tcache_bins(const struct malloc_heap *heap, uint64_t address)
{
    uint64_t word = heap->word, size = size_at(heap, address - 2 * word);
    size_t bins =
        size < TCACHE_BINS_SINCE_2_42 * (2 + word) ? TCACHE_SMALL_BINS : TCACHE_BINS_SINCE_2_42;
    size_t fitting = 0, others = 0;
    if (size - word - bins * (2 + word) >= 4 * word + 16)
        return 0;
    for (size_t i = 0; i < TCACHE_SMALL_BINS && others < 2; i++) {
        uint64_t link = evidence_word(heap->postmortem, address + 2 * bins, (int64_t)i);
        uint64_t listed = link ? size_at(heap, link - 2 * word) : 0;
        bool fits = listed == 4 * word + 2 * word * i || listed == 4 * word + 16 * i;
        fitting += fits;
        others += link && !fits;
    }
    return fitting && others < 2 ? bins : 0;
}

static bool read_tcache(struct reader *self, uint64_t address, bool is_settled)
{
    size_t bins = address && !map_get(&self->heap->tcaches, address)
                      ? count_tcache_bins(self->heap, address)
                      : 0;
    if (bins)
        map_put(&self->heap->tcaches, &self->postmortem->arena, address, self->heap);
    for (size_t i = 0; i < bins; i++)
        read_list(self, evidence_word(self->postmortem, address + 2 * bins, (int64_t)i), true,
                  is_settled);
    return bins != 0;
}

/* A thread's tcache is one of libc's thread-locals, which has no symbol but is the same in all. */
static void read_tcaches(struct reader *self)
{
    struct postmortem *postmortem = self->postmortem;
    struct module *libc = glibc_module(postmortem);
    uint64_t first = 0, end = THREAD_LOCALS_SEARCHED, pointer, address;
    for (size_t i = 0; i < postmortem->stack_count && self->heap->knows_all_free; i++) {
        if (!arch_thread_pointer(postmortem->arch, &postmortem->stacks[i].thread->notes, &pointer))
            continue;
        for (uint64_t at = first; at < end && module_tls_address(libc, pointer, at, &address);
             at += self->heap->word)
            if (read_tcache(self, evidence_word(postmortem, address, 0), i == 0))
                end = (first = at) + 1;
    }
    /* Without libpthread, a libc before 2.34 does not tell where its thread-locals are. */
    for (size_t i = 0; i < self->heap->regions.count; i++)
        read_tcache(self, self->heap->regions.items[i].first + 2 * self->heap->word,
                    postmortem->stack_count == 1);
}

/* A thread that was stopped in malloc may have left a chunk half taken. Its neighbour tells. */
static void read_bin(struct reader *self, uint64_t bin, bool is_settled)
{
    struct malloc_heap *heap = self->heap;
    const struct memory *memory = self->postmortem->memory;
    uint64_t header = 2 * heap->word, previous = bin - header, chunk, back, next_field;
    while (memory_read_word(memory, previous + header, &chunk) && chunk != bin - header) {
        uint64_t size = size_at(heap, chunk);
        bool is_linked = size && memory_read_word(memory, chunk + header + heap->word, &back) &&
                         back == previous;
        uint64_t culprit = size ? chunk : malloc_region_at(heap, chunk) ? 0 : previous;
        if (!is_linked && is_settled && !heap->list_damage.fault &&
            malloc_chunk_at(heap, culprit) &&
            (!size || !malloc_region_at(heap, evidence_word(self->postmortem, chunk, 3))) &&
            !(evidence_word(self->postmortem, culprit + size_at(heap, culprit), 1) &
              CHUNK_PREVIOUS_IS_USED))
            heap->list_damage = (struct heap_finding){
                .fault = HEAP_USE_AFTER_FREE,
                .block = chunk_block(heap, culprit, size_at(heap, culprit), true)};
        if (!size || !memory_read_word(memory, chunk + size + heap->word, &next_field) ||
            (!(next_field & CHUNK_PREVIOUS_IS_USED) &&
             evidence_word(self->postmortem, chunk + size, 0) == size &&
             !add(self, chunk, size, false)) ||
            !is_linked)
            return;
        previous = chunk;
    }
}

void malloc_read_free_lists(struct malloc_heap *heap, bool insists)
{
    struct reader self = {.heap = heap, heap->postmortem};
    size_t limit = insists ? INSISTING_LIMIT : PLAIN_REPORT_LIMIT;
    if (heap->knows_all_free || heap->free_limit >= limit)
        return;
    heap->free_limit = limit;
    heap->free.count = 0;
    heap->tcaches = (struct map){0};
    heap->knows_all_free = true;
    read_tcaches(&self);
    for (size_t i = 0; i < heap->arenas.count && heap->knows_all_free; i++) {
        const struct malloc_arena *arena = &heap->arenas.items[i];
        bool is_settled = !malloc_arena_is_busy(heap, i, heap->postmortem->stacks);
        for (uint64_t k = 0; k < heap->fastbin_count; k++)
            read_list(
                &self,
                evidence_word(self.postmortem, arena->address + heap->fastbins_at, (int64_t)k),
                false, is_settled);
        for (uint64_t k = 0; k < BIN_COUNT; k++)
            read_bin(&self, arena->bins + 2 * heap->word * k, is_settled);
    }
    array_sort_by_key(heap->free.items, heap->free.count, sizeof *heap->free.items);
}

/* A chunk in a bin can be told where it lies, if `address` is its block's start. */
static uint64_t size_if_binned(const struct malloc_heap *heap, uint64_t chunk)
{
    const struct postmortem *postmortem = heap->postmortem;
    uint64_t size = malloc_chunk_at(heap, chunk);
    return size && !(evidence_word(postmortem, chunk + size, 1) & CHUNK_PREVIOUS_IS_USED) &&
                   evidence_word(postmortem, evidence_word(postmortem, chunk, 2), 3) == chunk
               ? size
               : 0;
}

bool malloc_find_free(struct postmortem *postmortem, uint64_t address, bool insists,
                      struct heap_block *out)
{
    struct malloc_heap *heap = malloc_heap_of(postmortem);
    const struct region *region = heap ? malloc_region_at(heap, address) : NULL;
    if (!region)
        return false;
    /* A pointer just past the end of a block in use is in the next chunk's header. */
    uint64_t chunk = address - 2 * heap->word, size;
    if (region->top && chunk >= region->top) {
        *out = chunk_block(heap, region->top, region->end - region->top - heap->word, true);
        return !heap->arenas.items[region->arena].is_locked || insists;
    }
    malloc_read_free_lists(heap, insists);
    const struct free_chunk *listed =
        array_find_at_or_before(heap->free.items, heap->free.count, sizeof *listed, chunk);
    if (listed && address - listed->chunk < listed->size + heap->word) {
        *out = chunk_block(heap, listed->chunk, listed->size, true);
        out->is_cached = listed->is_cached;
        return true;
    }
    if (heap->knows_all_free || !(size = size_if_binned(heap, chunk)))
        return false;
    *out = chunk_block(heap, chunk, size, true);
    return true;
}
