/* ASan's allocator for small blocks. Each size class has a region of its own, cut into
 * equal slots, and a header of 16 bytes precedes the block in a slot. */
#include "process/evidence.h"
#include "runtime/sanitizer/asan.h"
#include "runtime/sanitizer/runtime_data.h"

/* Starts a slot whose header lies further in, and is followed by that header's address. */
#define HEADER_ELSEWHERE UINT64_C(0xcc6e96b9cc6e96b9)

enum { REGION_SHIFT = 36, LAST_LINEAR_CLASS = 16, LAST_CLASS = 52, HEADER_SIZE = 16 };
enum { STATE_ALLOCATED = 2, STATE_QUARANTINED = 3 };

/* Steps of 16 bytes up to 256, then four steps to each doubling. */
static uint64_t slot_size(uint64_t class)
{
    if (class <= LAST_LINEAR_CLASS)
        return 16 * class;
    uint64_t steps = class - LAST_LINEAR_CLASS, power = UINT64_C(256) << steps / 4;
    return power + power / 4 * (steps % 4);
}

/* The header has the state in its first byte, and the size in its second 32-bit word. */
static bool read_slot(const struct postmortem *postmortem, uint64_t slot, uint64_t size,
                      struct extent *block, bool *freed)
{
    bool elsewhere = evidence_word(postmortem, slot, 0) == HEADER_ELSEWHERE;
    uint64_t header = elsewhere ? evidence_word(postmortem, slot, 1) : slot;
    uint64_t fields = evidence_word(postmortem, header, 0), state = fields & 0xff;
    *block = (struct extent){.start = header + HEADER_SIZE, .size = fields >> 32, .name = ""};
    *freed = state == STATE_QUARANTINED;
    return (*freed || state == STATE_ALLOCATED) && header - slot < size &&
           block->start + block->size <= slot + size;
}

bool asan_locate_block(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    const struct arch *arch = postmortem->arch;
    uint64_t space = address >= arch->older_asan_heap ? arch->older_asan_heap : arch->asan_heap;
    uint64_t class = (address - space) >> REGION_SHIFT;
    if (!space || !class || class > LAST_CLASS || !evidence_is_writable(postmortem, address) ||
        !sanitizer_runtime(postmortem, "asan"))
        return false;
    uint64_t size = slot_size(class),
             own = address - address % (UINT64_C(1) << REGION_SHIFT) % size;
    struct extent nearest = {0}, block;
    bool nearest_freed = false, freed;
    for (uint64_t slot = own - size; slot <= own; slot += size)
        if (read_slot(postmortem, slot, size, &block, &freed)) {
            extent_keep_nearer(&nearest, &block, address);
            nearest_freed = nearest.start == block.start ? freed : nearest_freed;
        }
    if (nearest.name && extent_distance(&nearest, address) <= EXTENT_NEARBY) {
        extent_describe_block(postmortem, &nearest, nearest_freed, address, out);
    } else {
        out->region = "heap";
        location_say(postmortem, out, "the heap");
    }
    return true;
}
