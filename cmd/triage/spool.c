#include "cmd/triage/spool.h"

#include "base/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_ITEMS = 16384, WINDOW_ITEMS = 32 };

/* A sorted chunk, of which a few items are in memory. */
struct spool_run {
    uint64_t next, end; /* those still in the file */
    char *window, *at;
    size_t left;
};

static bool check(struct spool *spool, bool succeeded)
{
    if (!succeeded && !spool->failure)
        spool->failure = errno ? errno : EIO;
    return !spool->failure;
}

static bool read_items(struct spool *spool, uint64_t first, size_t count, char *out)
{
    size_t size = count * spool->item_size;
    return check(spool,
                 file_read_at(spool->fd, first * spool->item_size, out, size) == (ssize_t)size);
}

static bool write_chunk(struct spool *spool, uint64_t first, size_t count)
{
    if (!spool->has_file)
        spool->has_file = (spool->fd = file_create_temporary()) >= 0;
    return check(spool, spool->has_file && file_write_at(spool->fd, first * spool->item_size,
                                                         spool->chunk, count * spool->item_size));
}

void spool_add(struct spool *spool, const void *item)
{
    if (!spool->chunk)
        spool->chunk = arena_alloc(spool->arena, CHUNK_ITEMS, spool->item_size);
    if (!check(spool, spool->chunk != NULL) || !spool->chunk)
        return;
    memcpy(spool->chunk + spool->count++ % CHUNK_ITEMS * spool->item_size, item, spool->item_size);
    if (spool->count % CHUNK_ITEMS == 0)
        write_chunk(spool, spool->count - CHUNK_ITEMS, CHUNK_ITEMS);
}

/* False when the run is used up. */
static bool refill(struct spool *spool, struct spool_run *run)
{
    run->left = MIN(run->end - run->next, WINDOW_ITEMS);
    run->at = run->window;
    run->next += run->left;
    return run->left && read_items(spool, run->next - run->left, run->left, run->window);
}

static void sink(struct spool *spool, size_t at)
{
    struct spool_run **heap = spool->heap.items, *run = heap[at];
    for (size_t child; (child = 2 * at + 1) < spool->heap.count; at = child) {
        child += child + 1 < spool->heap.count &&
                 spool->compare(heap[child + 1]->at, heap[child]->at) < 0;
        if (spool->compare(heap[child]->at, run->at) >= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = run;
}

/* Sorts what is in `chunk`, and makes a run of it. */
static void add_run(struct spool *spool, uint64_t first, size_t count)
{
    struct spool_run *run = ARENA_NEW(spool->arena, struct spool_run);
    if (!check(spool, run && ARRAY_PUSH(spool->arena, &spool->heap, run)) || !run)
        return;
    qsort(spool->chunk, count, spool->item_size, spool->compare);
    *run = (struct spool_run){.at = spool->chunk, count};
    if (!spool->has_file)
        return;
    *run = (struct spool_run){first, first + count,
                              .window = arena_alloc(spool->arena, WINDOW_ITEMS, spool->item_size)};
    (void)(check(spool, run->window != NULL) && write_chunk(spool, first, count) &&
           refill(spool, run));
}

void spool_sort(struct spool *spool)
{
    uint64_t in_file = spool->count - spool->count % CHUNK_ITEMS;
    if (spool->count > in_file)
        add_run(spool, in_file, spool->count - in_file);
    for (uint64_t first = 0; first < in_file && read_items(spool, first, CHUNK_ITEMS, spool->chunk);
         first += CHUNK_ITEMS)
        add_run(spool, first, CHUNK_ITEMS);
    for (size_t i = spool->heap.count / 2; !spool->failure && i-- > 0;)
        sink(spool, i);
}

const void *spool_next(struct spool *spool)
{
    if (spool->has_given && !spool->failure) {
        struct spool_run *run = spool->heap.items[0];
        run->at += spool->item_size;
        if (--run->left == 0 && !refill(spool, run))
            spool->heap.items[0] = spool->heap.items[--spool->heap.count];
        if (spool->heap.count)
            sink(spool, 0);
    }
    spool->has_given = spool->heap.count && !spool->failure;
    return spool->has_given ? spool->heap.items[0]->at : NULL;
}

bool spool_close(struct spool *spool, struct error *error)
{
    if (spool->has_file)
        file_close(&spool->fd);
    spool->has_file = false;
    errno = spool->failure;
    return !spool->failure ||
           error_set_errno(error, "cannot keep the list of crashes (set TMPDIR to a folder with "
                                  "more room)");
}
