/* What a slim core keeps of each thread. Nothing is unwound: a stack is kept from its pointer up.
 */
#include "core/slim/selection.h"

#include <elf.h>
#include <string.h>

#define STACK_LIMIT (128 * MIB)
#define ALL_STACKS_LIMIT (512 * MIB)
/* A stack whose top is not known may lie in the heap, as alternate and coroutine stacks often do.
 */
#define OWN_MAPPING_LIMIT (8 * MIB)
#define STACK_IN_HEAP (256 * KIB)
#define OVERRUN_LIMIT (64 * MIB)
#define SIGNAL_FRAME_SEARCHED (256 * KIB)
#define SIGNAL_FRAME_SIZE (16 * KIB) /* with the widest vector registers */
#define BELOW_CRASH (4 * KIB)        /* a function that has just returned may be the culprit */
#define CONTROL_BLOCK_SIZE (3 * KIB) /* glibc's struct pthread */
#define TLS_LIMIT (256 * KIB)
#define HISTORY_LIMIT (64 * KIB)
#define ARGUMENTS_LIMIT (256 * KIB)

enum { STACKS_PER_THREAD = 8, SIGNAL_FRAME_ALIGNMENT = 8, LOCK_SIZE = 64 };
enum { GUARD_SEGMENTS = 16, STACK_PIECES = 256 };

struct thread_walk {
    struct selection *selection;
    const struct core_thread *thread;
    enum root_kind kind;
    uint64_t stack_pointers[STACKS_PER_THREAD];
    size_t stack_count;
    struct range others[STACKS_PER_THREAD]; /* those of its stacks that may not be its own */
    size_t other_count;
};

static const struct segment *dumped_stack_segment(const struct core *core, uint64_t sp)
{
    size_t first = first_segment_after(core, sp);
    for (size_t i = first; i < MIN(core->segments.count, first + GUARD_SEGMENTS); i++) {
        const struct segment *segment = &core->segments.items[i];
        if (segment->start > sp && segment->start - sp > OVERRUN_LIMIT)
            break;
        if (segment->dumped && (segment->flags & PF_W))
            return segment;
    }
    return NULL;
}

/* mlock and madvise on a local variable cut a stack's mapping into several. */
static uint64_t end_of_pieces(const struct core *core, const struct segment *first)
{
    const struct segment *last = first, *end = core->segments.items + core->segments.count;
    while (last + 1 < end && last - first < STACK_PIECES && last[1].start == last->end &&
           (last[1].flags & PF_W) && !core_mapping_at(core, last[1].start))
        last++;
    return last->end;
}

/* The first stack ends with the auxiliary vector's data, and a thread's with its own TLS. */
static bool top_of_own_stack(const struct core *core, const struct core_thread *thread,
                             uint64_t *top)
{
    return thread->tid == core->process.pid ? core_auxv(core, AT_RANDOM, top)
                                            : arch_thread_pointer(core->arch, &thread->notes, top);
}

struct range live_stack(const struct core *core, const struct core_thread *thread, uint64_t sp,
                        bool *certain)
{
    const struct segment *segment = dumped_stack_segment(core, sp), *last;
    *certain = false;
    if (!segment)
        return (struct range){0};
    uint64_t below = thread == core->threads.items ? BELOW_CRASH : core->arch->red_zone, top;
    struct range range = range_around(MAX(sp, segment->start), below, STACK_LIMIT);
    range.start = MAX(range.start, segment->start);
    uint64_t end = end_of_pieces(core, segment);
    if (core_auxv(core, AT_RANDOM, &top) && top >= segment->start && top < end &&
        (last = core_segment_at(core, top))) {
        end = last->end;
        *certain = true;
    } else if (arch_thread_pointer(core->arch, &thread->notes, &top) && top >= range.start &&
               top < MIN(end, range.end)) {
        end = top;
        *certain = thread->tid != core->process.pid;
    }
    if (!*certain) {
        uint64_t size = MIN(end, segment->end) - range.start;
        size = size > OWN_MAPPING_LIMIT ? STACK_IN_HEAP : MAX(size, STACK_IN_HEAP);
        end = range.start + MIN(size, end - range.start);
    }
    range.end = MIN(range.end, end);
    return range;
}

static void add_registers(struct thread_walk *walk, const struct registers *registers)
{
    struct roots *roots = &walk->selection->roots[walk->kind];
    struct arena *arena = walk->selection->store.arena;
    uint64_t value;
    (void)ARRAY_PUSH(arena, &roots->registers, registers->pc);
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if (registers_get(registers, slot, &value))
            (void)ARRAY_PUSH(arena, &roots->registers, value);
}

static void add_stack(struct thread_walk *walk, uint64_t sp)
{
    for (size_t i = 0; i < walk->stack_count; i++)
        if (walk->stack_pointers[i] == sp)
            return;
    if (walk->stack_count < STACKS_PER_THREAD)
        walk->stack_pointers[walk->stack_count++] = sp;
}

/* Adds the stacks that signals have interrupted to run a handler on this one. Returns the address
 * of the last frame that did so, or 0. */
static uint64_t find_interrupted_stacks(struct thread_walk *walk, struct range stack)
{
    const struct arch *arch = walk->selection->store.core->arch;
    const struct memory *memory = &walk->selection->store.memory;
    uint64_t start = stack.start - stack.start % SIGNAL_FRAME_ALIGNMENT, last = 0, sp;
    for (uint64_t offset = 0; offset < MIN(stack.end - start, SIGNAL_FRAME_SEARCHED);
         offset += SIGNAL_FRAME_ALIGNMENT) {
        struct register_origin origin = {.notes = &walk->thread->notes};
        struct signal_frame frame;
        if (!arch->recognise_signal_frame(memory, start + offset, &origin) ||
            !arch->read_signal_frame(&origin, memory, &frame) ||
            !registers_get(&frame.interrupted, arch->sp_slot, &sp))
            continue;
        sp &= arch->address_mask;
        if (sp < stack.start || sp >= stack.end) {
            add_stack(walk, sp);
            last = start + offset;
        }
    }
    return last;
}

static void keep_stacks(struct thread_walk *walk, uint64_t sp)
{
    add_stack(walk, sp);
    for (size_t i = 0; i < walk->stack_count && walk->selection->stacks_size < ALL_STACKS_LIMIT;
         i++) {
        bool certain;
        struct range stack = live_stack(walk->selection->store.core, walk->thread,
                                        walk->stack_pointers[i], &certain);
        walk->selection->stacks_size += stack.end - stack.start;
        uint64_t entered_at = find_interrupted_stacks(walk, stack);
        if (entered_at && !certain)
            stack.end = MIN(stack.end, entered_at + SIGNAL_FRAME_SIZE);
        selection_keep_root(walk->selection, walk->kind, stack);
        if (!certain)
            walk->others[walk->other_count++] = stack;
    }
}

/* Extends `used` down to an address on the thread's own stack, unless nothing is stored there: a
 * pointer to a stack's limit says nothing of its frames. */
static void extend_own_stack(const struct thread_walk *walk, uint64_t address, struct range *used)
{
    static const uint8_t zeros[GRANULE];
    uint8_t bytes[GRANULE];
    struct page_store *store = &walk->selection->store;
    address &= store->core->arch->address_mask;
    if (address >= used->start || used->end - address > STACK_LIMIT)
        return;
    bool certain;
    live_stack(store->core, walk->thread, address, &certain);
    if (certain && memory_read(&store->memory, address, bytes, sizeof bytes) &&
        memcmp(bytes, zeros, sizeof bytes) != 0)
        used->start = address;
}

/* A function that has switched stacks, as for a fiber or a deep recursion, holds the way back in a
 * register or on the new stack. So the thread's own is kept from the lowest pointer into it. */
static void keep_own_stack(const struct thread_walk *walk, const struct registers *registers)
{
    struct selection *selection = walk->selection;
    const struct core *core = selection->store.core;
    const struct memory *memory = &selection->store.memory;
    uint64_t top, value;
    if (selection->stacks_size >= ALL_STACKS_LIMIT || !top_of_own_stack(core, walk->thread, &top))
        return;
    struct range used = {top, top};
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if (registers_get(registers, slot, &value))
            extend_own_stack(walk, value, &used);
    for (const struct range *other = walk->others; other < walk->others + walk->other_count;
         other++)
        for (uint64_t at = other->start - other->start % memory->word_size;
             at < other->end && other->end - at >= memory->word_size; at += memory->word_size)
            if (memory_read_word(memory, at, &value))
                extend_own_stack(walk, value, &used);
    if (used.start == top)
        return;
    bool certain;
    used = live_stack(core, walk->thread, used.start, &certain);
    selection->stacks_size += used.end - used.start;
    selection_keep_root(selection, walk->kind, used);
}

/* HWASan's history of a thread's frames is a ring. A thread-local word points into it, and has its
 * size in pages, a power of two, in place of a tag. */
static void keep_frame_history(struct page_store *store, struct range thread_local)
{
    uint64_t mask = store->core->arch->address_mask, word;
    if (store->memory.word_size != 8 || mask == UINT64_MAX)
        return;
    for (uint64_t at = roundup(thread_local.start, 8);
         at < thread_local.end && memory_read_word(&store->memory, at, &word); at += 8) {
        uint64_t size = (word >> 56) * STORE_PAGE;
        if (size && size <= HISTORY_LIMIT && powerof2(size) && !(word & size))
            store_keep(store, range_around(word & mask & -size, 0, size));
    }
}

static void keep_thread_local_data(const struct thread_walk *walk)
{
    const struct core *core = walk->selection->store.core;
    const struct segment *segment;
    uint64_t pointer, size = MIN(walk->selection->static_tls_size + KIB, TLS_LIMIT);
    if (!arch_thread_pointer(core->arch, &walk->thread->notes, &pointer) ||
        !(segment = core_segment_at(core, pointer)))
        return;
    struct range range = core->arch->tls_layout == TLS_ABOVE_POINTER
                             ? range_around(pointer, CONTROL_BLOCK_SIZE, size)
                             : range_around(pointer, size, CONTROL_BLOCK_SIZE);
    selection_keep_root(walk->selection,
                        walk->kind == ROOT_CRASHED_THREAD ? ROOT_CRASHED_TLS : ROOT_GLOBALS,
                        range_clip(range, segment));
    uint64_t vector; /* by which a thread pointer that the notes lack is recognised */
    struct page_store *store = &walk->selection->store;
    if (walk->thread->notes.found_thread_pointer &&
        memory_read_word(&store->memory, pointer + core->arch->tls_vector_at, &vector))
        store_keep(store, range_around(vector, 0, 4 * core->arch->word_size));
    keep_frame_history(store, range_clip(range, segment));
}

static void keep_thread(struct selection *selection, const struct core_thread *thread)
{
    struct page_store *store = &selection->store;
    const struct arch *arch = store->core->arch;
    struct thread_walk walk = {.selection = selection,
                               .thread = thread,
                               .kind = thread == store->core->threads.items ? ROOT_CRASHED_THREAD
                                                                            : ROOT_OTHER_THREADS};
    struct registers registers;
    struct system_call call;
    uint64_t sp;
    if (!arch->load_registers(&thread->notes, &registers))
        return;
    add_registers(&walk, &registers);
    if (registers_get(&registers, arch->sp_slot, &sp))
        keep_stacks(&walk, sp & arch->address_mask);
    if (walk.other_count == walk.stack_count)
        keep_own_stack(&walk, &registers);
    keep_thread_local_data(&walk);

    /* The system call is told by its instruction, which lies in a file that is not read here. So
     * whatever may be a futex's address is kept. */
    uint64_t lock = 0;
    if (arch->system_call(&thread->notes, &store->memory, &call))
        lock = call.arguments[0];
    else
        registers_get(&registers, arch->argument_slots[0], &lock);
    store_keep(store, range_around(lock & arch->address_mask, LOCK_SIZE, LOCK_SIZE));
}

void select_threads(struct selection *selection)
{
    const struct core *core = selection->store.core;
    core_find_thread_pointers(core, selection->store.source);
    for (size_t i = 0; i < core->threads.count; i++)
        keep_thread(selection, &core->threads.items[i]);

    /* The command line, even if no thread is on the first stack any more. */
    uint64_t top;
    const struct segment *segment;
    if (core_auxv(core, AT_RANDOM, &top) && (segment = core_segment_at(core, top)))
        store_keep(&selection->store,
                   range_clip(range_around(top, STORE_PAGE, ARGUMENTS_LIMIT), segment));
}
