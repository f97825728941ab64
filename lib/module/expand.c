#include "module/expand.h"

#include "module/two_threads.h"

#include <errno.h>
#include <libdeflate.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <zstd.h>

/* ELFCOMPRESS_ZSTD and MADV_POPULATE_WRITE, which older headers lack. */
enum { METHOD_ZSTD = 2, POPULATE_WRITE = 23 };

/* Sections are taken in turn by two threads. .debug_info is usually over half of the work, and
 * cannot be divided, so more would not help. */
struct work {
    struct elf_file *file;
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

static void *inflate_sections(void *context)
{
    struct work *work = context;
    struct elf_file *file = work->file;
    for (size_t i; !work->failure && (i = work->next++) < file->packed.count;) {
        const struct packed_section *section = &file->packed.items[i];
        int failure =
            expand_section(section, file->bytes + section->offset, file->room + section->position);
        if (failure)
            work->failure = failure;
        work->finished++;
    }
    populate_room(work);
    return NULL;
}

static bool inflate_all(struct elf_file *file)
{
    struct work work = {.file = file};
    madvise(file->room, file->room_size, MADV_HUGEPAGE); /* spares a fault for every 4 KiB */
    two_threads_run(inflate_sections, &work, file->room_size);
    errno = work.failure;
    return !work.failure;
}

static bool fill_room(struct elf_file *file, struct cache *cache)
{
    errno = ENOMEM;
    if (!file->room)
        return false;
    if (cache_load(cache, file))
        return true;
    if (!inflate_all(file))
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

bool expand_sections(struct elf_file *file, struct cache *cache)
{
    if (file->expanded || !file->packed.count)
        return true;
    file->expanded = fill_room(file, cache);
    int cause = errno;
    for (size_t i = 0; i < file->packed.count && !file->expanded; i++)
        hide(file, &file->packed.items[i]);
    errno = cause;
    return file->expanded;
}
