/* The ELF header and the program headers. */
#include "base/file.h"
#include "core/loader.h"
#include "target/elf_fields.h"

#include <elf.h>
#include <inttypes.h>

enum { SEGMENT_LIMIT = 1 << 22, HEADERS_PER_READ = 256, FIRST_BYTES = 512 };

#define FIELD(loader, bytes, type, field) ELF_FIELD(&(loader)->core->memory, bytes, type, field)

/* With PN_XNUM the count is in a section header at the very end, which a cut core has lost. The
 * kernel puts the notes right after the program headers, so their offset tells it too. */
static uint64_t extended_header_count(const struct loader *loader, const uint8_t *header)
{
    uint8_t bytes[sizeof(Elf64_Shdr)];
    uint64_t section = FIELD(loader, header, Ehdr, e_shoff);
    ssize_t size = ELF_SIZE(&loader->core->memory, Shdr);
    if (section && file_read_at(loader->fd, section, bytes, size) == size)
        return FIELD(loader, bytes, Shdr, sh_info);
    uint64_t table = FIELD(loader, header, Ehdr, e_phoff);
    size = ELF_SIZE(&loader->core->memory, Phdr);
    if (file_read_at(loader->fd, table, bytes, size) == size &&
        FIELD(loader, bytes, Phdr, p_type) == PT_NOTE)
        return (FIELD(loader, bytes, Phdr, p_offset) - table) / size;
    return PN_XNUM;
}

static bool add_header(struct loader *loader, const uint8_t *bytes, size_t *damaged)
{
    uint64_t type = FIELD(loader, bytes, Phdr, p_type);
    uint64_t offset = FIELD(loader, bytes, Phdr, p_offset);
    uint64_t dumped = FIELD(loader, bytes, Phdr, p_filesz);
    uint64_t start = FIELD(loader, bytes, Phdr, p_vaddr),
             size = FIELD(loader, bytes, Phdr, p_memsz);
    if (type != PT_NOTE && (type != PT_LOAD || size == 0))
        return true;
    if (dumped > INT64_MAX || offset > INT64_MAX - dumped ||
        (type == PT_LOAD && (dumped > size || start + size < start))) {
        ++*damaged;
        return true;
    }
    uint64_t present = offset < loader->file_size ? MIN(dumped, loader->file_size - offset) : 0;
    if (dumped)
        loader->intended_size = MAX(loader->intended_size, offset + dumped);
    if (type == PT_NOTE)
        return ARRAY_PUSH(loader->arena, &loader->note_extents,
                          (struct note_extent){offset, present});
    return ARRAY_PUSH(loader->arena, &loader->core->segments,
                      (struct segment){start, start + size, offset, dumped, present,
                                       FIELD(loader, bytes, Phdr, p_flags)});
}

/* Returns how many were dropped: where two segments claim an address, neither can be trusted more,
 * but the first keeps the report going. */
static size_t sort_segments(struct core *core)
{
    struct segment *segments = core->segments.items;
    size_t count = core->segments.count, kept = 0;
    array_sort_by_key(segments, count, sizeof *segments);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || segments[i].start >= segments[kept - 1].end)
            segments[kept++] = segments[i];
    core->segments.count = kept;
    return count - kept;
}

static bool read_program_headers(struct loader *loader, uint64_t table, uint64_t count)
{
    uint8_t bytes[HEADERS_PER_READ * sizeof(Elf64_Phdr)];
    size_t entry_size = ELF_SIZE(&loader->core->memory, Phdr), damaged = 0;
    for (uint64_t first = 0; first < count; first += HEADERS_PER_READ) {
        size_t size = MIN(count - first, HEADERS_PER_READ) * entry_size;
        ssize_t got = file_read_at(loader->fd, table + first * entry_size, bytes, size);
        if (got < 0)
            return error_set_errno(loader->error, "cannot read %s", loader->name);
        if ((size_t)got < size)
            return error_set(loader->error, ERROR_FORMAT,
                             "%s is truncated inside its program headers, before any thread's "
                             "registers; raise 'ulimit -c', or copy it again",
                             loader->name);
        for (size_t at = 0; at < size; at += entry_size)
            if (!add_header(loader, bytes + at, &damaged))
                return error_set_no_memory(loader->error);
    }
    damaged += sort_segments(loader->core);
    if (damaged)
        warnings_add(loader->warnings, "core_damaged",
                     "%zu of the core's program headers are impossible or overlap, and were "
                     "ignored; if the file was copied, copy it again",
                     damaged);
    return true;
}

bool loader_read_headers(struct loader *loader)
{
    uint8_t header[FIRST_BYTES];
    ssize_t size = file_read_at(loader->fd, 0, header, sizeof header);
    if (size < 0)
        return error_set_errno(loader->error, "cannot read %s", loader->name);
    if (!loader_identify(loader, header, size))
        return false;
    loader->core->memory.word_size = header[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    loader->core->memory.big_endian = header[EI_DATA] == ELFDATA2MSB;
    loader->machine = FIELD(loader, header, Ehdr, e_machine);

    uint64_t count = FIELD(loader, header, Ehdr, e_phnum);
    if (count == PN_XNUM)
        count = extended_header_count(loader, header);
    if (count > SEGMENT_LIMIT)
        return error_set(loader->error, ERROR_LIMIT,
                         "%s claims %" PRIu64
                         " segments, and the limit is %d; it is probably damaged",
                         loader->name, count, SEGMENT_LIMIT);
    if (count == 0 ||
        FIELD(loader, header, Ehdr, e_phentsize) != ELF_SIZE(&loader->core->memory, Phdr))
        return error_set(loader->error, ERROR_FORMAT,
                         "%s is damaged: its ELF header describes no usable program headers",
                         loader->name);
    return read_program_headers(loader, FIELD(loader, header, Ehdr, e_phoff), count);
}
