/* glibc's malloc as the rest of corewalk sees it. */
#include "base/text.h"
#include "process/evidence.h"
#include "process/location/regions.h"
#include "runtime/glibc/malloc.h"

static bool is_in_use(struct postmortem *postmortem)
{
    return malloc_heap_of(postmortem) != NULL;
}

/* A region may start inside a page, but it ends with one. */
static bool has_page(struct postmortem *postmortem, uint64_t address)
{
    return malloc_region_at(malloc_heap_of(postmortem),
                            address | (postmortem->core->page_size - 1)) != NULL;
}

const struct allocator GLIBC_ALLOCATOR = {is_in_use,
                                          has_page,
                                          malloc_find_free,
                                          malloc_find_block,
                                          malloc_find_overflow,
                                          malloc_explain_failure,
                                          malloc_walk};

static uint64_t program_break(struct postmortem *postmortem)
{
    struct module *keeper = glibc_module(postmortem);
    const struct symbol *symbol = keeper ? module_symbol_named(keeper, "__curbrk") : NULL;
    return symbol ? evidence_word(postmortem, symbol->start, 0) : 0;
}

bool glibc_describe_heap(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    const struct segment *segment = core_segment_at(postmortem->core, address);
    if (!evidence_is_writable(postmortem, address))
        return false;
    struct malloc_heap *heap = malloc_heap_of(postmortem);
    const struct region *region = heap ? malloc_region_at(heap, address) : NULL;
    struct heap_block block;
    if (region && region->top && address >= region->top + heap->word) {
        location_say(postmortem, out, "the free end of the heap");
    } else if (heap && malloc_find_block(postmortem, address, &block)) {
        extent_describe_block(postmortem,
                              &(struct extent){.start = block.address, .size = block.size},
                              block.is_free, address, out);
        if (!block.is_free && (out->object = evidence_class_at(postmortem, block.address)))
            location_say(postmortem, out, "which holds a %s", out->object);
    } else if (region ||
               core_segment_at(postmortem->core, program_break(postmortem) - 1) == segment) {
        location_say(postmortem, out, "the heap");
    } else {
        return false;
    }
    out->region = "heap";
    return true;
}
