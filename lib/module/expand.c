#include "module/expand.h"

#include "module/second_thread.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <zstd.h>

/* ELFCOMPRESS_ZSTD and MADV_POPULATE_WRITE, which older headers lack. */
enum { METHOD_ZSTD = 2, POPULATE_WRITE = 23 };

/* Two threads share the sections. The largest, .debug_info, is usually over half of the work and
 * cannot be divided, so more would not help. */
struct work {
    struct elf_file *file;
    size_t largest;
    atomic_bool is_largest_taken;
    atomic_size_t next, finished;
    atomic_int failure; /* an errno */
};

int expand_section(const struct packed_section *section, const uint8_t *in, uint8_t *out)
{
    if (section->method == METHOD_ZSTD) {
        size_t size = ZSTD_decompress(out, section->plain_size, in, section->size);
        return size == section->plain_size ? 0 : EBADMSG;
    }
    if (section->method != ELFCOMPRESS_ZLIB)
        return EBADMSG;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return ENOMEM;
    enum libdeflate_result result =
        libdeflate_zlib_decompress(decompressor, in, section->size, out, section->plain_size, NULL);
    libdeflate_free_decompressor(decompressor);
    return result == LIBDEFLATE_SUCCESS ? 0 : EBADMSG;
}

/* Up to a third of the time goes to the kernel's clearing of fresh pages. The thread that runs out
 * of sections first has that done for the other, a step at a time, since a damaged section may
 * claim gigabytes. */
static void populate_room(struct work *work)
{
    enum { STEP = 2 << 20 };
    const struct elf_file *file = work->file;
    for (uint64_t at = 0; at < file->room_size && work->finished < file->packed.count; at += STEP)
        if (work->failure ||
            madvise(file->room + at, MIN(file->room_size - at, STEP), POPULATE_WRITE) != 0)
            return;
}

static void inflate_one(struct work *work, size_t index)
{
    struct elf_file *file = work->file;
    const struct packed_section *section = &file->packed.items[index];
    int failure =
        expand_section(section, file->bytes + section->offset, file->room + section->position);
    if (failure)
        work->failure = failure;
    work->finished++;
}

static void inflate_smaller(struct work *work)
{
    for (size_t i; !work->failure && (i = work->next++) < work->file->packed.count;)
        if (i != work->largest)
            inflate_one(work, i);
}

static void *inflate_largest_first(void *context)
{
    struct work *work = context;
    if (!work->failure && !atomic_exchange(&work->is_largest_taken, true))
        inflate_one(work, work->largest);
    inflate_smaller(work);
    populate_room(work);
    return NULL;
}

static bool inflate_all(struct elf_file *file, struct pastime pastime)
{
    struct work work = {.file = file};
    for (size_t i = 0; i < file->packed.count; i++)
        if (file->packed.items[i].plain_size > file->packed.items[work.largest].plain_size)
            work.largest = i;
    madvise(file->room, file->room_size, MADV_HUGEPAGE); /* spares a fault for every 4 KiB */
    struct second_thread thread =
        second_thread_start(inflate_largest_first, &work, file->room_size);
    inflate_smaller(&work);
    if (pastime.run)
        pastime.run(pastime.module);
    inflate_largest_first(&work);
    second_thread_join(thread);
    errno = work.failure;
    return !work.failure;
}

static bool fill_room(struct elf_file *file, struct cache *cache, struct pastime pastime)
{
    errno = ENOMEM;
    if (!file->room)
        return false;
    if (cache_load(cache, file))
        return true;
    if (!inflate_all(file, pastime))
        return false;
    cache_store(cache, file);
    return true;
}

static void hide(const struct elf_file *file, const struct packed_section *packed)
{
    Elf_Scn *section = elf_getscn(file->elf, packed->index);
    GElf_Shdr header;
    if (gelf_getshdr(section, &header)) {
        header.sh_type = SHT_NOBITS;
        gelf_update_shdr(section, &header);
    }
}

bool expand_sections(struct elf_file *file, struct cache *cache, struct pastime pastime)
{
    if (file->expanded || !file->packed.count)
        return true;
    file->expanded = fill_room(file, cache, pastime);
    int cause = errno;
    for (size_t i = 0; i < file->packed.count && !file->expanded; i++)
        hide(file, &file->packed.items[i]);
    errno = cause;
    return file->expanded;
}
