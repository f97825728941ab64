#include "analysis/heap/census.h"

#include "analysis/heap/graph.h"
#include "analysis/heap/pointers.h"
#include "process/runtime.h"

#include <stdlib.h>

enum { PROGRESS_INTERVAL = 1 << 18, SMALL_SIZES = 1 << 16 };

struct counting {
    struct heap_graph graph;
    struct census *census;
};

static void count(struct heap_total *total, uint64_t size, bool counts)
{
    total->count += counts;
    total->bytes += counts ? size : 0;
}

static bool take_block(void *context, const struct heap_block *block)
{
    struct counting *self = context;
    struct heap_graph *graph = &self->graph;
    struct census *census = self->census;
    count(block->is_free ? &census->free : &census->allocated, block->size, true);
    count(&census->mapped, block->size, block->is_mapped);
    count(&census->cached, block->size, block->is_cached);
    if ((census->allocated.count + census->free.count) % PROGRESS_INTERVAL == 0)
        graph_report_progress(graph, "walking the heap",
                              census->allocated.bytes + census->free.bytes,
                              census->survey.system_bytes);
    graph->arena.failed |= graph->blocks.count == NO_BLOCK - 1;
    return block->is_free ||
           (!graph->arena.failed &&
            ARRAY_PUSH(&graph->arena, &graph->blocks,
                       (struct graph_block){.address = block->address, block->size}));
}

static void add_to_row(struct census_row *row, const struct graph_block *block, bool is_leaked)
{
    if (!row->example || (is_leaked && !row->leaked.count))
        row->example = block->address;
    count(&row->all, block->size, true);
    count(&row->leaked, block->size, is_leaked);
}

/* `*number` is the row's index plus 1, or 0 if it is yet to be made. */
static struct census_row *row_at(census_rows *rows, uint32_t *number, struct arena *arena)
{
    if (number && !*number && ARRAY_PUSH(arena, rows, (struct census_row){0}))
        *number = rows->count;
    return number && *number ? &rows->items[*number - 1] : NULL;
}

static uint32_t *number_for(struct map *numbers, const void *key, size_t size, struct arena *arena)
{
    uint32_t *number = map_get_bytes(numbers, key, size);
    if (!number && (number = ARENA_NEW(arena, uint32_t)))
        map_put_bytes(numbers, arena, key, size, number);
    return number;
}

static int most_bytes_first(const void *left, const void *right)
{
    const struct census_row *a = left, *b = right;
    int order = ORDER(b->all.bytes, a->all.bytes);
    return order ? order : a->type ? strcmp(a->type, b->type) : ORDER(b->size, a->size);
}

static void fill_rows(struct heap_graph *graph, struct census *census)
{
    struct arena *lasting = &graph->postmortem->arena, *arena = &graph->arena;
    struct map by_name = {0}, by_size = {0};
    uint32_t *small = arena_alloc(arena, SMALL_SIZES, sizeof *small);
    uint32_t **of_type = arena_alloc(arena, graph->types.count, sizeof(uint32_t *));
    for (size_t i = 1; of_type && i < graph->types.count; i++)
        of_type[i] = number_for(&by_name, graph->types.items[i].name,
                                strlen(graph->types.items[i].name), arena);
    for (size_t i = 0; small && of_type && i < graph->blocks.count; i++) {
        const struct graph_block *block = &graph->blocks.items[i];
        const struct graph_node *node = &graph->nodes[i];
        bool is_leaked = census->knows_leaks && !node->is_reached;
        count(&census->leaked, block->size, is_leaked);
        count(&census->untyped, block->size, !node->type);
        struct census_row *row = row_at(&census->types, of_type[node->type], lasting);
        if (row) {
            row->type = graph->types.items[node->type].name;
            add_to_row(row, block, is_leaked);
        }
        row = row_at(&census->sizes,
                     block->size < SMALL_SIZES
                         ? &small[block->size]
                         : number_for(&by_size, &block->size, sizeof block->size, arena),
                     lasting);
        if (row) {
            row->size = block->size;
            add_to_row(row, block, is_leaked);
        }
    }
    if (census->types.items)
        qsort(census->types.items, census->types.count, sizeof(struct census_row),
              most_bytes_first);
    if (census->sizes.items)
        qsort(census->sizes.items, census->sizes.count, sizeof(struct census_row),
              most_bytes_first);
}

void census_take(struct postmortem *postmortem, struct census *out)
{
    const struct core *core = postmortem->core;
    const struct runtime *runtime = core->slim_version ? NULL : heap_runtime(postmortem);
    *out = (struct census){.allocator = runtime ? runtime->name : NULL,
                           heap_unread_allocator(postmortem)};
    if (!runtime)
        return;
    struct counting self = {{.postmortem = postmortem}, out};
    struct heap_graph *graph = &self.graph;
    graph->window = window_over(&core->memory, &graph->arena);
    runtime->allocator->walk(postmortem, take_block, &self, &out->survey);
    out->knows_leaks = !core->lost_bytes && !out->survey.unread_bytes;
    if (ARRAY_PUSH(&graph->arena, &graph->types, (struct block_type){0}) && !graph->arena.failed)
        graph_link(graph, &out->survey);
    if (!graph->arena.failed)
        graph_traverse(graph, &out->survey);
    if (!graph->arena.failed)
        fill_rows(graph, out);
    postmortem->arena.failed |= graph->arena.failed;
    arena_destroy(&graph->arena);
    progress_report(&postmortem->options.files.progress, NULL, 0, 0);
    if (out->survey.damage.fault)
        referrers_find(postmortem, runtime->allocator, &out->survey.damage);
}
