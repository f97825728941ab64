#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SHARED_BLOCK_SIZE = 64 << 10,
    /* From this size on an allocation has a block to itself, so that growing it wastes nothing. */
    OWN_BLOCK_THRESHOLD = 8 << 10,
    ALIGNMENT = alignof(max_align_t),
    BLOCKS_OF_A_LARGE_ARENA = 32,
    HUGE_PAGE_SIZE = 2 << 20,
    POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE, which older headers lack */
};

struct arena_block {
    struct arena_block *previous, *next;
    size_t rank, size; /* of a shared block: how many there were before it, and its bytes */
    alignas(max_align_t) char bytes[];
};

static void *fail(struct arena *arena)
{
    arena->failed = true;
    return NULL;
}

/* A fault for every 4 KiB is a third of the time that a large core takes to unwind. */
static void ask_for_huge_pages(struct arena_block *block, size_t size)
{
    size_t lead = (uintptr_t)block % getpagesize();
    if (size >= 2 * (size_t)HUGE_PAGE_SIZE)
        madvise((char *)block - lead, lead + sizeof *block + size, MADV_HUGEPAGE);
}

static struct arena_block *link_block(struct arena *arena, struct arena_block *block, size_t size)
{
    if (!block)
        return fail(arena);
    *block = (struct arena_block){.next = arena->blocks, .size = size};
    if (block->next)
        block->next->previous = block;
    arena->blocks = block;
    arena->block_changes++;
    return block;
}

static struct arena_block *add_block(struct arena *arena, size_t size, bool zeroed)
{
    if (size > PTRDIFF_MAX - sizeof(struct arena_block))
        return fail(arena);
    size_t total = sizeof(struct arena_block) + size;
    struct arena_block *block = zeroed ? calloc(1, total) : malloc(total);
    if (block)
        ask_for_huge_pages(block, size);
    return link_block(arena, block, size);
}

/* A large arena will go on to fill it. Where there are no huge pages, one call that populates it is
 * still cheaper than its faults. Aligning it takes twice its address space, so under a limit a
 * small block may be had where this cannot. */
static struct arena_block *add_huge_block(struct arena *arena)
{
    struct arena_block *block = aligned_alloc(HUGE_PAGE_SIZE, HUGE_PAGE_SIZE);
    if (!block)
        return add_block(arena, SHARED_BLOCK_SIZE, false);
    madvise(block, HUGE_PAGE_SIZE, MADV_HUGEPAGE);
    madvise(block, HUGE_PAGE_SIZE, POPULATE_WRITE);
    return link_block(arena, block, HUGE_PAGE_SIZE - sizeof *block);
}

static void start_shared_block(struct arena *arena, struct arena_block *block)
{
    arena->current = block;
    arena->next = block->bytes;
    arena->end = block->bytes + block->size;
    ASAN_POISON_MEMORY_REGION(block->bytes, block->size);
}

static inline size_t padded_size(size_t size)
{
    return size ? (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : ALIGNMENT;
}

static inline void *take_from_current(struct arena *arena, size_t size, bool zeroed)
{
    char *bytes = arena->next;
    arena->next += padded_size(size);
    ASAN_UNPOISON_MEMORY_REGION(bytes, size);
    return zeroed ? memset(bytes, 0, size) : bytes;
}

/* Not inlined, so that the common case needs no stack frame. */
__attribute__((noinline)) static void *take_from_new(struct arena *arena, size_t size, bool zeroed)
{
    if (size >= OWN_BLOCK_THRESHOLD) {
        struct arena_block *own = add_block(arena, size, zeroed);
        return own ? own->bytes : NULL;
    }
    size_t rank = arena->current ? arena->current->rank + 1 : 0;
    struct arena_block *block = rank < BLOCKS_OF_A_LARGE_ARENA
                                    ? add_block(arena, SHARED_BLOCK_SIZE, false)
                                    : add_huge_block(arena);
    if (!block)
        return NULL;
    block->rank = rank;
    start_shared_block(arena, block);
    return take_from_current(arena, size, zeroed);
}

static inline void *take(struct arena *arena, size_t size, bool zeroed)
{
    bool fits = size < OWN_BLOCK_THRESHOLD && arena->next &&
                padded_size(size) <= (size_t)(arena->end - arena->next);
    return fits ? take_from_current(arena, size, zeroed) : take_from_new(arena, size, zeroed);
}

void *arena_alloc(struct arena *arena, uint64_t count, uint64_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return fail(arena);
    return take(arena, total, true);
}

__attribute__((noinline)) static void *move(struct arena *arena, void *old, size_t old_size,
                                            size_t new_size)
{
    if (old_size < OWN_BLOCK_THRESHOLD) {
        void *bytes = take(arena, new_size, false);
        return bytes ? memcpy(bytes, old, old_size) : NULL;
    }
    if (new_size > PTRDIFF_MAX - sizeof(struct arena_block))
        return fail(arena);
    struct arena_block *block =
        realloc((char *)old - offsetof(struct arena_block, bytes), sizeof *block + new_size);
    if (!block)
        return fail(arena);
    *(block->previous ? &block->previous->next : &arena->blocks) = block;
    if (block->next)
        block->next->previous = block;
    arena->block_changes++;
    ask_for_huge_pages(block, new_size);
    return block->bytes;
}

void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t new_size)
{
    return old_size ? move(arena, old, old_size, new_size) : take(arena, new_size, false);
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = size < SIZE_MAX ? take(arena, size + 1, false) : fail(arena);
    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
    return arena_copy(arena, string, strlen(string));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char first_try[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(first_try, sizeof first_try, format, arguments);
    char *text = length < 0 ? fail(arena) : take(arena, (size_t)length + 1, false);
    if (text && (size_t)length < sizeof first_try)
        memcpy(text, first_try, (size_t)length + 1);
    else if (text)
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

uint64_t arena_growth(const struct arena *arena)
{
    return (uint64_t)arena->block_changes * HUGE_PAGE_SIZE - (arena->end - arena->next);
}

static void free_blocks_except(struct arena *arena, const struct arena_block *kept)
{
    for (struct arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        if (block != kept)
            free(block);
    }
}

__attribute__((noinline)) static void keep_one_block(struct arena *arena)
{
    /* Under ASan each reset poisons the whole block, which would take too long for a huge one. */
    struct arena_block *kept =
        arena->current && arena->current->size == SHARED_BLOCK_SIZE ? arena->current : NULL;
    free_blocks_except(arena, kept);
    arena->blocks = arena->current = kept;
    arena->next = arena->end = NULL;
    if (kept) {
        kept->previous = kept->next = NULL;
        kept->rank = 0;
    }
}

void arena_reset(struct arena *arena)
{
    if (arena->blocks && (arena->blocks != arena->current || arena->blocks->next))
        keep_one_block(arena);
    if (arena->current)
        start_shared_block(arena, arena->current);
}

void arena_destroy(struct arena *arena)
{
    free_blocks_except(arena, NULL);
    *arena = (struct arena){0};
}
