/* One traversal spreads two things along pointers: being reached, from the roots; and types, from
 * variables and vtables, where a pointer leads to a block's start. */
#include "analysis/heap/graph.h"
#include "analysis/heap/pointers.h"
#include "object/dynamic.h"

enum {
    FRAMES_SEARCHED = 20000,
    MEMBER_CACHE_SIZE = 1024,
    PROGRESS_INTERVAL = 1 << 16,
    LOOK_AHEAD = 8
};

/* What a pointer's type makes of a block, by the block's size. */
struct lead {
    struct typed_pointer pointer;
    uint32_t types[SHAPE_OF_ONE + 1]; /* by shape; 0 until it is needed */
};

struct typing {
    struct heap_graph *graph;
    struct types *types;
    struct map leads_by_member, leads_by_target;
    struct recent_member {
        uint64_t key;
        struct lead *lead;
    } recent[MEMBER_CACHE_SIZE];
    ARRAY(uint32_t) pending; /* blocks that have changed, and have edges */
    uint64_t done;
};

static struct lead *lead_of(struct typing *self, struct typed_pointer pointer)
{
    struct arena *arena = &self->graph->arena;
    uint64_t key = (uintptr_t)(pointer.target ? pointer.target->type : NULL) + pointer.starts_array;
    struct lead *lead = map_get(&self->leads_by_target, key);
    if (!lead && (lead = ARENA_NEW(arena, struct lead)) &&
        map_put(&self->leads_by_target, arena, key, lead))
        lead->pointer = pointer;
    return lead;
}

static uint32_t type_of_lead(struct typing *self, struct lead *lead, unsigned shape)
{
    static const char *const endings[] = {
        [SHAPE_OF_ARRAY] = "[]", [SHAPE_OF_START] = "+", [SHAPE_OF_ONE] = ""};
    struct heap_graph *graph = self->graph;
    struct field *target = lead->pointer.target;
    if (!lead->types[shape]) {
        struct arena *lasting = &graph->postmortem->arena;
        const char *name =
            type_name(self->types,
                      target->type->kind == TYPE_STRUCT && dwarf_diename(&target->type->die)
                          ? &target->type->die
                          : &target->type_die,
                      0);
        name = name ? type_name_shorten(lasting, name) : NULL;
        name = name ? arena_printf(lasting, "%s%s", name, endings[shape]) : NULL;
        lead->types[shape] = graph_add_type(graph, (struct block_type){name, target, NULL, shape});
    }
    return lead->types[shape];
}

/* A `char *` may point to any object, and a struct may be the first part of a larger one. So a type
 * that fits the block exactly replaces one that does not. */
static bool offer(struct typing *self, uint32_t index, struct lead *lead)
{
    struct heap_graph *graph = self->graph;
    struct graph_node *node = &graph->nodes[index];
    const struct type *type = lead && lead->pointer.target ? lead->pointer.target->type : NULL;
    const struct block_type *old = &graph->types.items[node->type];
    bool is_better =
        type && (!node->type ||
                 (!old->vtable && (old->field->type->size == 1 || old->shape == SHAPE_OF_START) &&
                  type->size > old->field->type->size));
    uint64_t size =
        !is_better || node->small_size ? node->small_size : graph->blocks.items[index].size;
    if (!is_better || type->size > size)
        return false;
    unsigned shape = type->kind != TYPE_STRUCT || lead->pointer.starts_array ? SHAPE_OF_ARRAY
                     : block_fits_one(size, type->size)                      ? SHAPE_OF_ONE
                                                                             : SHAPE_OF_START;
    uint32_t chosen = type_of_lead(self, lead, shape);
    node->type = chosen ? chosen : node->type;
    return chosen != 0;
}

static void arrive(struct typing *self, uint32_t index, bool reaches, struct lead *lead)
{
    struct graph_node *node = &self->graph->nodes[index];
    bool has_changed = offer(self, index, lead) || (reaches && !node->is_reached);
    node->is_reached |= reaches;
    if (has_changed && node->first.target != NO_BLOCK)
        (void)ARRAY_PUSH(&self->graph->arena, &self->pending, index);
}

static struct lead *lead_in_variable(struct typing *self, const struct held_word *word,
                                     uint32_t index)
{
    return word->variable && self->graph->blocks.items[index].address == word->value
               ? lead_of(self, pointer_at(self->types, variable_field(self->types, word->variable),
                                          word->offset, NULL))
               : NULL;
}

static void take_root(void *context, uint64_t address, uint64_t pointer, uint32_t index)
{
    struct typing *self = context;
    struct held_word word = {.value = pointer, address};
    if (self->graph->blocks.items[index].address == pointer)
        global_identify(self->graph->postmortem, &word);
    arrive(self, index, true, lead_in_variable(self, &word, index));
}

static bool take_local(void *context, const struct held_word *word)
{
    struct typing *self = context;
    uint32_t index = graph_block_at(self->graph, word->value);
    if (index != NO_BLOCK)
        arrive(self, index, false, lead_in_variable(self, word, index));
    return true;
}

static struct lead *lead_at(struct typing *self, uint32_t type, struct field *field,
                            uint32_t offset)
{
    uint64_t key = (uint64_t)type << 32 | offset;
    struct recent_member *recent = &self->recent[(type * 31 + offset / 4) % MEMBER_CACHE_SIZE];
    if (recent->key == key)
        return recent->lead;
    struct lead *lead = map_get(&self->leads_by_member, key);
    if (!lead && (lead = lead_of(self, pointer_at(self->types, field, offset, NULL))))
        map_put(&self->leads_by_member, &self->graph->arena, key, lead);
    *recent = (struct recent_member){key, lead};
    return lead;
}

static void spread(struct typing *self, uint32_t index)
{
    struct heap_graph *graph = self->graph;
    const struct graph_node node = graph->nodes[index];
    struct block_type *type = &graph->types.items[node.type];
    if (type->vtable && !type->field)
        type->field = vtable_class(self->types, type->vtable, SEARCH_FOR_POINTER);
    struct field *field = type->field;
    uint64_t size = field ? field_type(self->types, field)->size : 0;
    bool is_array = type->shape == SHAPE_OF_ARRAY;
    size_t next = node.more_edges, end = graph->nodes[index + 1].more_edges;
    for (struct edge edge = node.first;; edge = graph->edges.items[next++]) {
        bool is_typed = size && edge.offset != NOT_TO_START && (is_array || edge.offset < size);
        if (next + LOOK_AHEAD < end)
            __builtin_prefetch(&graph->nodes[graph->edges.items[next + LOOK_AHEAD].target]);
        arrive(self, edge.target, node.is_reached,
               is_typed
                   ? lead_at(self, node.type, field, is_array ? edge.offset % size : edge.offset)
                   : NULL);
        if (next == end)
            break;
    }
}

static void spread_all(struct typing *self)
{
    while (self->pending.count) {
        if (++self->done % PROGRESS_INTERVAL == 0)
            graph_report_progress(self->graph, "tracing",
                                  MIN(self->done, self->graph->blocks.count),
                                  self->graph->blocks.count);
        spread(self, self->pending.items[--self->pending.count]);
    }
}

void graph_traverse(struct heap_graph *graph, const struct heap_survey *survey)
{
    struct postmortem *postmortem = graph->postmortem;
    struct typing self = {.graph = graph, value_reader_types(postmortem->values)};
    size_t frames = FRAMES_SEARCHED;
    graph_visit_roots(graph, survey, take_root, &self);
    spread_all(&self);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct graph_node *node = &graph->nodes[i];
        if (!node->is_reached && node->first.target != NO_BLOCK &&
            graph->types.items[node->type].vtable && ARRAY_PUSH(&graph->arena, &self.pending, i))
            spread_all(&self);
    }
    /* Locals come last, since one that is not set yet holds whatever the stack did. */
    for (size_t i = 0; i < postmortem->stack_count; i++)
        locals_visit(postmortem, &postmortem->stacks[i], 0, &frames, take_local, &self);
    spread_all(&self);
}
