/* Whether the heap is behind a crash. A freed or damaged block is accused only if the allocator
 * itself failed, or if the bad pointer was read from that block. */
#include "analysis/heap/pointers.h"
#include "analysis/steps.h"
#include "process/evidence.h"
#include "process/runtime.h"

#include <inttypes.h>

enum { FRAMES_SEARCHED = 3, MEMBER_REACH = 4096, BYTES_COMPARED = 512, NULL_REACH = 64 << 10 };

struct suspicion {
    struct inquest *inquest;
    const struct allocator *allocator;
    bool is_wild; /* the bad address is too particular to be there by chance */
};

static bool accuse_freed(struct suspicion *self, uint64_t address)
{
    struct heap_block block;
    if (!self->allocator->find_free(self->inquest->postmortem, address, self->is_wild, &block))
        return false;
    self->inquest->out->heap = (struct heap_finding){.fault = HEAP_USE_AFTER_FREE, .block = block};
    return true;
}

/* Where the code does not show the way, a variable does that points to a freed object which holds
 * the very pointer that was bad. */
static bool is_innocent(void *context, const struct held_word *word)
{
    struct suspicion *self = context;
    struct postmortem *postmortem = self->inquest->postmortem;
    struct types *types = value_reader_types(postmortem->values);
    struct field *target =
        pointer_at(types, variable_field(types, word->variable), word->offset, NULL).target;
    uint64_t size = target ? MIN(target->type->size, BYTES_COMPARED) : 0;
    for (uint64_t at = 0; at + postmortem->arch->word_size <= size;
         at += postmortem->arch->word_size)
        if (distance_between(evidence_word(postmortem, word->value + at, 0),
                             self->inquest->bad_address) < MEMBER_REACH)
            return !accuse_freed(self, word->value);
    return true;
}

static bool may_be_in_heap(const struct inquest *inquest, uint64_t address)
{
    const struct postmortem *postmortem = inquest->postmortem;
    const struct frame *frame = &inquest->stack->frames[inquest->strike.frame];
    return distance_between(address, evidence_sp(postmortem, frame)) > NULL_REACH &&
           !module_set_find(postmortem->modules, address);
}

static void examine_fault(struct inquest *inquest)
{
    struct postmortem *postmortem = inquest->postmortem;
    struct heap_finding *out = &inquest->out->heap;
    struct word_list loads = evidence_loads_behind(
        postmortem, inquest->stack, inquest->strike.frame, &inquest->strike.registers);
    bool is_wild = inquest->has_bad_address && inquest->bad_address >= NULL_REACH,
         needs_heap = is_wild;
    for (size_t i = 0; i < loads.count; i++)
        needs_heap |= may_be_in_heap(inquest, loads.items[i]);
    const struct runtime *runtime = needs_heap ? heap_runtime(postmortem) : NULL;
    if (!runtime)
        return;
    struct suspicion self = {inquest, runtime->allocator, is_wild};
    for (size_t i = 0; i < loads.count; i++)
        if (accuse_freed(&self, loads.items[i]))
            return;
    if (!is_wild)
        return;
    for (size_t i = 0; i < loads.count; i++)
        if (may_be_in_heap(inquest, loads.items[i]) &&
            self.allocator->find_overflow(postmortem, loads.items[i], out)) {
            out->was_noticed_later = true;
            return;
        }
    if (inquest->out->access != ACCESS_EXECUTE &&
        self.allocator->find_overflow(postmortem, inquest->bad_address, out))
        return;
    /* A way that starts at a variable or a block in use has cleared the freed ones. */
    if (!loads.count || !may_be_in_heap(inquest, loads.items[loads.count - 1]))
        locals_visit(postmortem, inquest->stack, inquest->strike.frame, &(size_t){FRAMES_SEARCHED},
                     is_innocent, &self);
}

static const char *detail_of(const struct heap_finding *finding, struct arena *arena)
{
    const struct heap_block *block = &finding->block;
    if (!block->address)
        return finding->pointer
                   ? arena_printf(arena, "0x%" PRIx64 " is not in the heap", finding->pointer)
                   : NULL;
    const char *name = finding->referrers.count ? finding->referrers.items->expression : NULL;
    const char *what = arena_printf(arena, "%s of %" PRIu64 " bytes%s%s",
                                    finding->type ? finding->type : "a block", block->size,
                                    name ? " at " : "", name ? name : "");
    if (finding->fault == HEAP_INVALID_FREE)
        return arena_printf(arena, "the pointer is at offset %" PRId64 " in %s",
                            (int64_t)(finding->pointer - block->address), what ? what : "");
    return what;
}

void heap_diagnose(struct inquest *self)
{
    static const char *const findings[] = {[HEAP_USE_AFTER_FREE] = "use after free",
                                           [HEAP_DOUBLE_FREE] = "double free",
                                           [HEAP_INVALID_FREE] = "invalid free",
                                           [HEAP_OVERFLOW] = "heap overflow"};
    struct postmortem *postmortem = self->postmortem;
    struct heap_finding *finding = &self->out->heap;
    enum cause cause = self->out->cause;
    FOR_EACH_RUNTIME_WITH (allocator, postmortem)
        if (cause == CAUSE_HEAP_CORRUPTION && runtime->allocator->explain_failure(self, finding))
            break;
    finding->was_noticed_later =
        finding->fault == HEAP_USE_AFTER_FREE || finding->fault == HEAP_OVERFLOW;
    if (self->strike.is_fault && self->strike.frame < self->stack->count &&
        (cause == CAUSE_NULL_DEREFERENCE || cause == CAUSE_INVALID_ADDRESS ||
         cause == CAUSE_BAD_CALL || cause == CAUSE_WRITE_TO_READ_ONLY))
        examine_fault(self);
    if (!finding->fault)
        return;
    if (finding->block.address)
        referrers_find(postmortem, heap_runtime(postmortem)->allocator, finding);
    const char *detail = detail_of(finding, &postmortem->arena);
    self->finding = arena_printf(&postmortem->arena, "%s%s", findings[finding->fault],
                                 finding->was_noticed_later ? ", noticed" : "");
    self->detail = detail ? detail : self->detail;
}
