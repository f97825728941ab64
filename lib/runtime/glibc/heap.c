/* Whether an address is in memory of glibc's malloc. The heap itself is never walked. */
#include "base/text.h"
#include "process/evidence.h"
#include "process/location/regions.h"
#include "runtime/glibc/glibc.h"

#include <elf.h>

enum { CHUNK_FLAGS = 7, CHUNK_IS_MAPPED = 2, MAPPED_CHUNKS_SEARCHED = 4096, HEAP_INFO_LIMIT = 64 };

static uint64_t program_break(struct postmortem *postmortem)
{
    struct module *keeper = glibc_module(postmortem);
    const struct symbol *symbol = keeper ? module_symbol_named(keeper, "__curbrk") : NULL;
    return symbol ? evidence_word(postmortem, symbol->start, 0) : 0;
}

/* A thread's heap is aligned to HEAP_MAX_SIZE. It starts with its arena's address, which is just
 * after the start of that arena's first heap, then the previous heap and its own size. */
static bool is_thread_heap(const struct postmortem *postmortem, uint64_t address)
{
    uint64_t alignment = postmortem->arch->word_size == 8 ? 64 << 20 : 1 << 20;
    uint64_t start = address & -alignment, arena = evidence_word(postmortem, start, 0);
    uint64_t size = evidence_word(postmortem, start, 2);
    return arena % alignment > 0 && arena % alignment <= HEAP_INFO_LIMIT &&
           evidence_word(postmortem, arena & -alignment, 0) == arena && size <= alignment &&
           address - start < size;
}

/* A large block is a mapping of its own, but the kernel joins neighbouring mappings. */
static bool find_mapped_block(const struct postmortem *postmortem, const struct segment *segment,
                              uint64_t address, struct extent *out)
{
    uint64_t chunk = segment->start, header = 2 * postmortem->arch->word_size;
    for (int i = 0; i < MAPPED_CHUNKS_SEARCHED; i++) {
        uint64_t field = evidence_word(postmortem, chunk, 1), size = field & ~(uint64_t)CHUNK_FLAGS;
        if ((field & CHUNK_FLAGS) != CHUNK_IS_MAPPED || evidence_word(postmortem, chunk, 0) ||
            !size || size % postmortem->core->page_size || size > segment->end - chunk)
            return false;
        if (address - chunk < size) {
            *out = (struct extent){.start = chunk + header, .size = size - header};
            return true;
        }
        chunk += size;
    }
    return false;
}

bool glibc_describe_heap(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    const struct segment *segment = core_segment_at(postmortem->core, address);
    struct extent block;
    if (!segment || !(segment->flags & PF_W))
        return false;
    if (find_mapped_block(postmortem, segment, address, &block))
        location_say(postmortem, out, "the heap, %s a block of %s",
                     extent_relation(&block, address, &postmortem->arena),
                     text_size(&postmortem->arena, block.size));
    else if (is_thread_heap(postmortem, address))
        location_say(postmortem, out, "the heap, in one of malloc's arenas for threads");
    else if (core_segment_at(postmortem->core, program_break(postmortem) - 1) == segment)
        location_say(postmortem, out, "the heap");
    else
        return false;
    out->region = "heap";
    return true;
}
