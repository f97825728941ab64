#include "analysis/heap/graph.h"

#include "object/dynamic.h"

#include <sys/mman.h>

enum { BATCH_SIZE = 64, BYTES_BETWEEN_REPORTS = 8 << 20 };
enum { PROGRESS_INTERVAL = 1 << 16, VTABLE_CACHE_SIZE = 1024, SMALLEST_SLICE_SHIFT = 6 };

void graph_report_progress(const struct heap_graph *graph, const char *task, uint64_t done,
                           uint64_t total)
{
    module_set_step(graph->postmortem->modules, 0);
    progress_report(&graph->postmortem->options.files.progress, task, done, total);
}

/* With huge pages, a random access misses the TLB far less. */
static void *graph_allocate(struct heap_graph *graph, size_t count, size_t size)
{
    enum { HUGE_PAGE = 2 << 20 };
    char *bytes = arena_alloc(&graph->arena, count, size);
    size_t lead = -(uintptr_t)bytes % HUGE_PAGE;
    if (bytes && count * size > lead + HUGE_PAGE)
        madvise(bytes + lead, (count * size - lead) & -(size_t)HUGE_PAGE, MADV_HUGEPAGE);
    return bytes;
}

/* There are about as many slices as blocks, so a look-up is a step or two whatever their sizes. */
static void index_span(struct heap_graph *graph, struct code_range range, size_t *next)
{
    const struct graph_block *blocks = graph->blocks.items;
    size_t first = *next;
    while (*next < graph->blocks.count && blocks[*next].address < range.end)
        ++*next;
    if (*next == first || blocks[first].address < range.start)
        return;
    struct graph_span span = {range.start, range.end, .slice_shift = SMALLEST_SLICE_SHIFT};
    while ((range.end - range.start) >> span.slice_shift > *next - first)
        span.slice_shift++;
    size_t count = ((range.end - range.start) >> span.slice_shift) + 2;
    if (!(span.firsts = graph_allocate(graph, count, sizeof *span.firsts)))
        return;
    for (size_t slice = 0, at = first; slice < count; slice++) {
        while (at + 1 < *next && (blocks[at + 1].address - range.start) >> span.slice_shift < slice)
            at++;
        span.firsts[slice] = at;
    }
    (void)ARRAY_PUSH(&graph->arena, &graph->spans, span);
}

static inline const uint32_t *slice_of(struct heap_graph *graph, uint64_t address)
{
    const struct graph_span *span = graph->last_span;
    if (!span || address - span->start >= span->end - span->start) {
        span =
            array_find_at_or_before(graph->spans.items, graph->spans.count, sizeof *span, address);
        if (!span || address >= span->end)
            return NULL;
        graph->last_span = span;
    }
    return &span->firsts[(address - span->start) >> span->slice_shift];
}

uint32_t graph_block_at(struct heap_graph *graph, uint64_t address)
{
    const struct graph_block *blocks = graph->blocks.items;
    const uint32_t *slice = slice_of(graph, address);
    if (!slice)
        return NO_BLOCK;
    uint32_t low = slice[0];
    for (uint32_t high = slice[1]; low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (blocks[middle].address <= address)
            low = middle;
        else
            high = middle - 1;
    }
    return address - blocks[low].address < blocks[low].size ? low : NO_BLOCK;
}

uint32_t graph_add_type(struct heap_graph *graph, struct block_type type)
{
    bool has_room = !(graph->types.count >> TYPE_INDEX_BITS);
    return type.name && has_room && ARRAY_PUSH(&graph->arena, &graph->types, type)
               ? graph->types.count - 1
               : 0;
}

struct classes {
    struct map by_vtable;
    struct known_word {
        uint64_t word;
        uint32_t type;
    } recent[VTABLE_CACHE_SIZE];
};

static uint32_t type_by_vtable(struct heap_graph *graph, struct classes *classes, uint64_t word)
{
    struct known_word *known = &classes->recent[word / 8 % VTABLE_CACHE_SIZE];
    if (known->word == word)
        return known->type;
    if (slice_of(graph, word) || !module_set_find(graph->postmortem->modules, word))
        return 0;
    struct vtable *vtable = vtable_at(value_reader_types(graph->postmortem->values), word);
    *known = (struct known_word){word, (uintptr_t)map_get(&classes->by_vtable, word)};
    if (!known->type && vtable && !vtable->offset_to_top &&
        (known->type = graph_add_type(
             graph, (struct block_type){vtable->short_name, NULL, vtable, SHAPE_OF_ONE})))
        map_put(&classes->by_vtable, &graph->arena, word, (void *)(uintptr_t)known->type);
    return known->type;
}

/* A pointer whose block has not been looked up yet. */
struct sighted {
    uint64_t pointer;
    uint32_t source, offset;
};

struct linker {
    struct heap_graph *graph;
    struct classes classes;
    uint64_t low, high; /* of all spans */
    size_t count;
    struct sighted batch[BATCH_SIZE];
    uint32_t opened; /* the nodes before this have their `more_edges` */
};

static void add_edge(struct linker *self, const struct sighted *sighted)
{
    struct heap_graph *graph = self->graph;
    uint32_t target = graph_block_at(graph, sighted->pointer);
    if (target == NO_BLOCK || target == sighted->source)
        return;
    while (self->opened <= sighted->source)
        graph->nodes[self->opened++].more_edges = graph->edges.count;
    struct graph_node *node = &graph->nodes[sighted->source];
    struct edge edge = {target, graph->blocks.items[target].address == sighted->pointer
                                    ? sighted->offset
                                    : NOT_TO_START};
    graph->arena.failed |= graph->edges.count == UINT32_MAX;
    if (node->first.target == NO_BLOCK)
        node->first = edge;
    else if (!graph->arena.failed && target != node->first.target)
        (void)ARRAY_PUSH(&graph->arena, &graph->edges, edge);
}

/* A look-up misses the cache twice. In a batch, the processor can wait for many at once. */
static void link_batch(struct linker *self)
{
    const uint32_t *slices[BATCH_SIZE];
    for (size_t i = 0; i < self->count; i++)
        __builtin_prefetch(slices[i] = slice_of(self->graph, self->batch[i].pointer));
    for (size_t i = 0; i < self->count; i++)
        if (slices[i]) {
            __builtin_prefetch(&self->graph->blocks.items[slices[i][0]]);
            __builtin_prefetch(&self->graph->blocks.items[slices[i][1]]);
        }
    for (size_t i = 0; i < self->count; i++)
        add_edge(self, &self->batch[i]);
    self->count = 0;
}

static void link_block(struct linker *self, uint32_t index)
{
    struct heap_graph *graph = self->graph;
    const struct graph_block block = graph->blocks.items[index];
    uint64_t step = graph->postmortem->arch->word_size,
             mask = graph->postmortem->arch->address_mask, word;
    graph->nodes[index] = (struct graph_node){
        .first.target = NO_BLOCK, .small_size = block.size >> SMALL_SIZE_BITS ? 0 : block.size};
    for (uint64_t offset = 0;
         offset + step <= block.size && window_word(&graph->window, block.address + offset, &word);
         offset += step) {
        if (offset % BYTES_BETWEEN_REPORTS == BYTES_BETWEEN_REPORTS / 2)
            graph_report_progress(graph, "following pointers", index, graph->blocks.count);
        if (!offset && word)
            graph->nodes[index].type = type_by_vtable(graph, &self->classes, word);
        if ((word & mask) - self->low >= self->high - self->low)
            continue;
        self->batch[self->count++] =
            (struct sighted){word & mask, index, MIN(offset, NOT_TO_START)};
        if (self->count == BATCH_SIZE)
            link_batch(self);
    }
}

void graph_link(struct heap_graph *graph, const struct heap_survey *survey)
{
    struct linker self = {.graph = graph};
    size_t next = 0;
    for (size_t i = 0; i < survey->spans.count; i++)
        index_span(graph, survey->spans.items[i], &next);
    if (graph->spans.count) {
        self.low = graph->spans.items->start;
        self.high = graph->spans.items[graph->spans.count - 1].end;
    }
    graph->nodes = graph_allocate(graph, graph->blocks.count + 1, sizeof *graph->nodes);
    for (uint32_t i = 0; i < graph->blocks.count && !graph->arena.failed; i++) {
        if (i % PROGRESS_INTERVAL == 0)
            graph_report_progress(graph, "following pointers", i, graph->blocks.count);
        link_block(&self, i);
    }
    link_batch(&self);
    while (graph->nodes && self.opened <= graph->blocks.count)
        graph->nodes[self.opened++].more_edges = graph->edges.count;
}
