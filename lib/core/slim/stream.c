/* A slim core from a stream. The stacks come last, when what they point to has gone by, so the
 * likely parts are set aside first, and the choice is made among those.
 *
 * Those are the live stacks, what the registers point to and the modules' data, and both ends of
 * every segment.
 */
#include "base/file.h"
#include "core/slim.h"
#include "core/slim/selection.h"

#include <string.h>

#define NEEDED_LIMIT (256 * MIB) /* for what threads are known to use, and for modules */
#define SHARED_LIMIT (64 * MIB)  /* shared among all segments */
#define MODULE_PART (4 * MIB)
#define SMALL_SEGMENT (64 * KIB)
#define AROUND_REGISTER (4 * KIB)
#define AROUND_THREAD_POINTER (16 * KIB)
#define SKIP_SIZE (256 * KIB)

struct piece {
    uint64_t key; /* the file offset while reading, then the address */
    uint64_t address, size;
    const uint8_t *bytes;
};

struct spool {
    const struct core *core;
    struct arena *arena;
    ARRAY(struct piece) pieces;
    uint64_t allowance;
};

static void want(struct spool *spool, const struct segment *segment, struct range range)
{
    if (!segment || range.start == range.end)
        return;
    range = range_clip(range_around(range.start - range.start % STORE_PAGE, 0,
                                    range.end - range.start + 2 * (uint64_t)STORE_PAGE),
                       segment);
    uint64_t size = MIN(range.end - range.start, spool->allowance);
    size -= size % GRANULE;
    spool->allowance -= size;
    if (size)
        (void)ARRAY_PUSH(spool->arena, &spool->pieces,
                         (struct piece){segment->file_offset + range.start - segment->start,
                                        range.start, size, NULL});
}

static void want_around(struct spool *spool, uint64_t address, uint64_t distance)
{
    address &= spool->core->arch->address_mask;
    want(spool, dumped_segment_at(spool->core, address), range_around(address, distance, distance));
}

static void want_stack(struct spool *spool, const struct core_thread *thread)
{
    const struct core *core = spool->core;
    struct registers registers;
    uint64_t value;
    bool certain;
    if (core->arch->load_registers(&thread->notes, &registers) &&
        registers_get(&registers, core->arch->sp_slot, &value)) {
        struct range stack = live_stack(core, thread, value & core->arch->address_mask, &certain);
        for (size_t i = first_segment_after(core, stack.start);
             i < core->segments.count && core->segments.items[i].start < stack.end; i++)
            want(spool, &core->segments.items[i], range_clip(stack, &core->segments.items[i]));
    }
    if (arch_thread_pointer(core->arch, &thread->notes, &value))
        want_around(spool, value, AROUND_THREAD_POINTER);
}

static void want_register_targets(struct spool *spool, const struct core_thread *thread)
{
    struct registers registers;
    uint64_t value;
    if (!spool->core->arch->load_registers(&thread->notes, &registers))
        return;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if (registers_get(&registers, slot, &value))
            want_around(spool, value, AROUND_REGISTER);
}

/* The largest part that can be taken of every segment. */
static uint64_t fair_share(const struct core *core)
{
    uint64_t share = SHARED_LIMIT;
    for (; share > STORE_PAGE; share /= 2) {
        uint64_t total = 0;
        for (size_t i = 0; i < core->segments.count; i++)
            total += MIN(core->segments.items[i].dumped, share);
        if (total <= SHARED_LIMIT)
            break;
    }
    return share;
}

static void plan(struct spool *spool)
{
    const struct core *core = spool->core;
    const struct segment *first = core->segments.items;
    spool->allowance = NEEDED_LIMIT;
    for (size_t i = 0; i < core->threads.count; i++)
        want_stack(spool, &core->threads.items[i]);
    for (size_t i = 0; i < core->segments.count; i++)
        if (first[i].dumped <= SMALL_SEGMENT || core_mapping_at(core, first[i].start) ||
            core_mapping_at(core, first[i].start - 1))
            want(spool, &first[i], range_around(first[i].start, 0, MODULE_PART));
    for (size_t i = 0; i < core->threads.count; i++)
        want_register_targets(spool, &core->threads.items[i]);

    /* A heap's oldest objects are at its start. Its newest, and a stack's frames, are at the end.
     */
    uint64_t half = fair_share(core) / 2;
    spool->allowance = 2 * SHARED_LIMIT;
    for (size_t i = 0; i < core->segments.count; i++) {
        want(spool, &first[i], range_around(first[i].start, 0, half));
        want(spool, &first[i], range_around(first[i].start + first[i].dumped, half, 0));
    }
}

static bool read_exactly(int stream, void *out, size_t size, struct error *error)
{
    ssize_t got = file_read(stream, out, size);
    if (got < 0)
        return error_set_errno(error, "cannot read the core");
    return (size_t)got == size ||
           error_set(error, ERROR_FORMAT, "the core ended early: its dump was interrupted");
}

static bool fill(struct spool *spool, int stream, uint64_t offset, struct error *error)
{
    uint8_t *skipped = arena_alloc(spool->arena, SKIP_SIZE, 1);
    if (spool->arena->failed)
        return error_set_no_memory(error);
    array_sort_by_key(spool->pieces.items, spool->pieces.count, sizeof(struct piece));
    size_t count = 0;
    for (size_t i = 0; i < spool->pieces.count; i++) {
        struct piece piece = spool->pieces.items[i];
        uint64_t overlap = offset > piece.key ? offset - piece.key : 0;
        if (overlap >= piece.size)
            continue;
        for (uint64_t step; offset < piece.key; offset += step)
            if (!read_exactly(stream, skipped, step = MIN(piece.key - offset, SKIP_SIZE), error))
                return false;
        uint64_t address = piece.address + overlap, size = piece.size - overlap;
        uint8_t *bytes = arena_alloc(spool->arena, size, 1);
        if (!bytes)
            return error_set_no_memory(error);
        if (!read_exactly(stream, bytes, size, error))
            return false;
        offset += size;
        spool->pieces.items[count++] = (struct piece){address, address, size, bytes};
    }
    spool->pieces.count = count;
    array_sort_by_key(spool->pieces.items, count, sizeof(struct piece));
    return true;
}

static size_t read_spool(void *context, uint64_t address, void *out, size_t size)
{
    const struct spool *spool = context;
    size_t done = 0;
    while (done < size) {
        const struct piece *piece = array_find_at_or_before(
            spool->pieces.items, spool->pieces.count, sizeof *piece, address + done);
        if (!piece || address + done - piece->address >= piece->size)
            break;
        uint64_t offset = address + done - piece->address,
                 length = MIN(size - done, piece->size - offset);
        memcpy((uint8_t *)out + done, piece->bytes + offset, length);
        done += length;
    }
    return done;
}

bool slim_write_from_stream(const struct core *core, int stream, uint64_t offset,
                            const struct slim_options *options, int fd, struct error *error)
{
    struct arena arena = {0};
    struct spool spool = {.core = core, .arena = &arena};
    struct memory memory = {read_spool, &spool, core->memory.word_size, core->memory.big_endian};
    plan(&spool);
    bool written =
        fill(&spool, stream, offset, error) && slim_write(core, &memory, options, fd, error);
    arena_destroy(&arena);
    return written;
}
