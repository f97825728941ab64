/* Telling an overflow from the headers that it has overwritten, and from a thread that was merely
 * stopped in the middle of malloc. */
#include "process/evidence.h"
#include "process/futex.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/glibc/malloc.h"

#include <ctype.h>

enum { SPILL_CONTEXT = 16, TAIL_SIZE = 4, LONGEST_SPILL = 1 << 20 };

/* Without libc's debug file malloc's inner functions have no names, so any code of libc counts
 * unless the thread is in a system call. One that sleeps on a futex holds no arena. */
static bool may_be_in_malloc(struct postmortem *postmortem, const struct stack *stack)
{
    const struct module *libc = glibc_module(postmortem);
    struct system_call call;
    bool is_in_call =
        postmortem->arch->system_call(&stack->thread->notes, postmortem->memory, &call);
    for (size_t i = 0; i < MIN(stack->count, MACHINERY_DEPTH); i++) {
        const struct place *place = stack->frames[i].at.place;
        if ((i && stack->frames[i - 1].kind != FRAME_SIGNAL) || place->module != libc ||
            (!i && is_in_call && call.kind == SYSTEM_CALL_FUTEX))
            continue;
        if ((machinery_from(postmortem, stack, i) | machinery_entered(postmortem, stack, i)) &
                MACHINERY_ALLOCATOR ||
            ((i || !is_in_call) &&
             (!place->levels->function || runtime_owns_level(postmortem, place, 0))))
            return true;
    }
    return !stack->count;
}

bool malloc_arena_is_busy(const struct malloc_heap *heap, size_t arena, const struct stack *failed)
{
    struct postmortem *postmortem = heap->postmortem;
    /* A process with one thread takes no locks. */
    if (!heap->arenas.items[arena].is_locked && postmortem->stack_count > 1)
        return false;
    for (size_t i = 0; i < postmortem->stack_count; i++)
        if (&postmortem->stacks[i] != failed &&
            may_be_in_malloc(postmortem, &postmortem->stacks[i]))
            return true;
    return false;
}

/* Whether the bytes on both sides of a block's end look like one run: of text, or of one value. */
static bool runs_on(const struct malloc_heap *heap, const struct heap_block *block, bool *is_fill)
{
    uint8_t bytes[TAIL_SIZE + 1];
    if (!block->address ||
        !memory_read(heap->postmortem->memory, block->address + block->size - TAIL_SIZE, bytes,
                     sizeof bytes))
        return false;
    bool is_text = true;
    *is_fill = bytes[0] != 0;
    for (size_t i = 0; i < sizeof bytes; i++) {
        is_text &= isprint(bytes[i]) != 0;
        *is_fill &= bytes[i] == bytes[0];
    }
    return is_text || *is_fill;
}

/* An overflow writes a header from its first byte on. A write before the next block, as to
 * `block[-1]`, may change only the last. */
static bool is_damaged_from_behind(struct malloc_heap *heap, const struct region *region,
                                   uint64_t chunk)
{
    uint64_t field = evidence_word(heap->postmortem, chunk, 1),
             half = field & (UINT64_MAX >> (64 - 4 * heap->word));
    /* On a big-endian target the first bytes are the zeros that every size starts with. */
    if (heap->postmortem->arch->big_endian)
        return field && half == field;
    return half != field && chunk_fits(heap, region, chunk, half) &&
           malloc_resume_after(heap, region, chunk) == chunk + chunk_size(half);
}

/* An overflow passes through the block's last bytes. If those are still zeros and what damaged the
 * header is not, it may as well have been written through the next block's pointer. */
static bool has_untouched_end(struct malloc_heap *heap, uint64_t chunk)
{
    return !evidence_word(heap->postmortem, chunk, 0) && evidence_word(heap->postmortem, chunk, 1);
}

static void read_spill(const struct malloc_heap *heap, uint64_t until, struct heap_finding *out)
{
    uint64_t end = out->block.address + out->block.size;
    size_t before = MIN(out->block.size, SPILL_CONTEXT),
           wanted = MIN(HEAP_SPILL_LIMIT, before + (until - end));
    size_t size = memory_read_some(heap->postmortem->memory, end - before, out->spill, wanted);
    if (size <= before)
        return;
    /* Nothing marks where the writing stopped, but text ends with its NUL. */
    size_t text = before;
    while (text < size && isprint(out->spill[text]))
        text++;
    out->spill_start = before;
    out->spill_end = text > before ? MIN(size, text + (text < size && !out->spill[text]))
                                   : MIN(size, before + heap->word);
}

/* A size whose first bytes were overwritten may still look sound, and then the walk goes astray one
 * chunk later. So the block before the last is a suspect too. */
bool malloc_blame_overflow(struct malloc_heap *heap, const struct region *region,
                           const struct walk_end *end, struct heap_finding *out)
{
    bool earlier_is_fill = false, later_is_fill = false;
    bool earlier_runs_on =
        runs_on(heap, &end->before_last, &earlier_is_fill) && !end->before_last.is_free;
    bool later_runs_on = runs_on(heap, &end->last, &later_is_fill);
    if (!end->last.address || is_damaged_from_behind(heap, region, end->at) ||
        (!earlier_runs_on && has_untouched_end(heap, end->at)) ||
        (earlier_runs_on && later_runs_on && !earlier_is_fill))
        return false;
    *out = (struct heap_finding){.fault = HEAP_OVERFLOW,
                                 .block = earlier_runs_on ? end->before_last : end->last};
    read_spill(heap,
               MAX(malloc_resume_after(heap, region, end->at), end->at + 2 * heap->word) +
                   HEAP_SPILL_LIMIT * (end->at == region->top),
               out);
    return true;
}

static bool is_before(void *address, const struct heap_block *block)
{
    return block->address <= *(const uint64_t *)address;
}

/* A block with its own mapping has nothing after it to damage, so the access itself faults. */
static bool ran_off_mapping(struct malloc_heap *heap, uint64_t address, struct heap_finding *out)
{
    const struct postmortem *postmortem = heap->postmortem;
    uint64_t page = address & -postmortem->core->page_size;
    struct heap_block block;
    if (address - page >= HEAP_SPILL_LIMIT || evidence_is_writable(postmortem, address) ||
        !malloc_find_mapped(heap, page - 1, &block))
        return false;
    *out = (struct heap_finding){.fault = HEAP_OVERFLOW, .block = block};
    return true;
}

bool malloc_find_overflow(struct postmortem *postmortem, uint64_t address, struct heap_finding *out)
{
    struct malloc_heap *heap = malloc_heap_of(postmortem);
    const struct region *region = malloc_region_at(heap, address);
    if (!region && !evidence_is_writable(postmortem, address))
        region = malloc_region_at(heap, (address & -postmortem->core->page_size) - 1);
    if (!region)
        return ran_off_mapping(heap, address, out);
    /* The crashed thread is in the program's code, or in a copy that the program asked for. */
    if (malloc_arena_is_busy(heap, region->arena, postmortem->stacks))
        return false;
    struct walk_end end = malloc_walk_region(heap, region, region->first, is_before, &address);
    if (end.how != WALK_BROKEN || end.at > address)
        return false;
    uint64_t resumed = malloc_resume_after(heap, region, end.at);
    return (address < resumed + heap->word || resumed == region->top) &&
           (address - end.at < LONGEST_SPILL || address >= region->end) &&
           malloc_blame_overflow(heap, region, &end, out);
}
