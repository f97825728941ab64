/* Writing the kept memory as an ELF core: headers, notes, then the loads, in one pass. */
#include "base/file.h"
#include "core/slim/note.h"
#include "core/slim/selection.h"

#include <elf.h>

#define FLUSH_SIZE (256 * KIB)

struct header {
    uint64_t address, memory_size, file_size;
    uint32_t type, flags;
};

struct writer {
    struct page_store *store;
    const struct core *core;
    ARRAY(struct header) headers; /* the note's first */
    struct output out;
    int fd;
};

static void put(struct writer *writer, size_t size, uint64_t number)
{
    slim_put(&writer->out, writer->core, size, number);
}

static void add_load(struct writer *writer, struct header load, bool may_join)
{
    struct header *last = &writer->headers.items[writer->headers.count - 1];
    if (may_join && last->address + last->file_size == load.address) {
        last->file_size += load.file_size;
        last->memory_size += load.memory_size;
    } else {
        (void)ARRAY_PUSH(writer->store->arena, &writer->headers, load);
    }
}

/* A load for each run of kept memory, and as in the whole core for what was never dumped. */
static void plan_loads(struct writer *writer)
{
    const struct page_store *store = writer->store;
    size_t granule = 0, granule_count = store->pages.count * GRANULES_PER_PAGE;
    array_sort_by_key(store->pages.items, store->pages.count, sizeof *store->pages.items);
    for (size_t i = 0; i < writer->core->segments.count; i++) {
        const struct segment *segment = &writer->core->segments.items[i];
        size_t first = writer->headers.count;
        for (; granule < granule_count; granule++) {
            const struct indexed_page *entry = &store->pages.items[granule / GRANULES_PER_PAGE];
            uint64_t index = granule % GRANULES_PER_PAGE,
                     address = entry->address + index * GRANULE;
            if (address >= segment->end)
                break;
            if (entry->page->kept & (1u << index))
                add_load(writer,
                         (struct header){address, GRANULE, GRANULE, PT_LOAD, segment->flags},
                         writer->headers.count > first);
        }
        uint64_t rest = segment->start + segment->dumped;
        if (rest < segment->end)
            add_load(writer, (struct header){rest, segment->end - rest, 0, PT_LOAD, segment->flags},
                     writer->headers.count > first);
    }
}

/* Returns the offset that follows the program headers. A count too large for e_phnum goes into a
 * section header, which is put before them. */
static uint64_t put_elf_header(struct writer *writer)
{
    const struct arch *arch = writer->core->arch;
    size_t word = arch->word_size, count = writer->headers.count;
    bool wide = word == 8, extended = count >= PN_XNUM;
    size_t own_size = wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
    size_t entry_size = wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr);
    size_t section_size = !extended ? 0 : wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
    const uint8_t identity[EI_NIDENT] = {ELFMAG0,
                                         ELFMAG1,
                                         ELFMAG2,
                                         ELFMAG3,
                                         wide ? ELFCLASS64 : ELFCLASS32,
                                         arch->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
                                         EV_CURRENT};
    output_bytes(&writer->out, identity, sizeof identity);
    put(writer, 2, ET_CORE);
    put(writer, 2, arch->machine);
    put(writer, 4, EV_CURRENT);
    put(writer, word, 0);                       /* e_entry */
    put(writer, word, own_size + section_size); /* e_phoff */
    put(writer, word, extended ? own_size : 0); /* e_shoff */
    put(writer, 4, 0);                          /* e_flags */
    put(writer, 2, own_size);
    put(writer, 2, entry_size);
    put(writer, 2, MIN(count, PN_XNUM));
    put(writer, 2, section_size);
    put(writer, 2, extended); /* e_shnum */
    put(writer, 2, SHN_UNDEF);
    size_t size_at = wide ? offsetof(Elf64_Shdr, sh_size) : offsetof(Elf32_Shdr, sh_size);
    size_t info_at = wide ? offsetof(Elf64_Shdr, sh_info) : offsetof(Elf32_Shdr, sh_info);
    for (size_t at = 0; at < section_size; at += at == size_at ? word : 4)
        put(writer, at == size_at ? word : 4, at == info_at ? count : at == size_at);
    return own_size + section_size + count * entry_size;
}

static void put_program_header(struct writer *writer, const struct header *header, uint64_t offset)
{
    size_t word = writer->core->arch->word_size;
    put(writer, 4, header->type);
    if (word == 8)
        put(writer, 4, header->flags);
    put(writer, word, offset);
    put(writer, word, header->address);
    put(writer, word, 0);
    put(writer, word, header->file_size);
    put(writer, word, header->memory_size);
    if (word == 4)
        put(writer, 4, header->flags);
    /* libdwfl rounds a load's address down to this, or to a page if it is 1, but not its offset. */
    put(writer, word, header->type == PT_NOTE ? 4 : GRANULE);
}

static bool flush(struct writer *writer)
{
    size_t size = writer->out.size;
    writer->out.size = 0;
    return file_write(writer->fd, writer->out.bytes, size);
}

static bool write_memory(struct writer *writer)
{
    for (size_t i = 0; i < writer->store->pages.count; i++) {
        const struct stored_page *page = writer->store->pages.items[i].page;
        for (size_t index = 0; index < GRANULES_PER_PAGE; index++)
            if (page->kept & (1u << index))
                output_bytes(&writer->out, page->bytes + index * GRANULE, GRANULE);
        if (writer->out.size >= FLUSH_SIZE && !flush(writer))
            return false;
    }
    return flush(writer);
}

bool slim_file_write(struct page_store *store, int fd, struct error *error)
{
    struct writer writer = {
        .store = store, .core = store->core, .out = output_to_string(store->arena), .fd = fd};
    struct output notes = output_to_string(store->arena);
    slim_note_write_all(store->core, &notes);
    if (ARRAY_PUSH(store->arena, &writer.headers,
                   (struct header){.type = PT_NOTE, .file_size = notes.size}))
        plan_loads(&writer);
    if (store->arena->failed)
        return error_set_no_memory(error);

    uint64_t offset = put_elf_header(&writer);
    put_program_header(&writer, &writer.headers.items[0], offset);
    offset = roundup(offset + notes.size, GRANULE);
    for (size_t i = 1; i < writer.headers.count; offset += writer.headers.items[i++].file_size)
        put_program_header(&writer, &writer.headers.items[i], offset);
    static const uint8_t padding[GRANULE];
    output_bytes(&writer.out, notes.bytes, notes.size);
    output_bytes(&writer.out, padding, -writer.out.size % GRANULE);
    if (!write_memory(&writer))
        return error_set_errno(error, "cannot write the slim core");
    return !store->arena->failed || error_set_no_memory(error);
}
