/* Thread pointers that the notes lack: Linux writes none for arm, and qemu-user none for most
 * targets.
 *
 * glibc keeps its threads' control blocks in circular lists, whose heads are in a module's data. In
 * every version a block's links are followed by its thread's id. So the lists can be recognised
 * without symbols, which neither a stripped program nor the writer of a slim core has. */
#include "base/cursor.h"
#include "core/loader.h"

#include <elf.h>

enum { PAGE = 4096, CONTROL_BLOCK_REACH = 4096, DATA_LIMIT = 4 << 20, WORK_LIMIT = 1 << 23 };

struct search {
    const struct core *core;
    const struct memory *memory;
    struct map threads; /* by id */
    size_t missing;
    int64_t work; /* in words that may still be read */
};

static uint64_t word_at(struct search *search, uint64_t address)
{
    uint64_t value;
    search->work--;
    return memory_read_word(search->memory, address, &value) ? value : 0;
}

/* With the blocks below it, the thread pointer is the control block's start, which points to
 * itself. Otherwise it is just past the control block. It points to the thread's vector of blocks,
 * and the first of those follows it. */
static uint64_t thread_pointer_near(struct search *search, uint64_t links)
{
    const struct arch *arch = search->core->arch;
    size_t word = arch->word_size;
    for (uint64_t distance = 2 * word; distance < CONTROL_BLOCK_REACH; distance += word) {
        uint64_t at = arch->tls_layout == TLS_BELOW_POINTER ? links - distance : links + distance;
        if (arch->tls_layout == TLS_BELOW_POINTER
                ? word_at(search, at) == at && word_at(search, at + 2 * word) == at
                : word_at(search, word_at(search, at + arch->tls_vector_at) + 2 * word) - at -
                          arch->tls_gap <
                      PAGE)
            return at;
    }
    return 0;
}

static void follow_list(struct search *search, uint64_t head, uint64_t links)
{
    size_t word = search->memory->word_size;
    for (uint64_t previous = head, tid;
         links != head && search->work > 0 && word_at(search, links + word) == previous;
         links = word_at(search, links)) {
        if (!memory_read_unsigned(search->memory, links + 2 * word, 4, &tid))
            return;
        struct core_thread *thread = map_get(&search->threads, tid);
        if (thread && !thread->notes.found_thread_pointer &&
            (thread->notes.found_thread_pointer = thread_pointer_near(search, links)))
            search->missing--;
        previous = links;
    }
}

static void search_data(struct search *search, const struct segment *segment)
{
    const struct memory *memory = search->memory;
    uint8_t page[PAGE];
    for (uint64_t at = 0;
         at < MIN(segment->dumped, DATA_LIMIT) && search->missing && search->work > 0; at += PAGE) {
        size_t size = memory_read_some(memory, segment->start + at, page, sizeof page);
        search->work -= PAGE / memory->word_size;
        for (size_t i = 0; i + memory->word_size <= size; i += memory->word_size) {
            uint64_t value = bytes_load(page + i, memory->word_size, memory->big_endian);
            const struct segment *target =
                value >= PAGE ? core_segment_at(search->core, value) : NULL;
            if (target && target->flags & PF_W)
                follow_list(search, segment->start + at + i, value);
        }
    }
}

/* A module's data follows its constants, and its bss the data. A stack follows a guard. */
static bool may_be_module_data(const struct core *core, size_t index)
{
    const struct segment *segment = &core->segments.items[index];
    if (!(segment->flags & PF_W))
        return false;
    if (core->mappings.count)
        return core_mapping_at(core, segment->start) || core_mapping_at(core, segment->start - 1);
    return !index || segment[-1].flags || segment->dumped < DATA_LIMIT;
}

void core_find_thread_pointers(const struct core *core, const struct memory *memory)
{
    struct arena scratch = {0};
    struct search search = {core, memory, .work = WORK_LIMIT};
    for (size_t i = 0; i < core->threads.count; i++) {
        struct core_thread *thread = &core->threads.items[i];
        uint64_t pointer;
        if (!arch_thread_pointer(core->arch, &thread->notes, &pointer) &&
            !map_get(&search.threads, (uint32_t)thread->tid))
            search.missing += map_put(&search.threads, &scratch, (uint32_t)thread->tid, thread);
    }
    /* The dynamic linker, which has the heads since glibc 2.34, is usually the last module. */
    for (size_t i = core->segments.count; search.missing && i-- > 0;)
        if (may_be_module_data(core, i))
            search_data(&search, &core->segments.items[i]);
    arena_destroy(&scratch);
}
