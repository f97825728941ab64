/* Going from chunk to chunk, and finding the blocks that have mappings of their own. */
#include "process/evidence.h"
#include "runtime/glibc/malloc.h"

#include <elf.h>

enum { SMALLEST_TCACHE = 384 };
enum { CHUNKS_THAT_PROVE_A_CHAIN = 8, RESUMPTION_REACH = 16 << 20, PAGES_SEARCHED = 1 << 16 };

/* A region that is not its arena's last ends in one or two chunks too small to be real. */
static bool is_fence(const struct malloc_heap *heap, const struct region *region, uint64_t chunk)
{
    return !region->top && region->end - chunk <= 4 * heap->word + 16;
}

static bool header_agrees(const struct malloc_heap *heap, const struct region *region,
                          uint64_t chunk, uint64_t field)
{
    if (chunk == region->top)
        return chunk_size(field) <= region->end - chunk &&
               region->end - chunk - chunk_size(field) < 16 && field & CHUNK_PREVIOUS_IS_USED;
    return chunk_fits(heap, region, chunk, field) || is_fence(heap, region, chunk);
}

static const struct free_chunk *skip_free_before(const struct malloc_heap *heap,
                                                 const struct free_chunk *at, uint64_t chunk)
{
    while (at && at < heap->free.items + heap->free.count && at->chunk < chunk)
        at++;
    return at && at < heap->free.items + heap->free.count ? at : NULL;
}

struct walk_end malloc_walk_region(struct malloc_heap *heap, const struct region *region,
                                   uint64_t from, heap_visitor *visit, void *context)
{
    struct window *window = &heap->window;
    struct walk_end end = {WALK_UNREADABLE, .at = from};
    uint64_t word = heap->word, field, noted_size;
    malloc_read_free_lists(heap, true);
    const struct free_chunk *listed =
        array_find_at_or_before(heap->free.items, heap->free.count, sizeof *listed, from);
    listed = listed ? listed : heap->free.items;
    if (!window_word(window, from + word, &field))
        return end;
    for (bool agrees = header_agrees(heap, region, from, field); agrees;) {
        uint64_t chunk = end.at, size = chunk_size(field);
        if (chunk == region->top || is_fence(heap, region, chunk)) {
            struct heap_block top = chunk_block(heap, chunk, size, true);
            end.how =
                chunk != region->top || !visit || visit(context, &top) ? WALK_WHOLE : WALK_STOPPED;
            return end;
        }
        if (!window_word(window, chunk + size, &noted_size) ||
            !window_word(window, chunk + size + word, &field))
            return end;
        bool is_binned = !(field & CHUNK_PREVIOUS_IS_USED);
        agrees =
            header_agrees(heap, region, chunk + size, field) && (!is_binned || noted_size == size);
        listed = skip_free_before(heap, listed, chunk);
        bool is_listed = listed && listed->chunk == chunk;
        end.before_last = end.last;
        end.last = chunk_block(heap, chunk, size, is_listed || (is_binned && agrees));
        end.last.is_cached = is_listed && listed->is_cached;
        end.last.is_bookkeeping =
            size >= SMALLEST_TCACHE && map_get(&heap->tcaches, end.last.address);
        end.at += size;
        if (visit && !visit(context, &end.last)) {
            end.how = WALK_STOPPED;
            return end;
        }
    }
    end.how = WALK_BROKEN;
    return end;
}

static bool starts_chain(const struct malloc_heap *heap, const struct region *region,
                         uint64_t chunk)
{
    for (size_t i = 0;
         i < CHUNKS_THAT_PROVE_A_CHAIN && chunk != region->top && !is_fence(heap, region, chunk);
         i++) {
        uint64_t size = malloc_chunk_at(heap, chunk);
        if (!size)
            return false;
        chunk += size;
    }
    return true;
}

uint64_t malloc_resume_after(struct malloc_heap *heap, const struct region *region, uint64_t broken)
{
    uint64_t limit = region_limit(region), field;
    for (uint64_t at = broken + 2 * heap->word; at < limit && at - broken < RESUMPTION_REACH &&
                                                window_word(&heap->window, at + heap->word, &field);
         at += 2 * heap->word)
        if (chunk_fits(heap, region, at, field) && starts_chain(heap, region, at))
            return at;
    return limit;
}

/* On i386 the chunk lies 8 bytes in, and its first word says so. Since 2.43 its size leaves out a
 * header's worth. Returns the size of the mapping, or 0. */
static uint64_t read_mapped(struct malloc_heap *heap, uint64_t page, struct heap_block *out)
{
    const struct core *core = heap->postmortem->core;
    uint64_t header = 2 * heap->word, lead, field;
    for (uint64_t offset = 0; offset + header <= 16; offset += header) {
        if (!memory_read_word(&core->memory, page + offset, &lead) || lead != offset ||
            !memory_read_word(&core->memory, page + offset + heap->word, &field) ||
            (field & CHUNK_FLAGS) != CHUNK_IS_MAPPED)
            continue;
        uint64_t size = offset + chunk_size(field), shortfall = -size % core->page_size;
        if (size < core->page_size / 2 || (shortfall && shortfall != header) ||
            page + size + shortfall <= page ||
            !evidence_is_writable(heap->postmortem, page + size - 1))
            continue;
        *out = (struct heap_block){page + offset + header,
                                   chunk_size(field) - (shortfall ? heap->word : header),
                                   .is_mapped = true};
        return size + shortfall;
    }
    return 0;
}

static bool may_hold_mapped(const struct core *core, const struct segment *segment)
{
    return (segment->flags & (PF_W | PF_X)) == PF_W && !core_mapping_at(core, segment->start);
}

/* The kernel joins neighbouring mappings, so one may start at any page of a segment. */
bool malloc_find_mapped(struct malloc_heap *heap, uint64_t address, struct heap_block *out)
{
    const struct core *core = heap->postmortem->core;
    const struct segment *segment = core_segment_at(core, address);
    if (!segment || !may_hold_mapped(core, segment))
        return false;
    uint64_t page = segment->start;
    for (size_t i = 0; i < PAGES_SEARCHED && page <= address && page >= segment->start; i++) {
        uint64_t size = read_mapped(heap, page, out);
        if (address - page < size)
            return true;
        page += size ? size : core->page_size;
    }
    return false;
}

static bool is_before(void *address, const struct heap_block *block)
{
    return block->address + block->size <= *(const uint64_t *)address;
}

bool malloc_find_block(struct postmortem *postmortem, uint64_t address, struct heap_block *out)
{
    struct malloc_heap *heap = malloc_heap_of(postmortem);
    const struct region *region = heap ? malloc_region_at(heap, address) : NULL;
    if (!region)
        return heap && malloc_find_mapped(heap, address, out);
    if (malloc_find_free(postmortem, address, true, out))
        return true;
    /* A free chunk is a sure place to start from. */
    const struct free_chunk *listed =
        array_find_at_or_before(heap->free.items, heap->free.count, sizeof *listed, address);
    struct walk_end end =
        malloc_walk_region(heap, region, listed ? MAX(listed->chunk, region->first) : region->first,
                           is_before, &address);
    *out = end.last;
    return end.how == WALK_STOPPED && out->address && !is_before(&address, out);
}

struct tour {
    struct malloc_heap *heap;
    heap_visitor *visit;
    void *context;
    struct heap_survey *survey;
    bool has_stopped;
};

static void add_span(struct tour *self, uint64_t start, uint64_t end)
{
    (void)ARRAY_PUSH(&self->heap->postmortem->arena, &self->survey->spans,
                     (struct code_range){start, end});
}

static void tour_region(struct tour *self, const struct region *region)
{
    struct malloc_heap *heap = self->heap;
    struct heap_survey *survey = self->survey;
    add_span(self, region->start, region->end);
    survey->unread_bytes -= MIN(survey->unread_bytes, region->end - region->start);
    for (uint64_t from = region->first; from < region->end;) {
        struct walk_end end = malloc_walk_region(heap, region, from, self->visit, self->context);
        self->has_stopped = end.how == WALK_STOPPED;
        if (end.how == WALK_WHOLE || self->has_stopped)
            return;
        if (end.how == WALK_BROKEN && !survey->damage.fault && from == region->first &&
            !malloc_arena_is_busy(heap, region->arena, NULL))
            malloc_blame_overflow(heap, region, &end, &survey->damage);
        from = end.how == WALK_BROKEN && end.at < region_limit(region)
                   ? malloc_resume_after(heap, region, end.at)
                   : region->end;
        survey->unread_bytes += from - MIN(from, end.at);
    }
}

/* Returns where the next thing may start. */
static uint64_t tour_page(struct tour *self, uint64_t page)
{
    struct heap_block block;
    uint64_t size = read_mapped(self->heap, page, &block);
    if (!size)
        return page + self->heap->postmortem->core->page_size;
    add_span(self, page, page + size);
    self->survey->system_bytes += size;
    self->has_stopped = !self->visit(self->context, &block);
    return page + size;
}

void malloc_walk(struct postmortem *postmortem, heap_visitor *visit, void *context,
                 struct heap_survey *out)
{
    struct malloc_heap *heap = malloc_heap_of(postmortem);
    const struct core *core = postmortem->core;
    struct tour self = {heap, visit, context, out, false};
    *out = (struct heap_survey){0};
    for (size_t i = 0; i < heap->arenas.count; i++) {
        out->system_bytes += heap->arenas.items[i].system_bytes;
        out->was_busy |= malloc_arena_is_busy(heap, i, NULL);
    }
    out->unread_bytes = out->system_bytes;
    uint64_t at = 0;
    size_t next = 0; /* region */
    for (size_t i = 0; i < core->segments.count && !self.has_stopped; i++) {
        const struct segment *segment = &core->segments.items[i];
        uint64_t searched = may_hold_mapped(core, segment) ? segment->start + segment->present : 0;
        for (at = MAX(at, segment->start); at < segment->end && !self.has_stopped;) {
            const struct region *region =
                next < heap->regions.count ? &heap->regions.items[next] : NULL;
            if (region && region->start < at + core->page_size) {
                next++;
                if (region->start >= at)
                    tour_region(&self, region);
                at = MAX(at, roundup(region->end, core->page_size));
            } else {
                module_set_step(postmortem->modules, 0);
                at = at < searched ? tour_page(&self, at)
                     : region      ? MIN(segment->end, region->start & -core->page_size)
                                   : segment->end;
            }
        }
    }
    add_span(&self, heap->arenas.items->address, heap->arenas.items->address + heap->arena_size);
    array_sort_by_key(out->spans.items, out->spans.count, sizeof *out->spans.items);
}
