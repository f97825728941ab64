/* Why malloc or free ended the process. Its message names the check that tripped, which depends on
 * the heap's layout more than on the bug. */
#include "process/evidence.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/glibc/malloc.h"

struct failure {
    struct malloc_heap *heap;
    const struct inquest *inquest;
    const char *message;
    size_t caller; /* the frame that called into libc */
};

static bool frees_its_argument(struct postmortem *postmortem, uint64_t function)
{
    const struct place *place = function ? place_at(postmortem->debug, function) : NULL;
    return place && place->symbol &&
           name_is_listed(PATTERNS("free", "cfree", "__libc_free", "__GI___libc_free", "__free",
                                   "realloc", "__libc_realloc", "__GI___libc_realloc", "__realloc",
                                   "_ZdlPv*", "_ZdaPv*"),
                          place->symbol->name);
}

/* Finds the frame that called into libc. Returns what it passed to free, realloc or delete; or 0.
 */
static uint64_t find_call(struct failure *self)
{
    const struct stack *stack = self->inquest->stack;
    struct postmortem *postmortem = self->inquest->postmortem;
    size_t first = self->inquest->strike.frame;
    uint64_t pointer;
    for (size_t i = first + 1; i < MIN(stack->count, first + MACHINERY_DEPTH); i++) {
        const struct frame *frame = &stack->frames[i];
        if (frame->kind == FRAME_SIGNAL || frame->trust == TRUST_SCAN)
            break;
        self->caller = i;
        if (frees_its_argument(postmortem, evidence_callee(postmortem, frame)))
            return evidence_first_argument(postmortem, stack, i, &pointer) ? pointer : 0;
        if (frame->kind == FRAME_NORMAL && (frame->at.place->module != glibc_module(postmortem) ||
                                            frame_level_is_own(postmortem, frame, 0)))
            break;
    }
    return 0;
}

/* A block that was merged with the one before it still has its old header. */
static bool was_freed_before(const struct failure *self, uint64_t pointer, struct heap_block *out)
{
    struct malloc_heap *heap = self->heap;
    uint64_t chunk = pointer - 2 * heap->word,
             size = chunk_size(evidence_word(heap->postmortem, chunk, 1));
    if (!malloc_find_free(heap->postmortem, pointer, true, out) ||
        (pointer - out->address) % (2 * heap->word))
        return false;
    if (pointer == out->address)
        return true;
    if (size < 4 * heap->word || size % (2 * heap->word) ||
        size > out->address + out->size + 2 * heap->word - chunk)
        return false;
    *out = chunk_block(heap, chunk, size, true);
    return true;
}

/* Keeps the one freed block that the values stand for, as blocks or as chunks. free also looks at
 * the next chunk. False if there are several. */
static bool consider_value(const struct failure *self, uint64_t value, struct heap_block *best)
{
    uint64_t word = self->heap->word;
    struct heap_block block;
    if (!was_freed_before(self, value + 2 * word, &block) && !was_freed_before(self, value, &block))
        return true;
    if (!best->address || block.address + block.size + word == best->address)
        *best = block;
    return block.address == best->address || best->address + best->size + word == block.address;
}

/* free keeps the chunk in a register. Those that it has not changed are the caller's. */
static struct heap_block find_in_registers(const struct failure *self)
{
    const struct frame *frames = self->inquest->stack->frames;
    const struct saved_registers *callers = frames[self->caller].at.registers;
    struct heap_block best = {0};
    for (size_t i = self->inquest->strike.frame + 1; callers && i < self->caller; i++)
        for (int slot = 0; frames[i].at.registers && slot < REGISTER_SLOTS; slot++) {
            uint64_t value, callers_value;
            if (saved_registers_get(frames[i].at.registers, slot, &value) &&
                saved_registers_get(callers, slot, &callers_value) && value != callers_value &&
                !consider_value(self, value, &best))
                return (struct heap_block){0};
        }
    return best;
}

static bool find_any_overflow(const struct failure *self, const struct region *only,
                              bool *is_in_doubt, struct heap_finding *out)
{
    struct malloc_heap *heap = self->heap;
    for (const struct region *region = heap->regions.items;
         region < heap->regions.items + heap->regions.count; region++) {
        bool is_busy = malloc_arena_is_busy(heap, region->arena, self->inquest->stack);
        *is_in_doubt |= is_busy && (!only || region == only);
        if ((only && region != only) || is_busy)
            continue;
        struct walk_end end = malloc_walk_region(heap, region, region->first, NULL, NULL);
        *is_in_doubt |= end.how != WALK_WHOLE;
        if (end.how == WALK_BROKEN)
            return malloc_blame_overflow(heap, region, &end, out);
    }
    return false;
}

/* Memory that is not the heap's, or the middle of a block. A large block that was freed is
 * unmapped, and a mapped one with a damaged header cannot be recognised, so neither counts. */
static bool is_invalid(const struct failure *self, uint64_t pointer, struct heap_finding *out)
{
    struct postmortem *postmortem = self->inquest->postmortem;
    struct heap_block block = {0};
    struct location place;
    location_explain(postmortem, pointer, &place);
    bool is_foreign = place.module || place.tid || pointer < postmortem->core->page_size;
    if (!is_foreign &&
        (!malloc_find_block(postmortem, pointer, &block) || block.address == pointer ||
         block.is_free || (block.is_mapped && pointer % 16 == 0))) /* as memalign returns */
        return false;
    *out = (struct heap_finding){.fault = HEAP_INVALID_FREE, .block = block, .pointer = pointer};
    return true;
}

static bool says(const struct failure *self, const char *const *phrases)
{
    while (*phrases && !strstr(self->message, *phrases))
        phrases++;
    return *phrases != NULL;
}

static bool conclude(enum heap_fault fault, struct heap_block block, struct heap_finding *out)
{
    *out = (struct heap_finding){.fault = fault, .block = block};
    return true;
}

/* With every header sound, the message leaves one explanation even if the pointer is not known. */
static bool explain_in_sound_heap(const struct failure *self, uint64_t pointer,
                                  struct heap_finding *out)
{
    struct heap_block block = {0};
    if (pointer && is_invalid(self, pointer, out))
        return true;
    if (!pointer && says(self, PATTERNS("(!prev)", "(out)")) &&
        (block = find_in_registers(self)).address)
        return conclude(HEAP_DOUBLE_FREE, block, out);
    if (!pointer && says(self, PATTERNS("free(): invalid pointer", "free(): invalid size",
                                        "realloc(): invalid pointer")))
        return conclude(HEAP_INVALID_FREE, block, out);
    malloc_read_free_lists(self->heap, true);
    return self->heap->list_damage.fault &&
           conclude(self->heap->list_damage.fault, self->heap->list_damage.block, out);
}

bool malloc_explain_failure(const struct inquest *inquest, struct heap_finding *out)
{
    struct failure self = {malloc_heap_of(inquest->postmortem), inquest,
                           inquest->out->message ? inquest->out->message : "", 0};
    uint64_t pointer = find_call(&self);
    const struct region *region = self.heap ? malloc_region_at(self.heap, pointer) : NULL;
    struct heap_block block;
    if (pointer && !region && is_invalid(&self, pointer, out))
        return true;
    if (!self.heap)
        return false;
    if (pointer && was_freed_before(&self, pointer, &block))
        return conclude(HEAP_DOUBLE_FREE, block, out);
    /* These checks have found the very chunk on its list, or at the top. */
    if (says(&self, PATTERNS("double free detected", "(fasttop)", "(top)")))
        return conclude(HEAP_DOUBLE_FREE,
                        pointer ? (struct heap_block){0} : find_in_registers(&self), out);
    bool is_in_doubt = false;
    return find_any_overflow(&self, region, &is_in_doubt, out) ||
           (!is_in_doubt && explain_in_sound_heap(&self, pointer, out));
}
