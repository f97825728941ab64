/* The pointers that keep blocks alive from outside the heap. */
#include "analysis/heap/graph.h"
#include "process/evidence.h"

#include <elf.h>

enum { PROGRESS_INTERVAL = 8 << 20, LARGEST_GUARD = 1 << 20 };

struct rooting {
    struct heap_graph *graph;
    root_visitor *visit;
    void *context;
    ARRAY(uint64_t) stack_pointers; /* sorted */
};

static void consider(struct rooting *self, uint64_t address, uint64_t word)
{
    word &= self->graph->postmortem->arch->address_mask;
    uint32_t block = word ? graph_block_at(self->graph, word) : NO_BLOCK;
    if (block != NO_BLOCK)
        self->visit(self->context, address, word, block);
}

static void search_memory(struct rooting *self, uint64_t start, uint64_t end)
{
    uint64_t step = self->graph->postmortem->arch->word_size, word;
    for (uint64_t at = roundup(start, step);
         at + step <= end && window_word(&self->graph->window, at, &word); at += step) {
        if (at % PROGRESS_INTERVAL == 0)
            graph_report_progress(self->graph, "searching other memory", 0, 0);
        consider(self, at, word);
    }
}

static void search_registers(struct rooting *self, const struct stack *stack)
{
    const struct postmortem *postmortem = self->graph->postmortem;
    const struct arch *arch = postmortem->arch;
    const struct thread_notes *notes = &stack->thread->notes;
    for (const struct note *note = notes->items; note < notes->items + notes->count; note++)
        for (size_t at = 0; at + arch->word_size <= note->size; at += arch->word_size)
            consider(self, 0, bytes_load(note->bytes + at, arch->word_size, arch->big_endian));
    uint64_t sp = stack->count ? evidence_sp(postmortem, stack->frames) : 0;
    if (sp && !evidence_skip_handlers(stack))
        (void)ARRAY_PUSH(&self->graph->arena, &self->stack_pointers, sp);
}

/* The kernel joins neighbouring mappings, so only the main stack and one with a guard are sure to
 * be nothing else. */
static bool is_only_a_stack(const struct core *core, const struct segment *segment)
{
    const struct segment *guard = core_segment_at(core, segment->start - 1);
    uint64_t program_name = 0;
    core_auxv(core, AT_EXECFN, &program_name);
    return program_name - segment->start < segment->end - segment->start ||
           (guard && !(guard->flags & PF_W) && guard->end - guard->start <= LARGEST_GUARD &&
            !core_mapping_at(core, guard->start));
}

/* Calls that have returned leave pointers beyond a stack's end. */
static uint64_t start_of_live_memory(const struct rooting *self, const struct segment *segment)
{
    const struct postmortem *postmortem = self->graph->postmortem;
    const uint64_t *sp = array_find_at_or_before(
        self->stack_pointers.items, self->stack_pointers.count, sizeof *sp, segment->end - 1);
    if (!sp || *sp < segment->start + postmortem->arch->red_zone ||
        (sp > self->stack_pointers.items && sp[-1] >= segment->start) ||
        !is_only_a_stack(postmortem->core, segment))
        return segment->start;
    return *sp - postmortem->arch->red_zone;
}

void graph_visit_roots(struct heap_graph *graph, const struct heap_survey *survey,
                       root_visitor *visit, void *context)
{
    const struct core *core = graph->postmortem->core;
    struct rooting self = {.graph = graph, visit, context};
    for (size_t i = 0; i < graph->postmortem->stack_count; i++)
        search_registers(&self, &graph->postmortem->stacks[i]);
    array_sort_by_key(self.stack_pointers.items, self.stack_pointers.count, sizeof(uint64_t));
    size_t next = 0; /* span */
    for (const struct segment *segment = core->segments.items;
         segment < core->segments.items + core->segments.count; segment++) {
        uint64_t at = start_of_live_memory(&self, segment), end = segment->start + segment->present;
        for (; next < survey->spans.count && survey->spans.items[next].start < end; next++) {
            search_memory(&self, at, survey->spans.items[next].start);
            if ((at = MAX(at, survey->spans.items[next].end)) > end)
                break;
        }
        if (segment->flags & PF_W || !core_mapping_at(core, segment->start))
            search_memory(&self, at, end);
    }
}
