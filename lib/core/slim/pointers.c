/* The memory that a slim core keeps because something points to it. There are no types to go by:
 * any word that is the address of dumped memory counts as a pointer.
 *
 * Pointers are followed breadth first from four kinds of root. Each kind may spend the budget up
 * to its share, which includes those before it, and what is left goes round again:
 * - the crashed thread's thread-local data, which leads to a C++ exception: 25%
 * - its registers, then its stack from the innermost frame: 75%
 * - the other threads' registers and stacks: 87.5%
 * - global data: 100%
 *
 * A pointer keeps 512 bytes. It keeps up to 32 KiB, in pieces that each wait their turn, where
 * glibc's chunk header, a length or an end pointer beside it, or a run of text says that the
 * object is larger.
 */
#include "base/cursor.h"
#include "core/slim/selection.h"

#include <elf.h>

#define OBJECT_LIMIT (32 * KIB)

enum {
    BEFORE_OBJECT = 32, /* the allocator's header, or a string's length */
    FIRST_PIECE = 512,
    UNKNOWN_OBJECT = 128, /* searched for pointers when nothing tells the size */
    QUEUE_LIMIT = 1 << 15,
};

/* How much of the budget may be spent once each kind of root has had its first turn, in eighths. */
static const unsigned SHARES[ROOT_KINDS] = {2, 6, 7, 8};

_Static_assert((int)ROOT_KINDS == (int)STORE_WALKS, "each kind of root has a walk of its own");

/* An object is kept in pieces that double, each waiting its turn, so that one large array does not
 * crowd out many small objects. */
struct visit {
    uint64_t object;
    uint32_t size; /* 0 if unknown */
    uint32_t done;
};

/* A breadth-first walk from one kind of root. */
struct walk {
    struct page_store *store;
    enum root_kind kind;
    ARRAY(struct visit) queue;
    size_t next;
    struct map seen;
};

static bool is_full(const struct walk *walk)
{
    return walk->queue.count >= QUEUE_LIMIT || walk->store->arena->failed;
}

/* The word after a pointer is often its end, as in std::vector, or a length, as in std::string. */
static void add_pointer(struct walk *walk, uint64_t pointer, uint64_t following)
{
    const struct core *core = walk->store->core;
    pointer &= core->arch->address_mask;
    following &= core->arch->address_mask;
    const struct segment *segment = dumped_segment_at(core, pointer);
    if (!segment || is_full(walk) || map_get(&walk->seen, pointer) ||
        !map_put(&walk->seen, walk->store->arena, pointer, walk))
        return;
    uint64_t size = following > pointer && following <= segment->end ? following - pointer
                    : following <= segment->end - pointer && following < pointer ? following
                                                                                 : 0;
    (void)ARRAY_PUSH(walk->store->arena, &walk->queue,
                     (struct visit){pointer, MIN(size, OBJECT_LIMIT), 0});
}

static void add_pointers_in_line(struct walk *walk, uint64_t line, const uint8_t *bytes,
                                 struct range own)
{
    const struct memory *memory = &walk->store->memory;
    size_t word = memory->word_size;
    for (size_t at = 0; at < STORE_LINE; at += word) {
        uint64_t value = bytes_load(bytes + at, word, memory->big_endian), following = 0;
        if (value < STORE_PAGE || (value >= own.start && value < own.end) ||
            !dumped_segment_at(walk->store->core, value & walk->store->core->arch->address_mask))
            continue;
        memory_read_word(memory, line + at + word, &following);
        add_pointer(walk, value, following);
    }
}

/* Objects overlap, so each line is searched only once. */
static void add_pointers_in(struct walk *walk, struct range range)
{
    for (uint64_t index = range.start / STORE_LINE;
         range.start < range.end && index <= (range.end - 1) / STORE_LINE && !is_full(walk);
         index++) {
        uint64_t line = index * STORE_LINE, bit = UINT64_C(1) << (index % 64);
        struct stored_page *page = store_page(walk->store, line);
        if (!page) /* nor is the rest of its granule known */
            index |= GRANULE / STORE_LINE - 1;
        if (!page || (page->searched[walk->kind] & bit))
            continue;
        page->searched[walk->kind] |= bit;
        add_pointers_in_line(walk, line, page->bytes + line % STORE_PAGE, range);
    }
}

/* glibc's malloc has a chunk's size, and three flags, in the word before it. 0 if that cannot be.
 */
static uint64_t chunk_size(const struct page_store *store, uint64_t object,
                           const struct segment *segment)
{
    uint64_t word = store->memory.word_size, size;
    if (object % (2 * word) || !memory_read_word(&store->memory, object - word, &size))
        return 0;
    size &= ~UINT64_C(7);
    bool plausible =
        size >= 4 * word && size % (2 * word) == 0 && size - 2 * word <= segment->end - object;
    return plausible ? size - word : 0;
}

static void take_piece(struct walk *walk, struct visit visit)
{
    struct page_store *store = walk->store;
    const struct segment *segment = dumped_segment_at(store->core, visit.object);
    uint64_t before = 0, start = visit.object + visit.done, size = MAX(visit.done, FIRST_PIECE);
    if (visit.done == 0) {
        /* An address in generated code is best understood from the start of its function. */
        before = segment->flags & PF_X ? STORE_PAGE / 4 : BEFORE_OBJECT;
        uint64_t allocated = chunk_size(store, visit.object, segment);
        if (visit.size < FIRST_PIECE)
            visit.size = MAX(visit.size, MIN(allocated, OBJECT_LIMIT));
    }
    store_keep(store, range_clip(range_around(start, before, size), segment));

    uint64_t known = MAX(visit.size, UNKNOWN_OBJECT);
    if (known > visit.done)
        add_pointers_in(walk,
                        range_clip(range_around(start, 0, MIN(size, known - visit.done)), segment));
    visit.done += size;
    if (visit.done < OBJECT_LIMIT && !is_full(walk) && visit.done < segment->end - visit.object &&
        (visit.done < visit.size || store_has_text(store, start + size - GRANULE, GRANULE)))
        (void)ARRAY_PUSH(store->arena, &walk->queue, visit);
}

static void walk_until(struct walk *walk, uint64_t kept_size)
{
    while (walk->next < walk->queue.count && walk->store->kept_size < kept_size)
        take_piece(walk, walk->queue.items[walk->next++]);
}

void select_pointed_to(struct selection *selection, uint64_t budget)
{
    struct walk walks[ROOT_KINDS];
    uint64_t start = selection->store.kept_size;
    budget = MIN(budget, ~start);
    for (size_t kind = 0; kind < ROOT_KINDS; kind++) {
        const struct roots *roots = &selection->roots[kind];
        walks[kind] = (struct walk){.store = &selection->store, .kind = kind};
        for (size_t i = 0; i < roots->registers.count; i++)
            add_pointer(&walks[kind], roots->registers.items[i], 0);
        for (size_t i = 0; i < roots->ranges.count; i++)
            add_pointers_in(&walks[kind], roots->ranges.items[i]);
        walk_until(&walks[kind], start + budget / 8 * SHARES[kind]);
    }
    for (size_t kind = ROOT_CRASHED_THREAD; kind < ROOT_KINDS; kind++)
        walk_until(&walks[kind], start + budget);
}
