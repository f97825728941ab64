#include "module/layout.h"

#include "base/cursor.h"
#include "base/text.h"
#include "target/elf_fields.h"

#include <elfutils/libdwelf.h>

enum { MAX_HEADERS = 256, MAX_NOTE_BYTES = 2048, MAX_DYNAMIC_ENTRIES = 4096 };

static void add_header(struct layout *layout, const GElf_Phdr *header, struct arena *arena)
{
    struct extent extent = {header->p_vaddr, header->p_memsz, header->p_offset,
                            MIN(header->p_filesz, header->p_memsz), header->p_flags};
    if (extent.address + extent.memory_size <= extent.address ||
        extent.offset + extent.file_size < extent.offset)
        return;
    if (header->p_type == PT_DYNAMIC) {
        layout->dynamic = extent;
    } else if (header->p_type == PT_TLS) {
        layout->tls = extent;
        layout->tls_alignment = MAX(header->p_align, 1);
    } else if (header->p_type == PT_LOAD) {
        if (!layout->loads.count)
            layout->load_alignment = header->p_align;
        if (!layout->loads.count || extent.address >= layout_end(layout))
            (void)ARRAY_PUSH(arena, &layout->loads, extent);
    }
}

static GElf_Phdr decode_header(const uint8_t *bytes, const struct arch *arch)
{
    return (GElf_Phdr){.p_type = ELF_FIELD(arch, bytes, Phdr, p_type),
                       .p_flags = ELF_FIELD(arch, bytes, Phdr, p_flags),
                       .p_offset = ELF_FIELD(arch, bytes, Phdr, p_offset),
                       .p_vaddr = ELF_FIELD(arch, bytes, Phdr, p_vaddr),
                       .p_filesz = ELF_FIELD(arch, bytes, Phdr, p_filesz),
                       .p_memsz = ELF_FIELD(arch, bytes, Phdr, p_memsz),
                       .p_align = ELF_FIELD(arch, bytes, Phdr, p_align)};
}

static struct build_id find_build_id(const struct memory *memory, uint64_t bias,
                                     const GElf_Phdr *header, struct arena *arena)
{
    uint8_t bytes[MAX_NOTE_BYTES];
    size_t size = memory_read_some(memory, bias + header->p_vaddr, bytes,
                                   MIN(header->p_filesz, sizeof bytes));
    size_t alignment = header->p_align == 8 ? 8 : 4;
    struct cursor notes = cursor_over(bytes, size, memory->big_endian);
    while (!notes.failed && cursor_remaining(&notes)) {
        uint64_t name_size = cursor_unsigned(&notes, 4), id_size = cursor_unsigned(&notes, 4);
        uint64_t type = cursor_unsigned(&notes, 4);
        const uint8_t *name = cursor_take(&notes, name_size);
        cursor_seek(&notes, roundup(notes.offset, alignment));
        const uint8_t *id = cursor_take(&notes, id_size);
        if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == sizeof "GNU" &&
            memcmp(name, "GNU", name_size) == 0 && id_size <= BUILD_ID_MAX_SIZE) {
            const uint8_t *copy = (const uint8_t *)arena_copy(arena, id, id_size);
            return (struct build_id){copy, copy ? id_size : 0};
        }
        cursor_seek(&notes, roundup(notes.offset, alignment));
    }
    return (struct build_id){0};
}

/* Go's linker lists no PT_NOTE for the build ID, but has the section table in the first page. */
static struct build_id find_build_id_by_section(const struct memory *memory,
                                                const struct arch *arch, const uint8_t *elf,
                                                uint64_t address, const struct layout *layout,
                                                struct arena *arena)
{
    uint64_t table = ELF_FIELD(arch, elf, Ehdr, e_shoff), size = ELF_SIZE(arch, Shdr);
    size_t count = MIN(ELF_FIELD(arch, elf, Ehdr, e_shnum), MAX_HEADERS);
    const struct extent *first = &layout->loads.items[0];
    struct build_id id = {0};
    uint8_t section[sizeof(Elf64_Shdr)];
    for (size_t i = 0; i < count && !id.size && table < first->offset + first->file_size &&
                       memory_read(memory, address + table + i * size, section, size);
         i++) {
        GElf_Phdr notes = {.p_vaddr = ELF_FIELD(arch, section, Shdr, sh_addr),
                           .p_filesz = ELF_FIELD(arch, section, Shdr, sh_size),
                           .p_align = ELF_FIELD(arch, section, Shdr, sh_addralign)};
        if (ELF_FIELD(arch, section, Shdr, sh_type) == SHT_NOTE && notes.p_vaddr)
            id = find_build_id(memory, address - layout_origin(layout), &notes, arena);
    }
    return id;
}

bool layout_from_memory(const struct memory *memory, const struct arch *arch, uint64_t address,
                        struct arena *arena, struct layout *out)
{
    uint8_t elf[sizeof(Elf64_Ehdr)], headers[MAX_HEADERS * sizeof(Elf64_Phdr)];
    size_t header_size = ELF_SIZE(arch, Phdr);
    if (!memory_read(memory, address, elf, sizeof elf) || memcmp(elf, ELFMAG, SELFMAG) != 0 ||
        ELF_FIELD(arch, elf, Ehdr, e_machine) != arch->machine ||
        ELF_FIELD(arch, elf, Ehdr, e_phentsize) != header_size)
        return false;
    struct layout layout = {.type = ELF_FIELD(arch, elf, Ehdr, e_type),
                            .header_count = ELF_FIELD(arch, elf, Ehdr, e_phnum),
                            .entry = ELF_FIELD(arch, elf, Ehdr, e_entry)};
    if ((layout.type != ET_EXEC && layout.type != ET_DYN) || layout.header_count > MAX_HEADERS ||
        !memory_read(memory, address + ELF_FIELD(arch, elf, Ehdr, e_phoff), headers,
                     layout.header_count * header_size))
        return false;

    for (size_t i = 0; i < layout.header_count; i++) {
        GElf_Phdr header = decode_header(headers + i * header_size, arch);
        add_header(&layout, &header, arena);
    }
    if (!layout.loads.count)
        return false;
    for (size_t i = 0; i < layout.header_count && !layout.build_id.size; i++) {
        GElf_Phdr header = decode_header(headers + i * header_size, arch);
        if (header.p_type == PT_NOTE)
            layout.build_id =
                find_build_id(memory, address - layout_origin(&layout), &header, arena);
    }
    if (!layout.build_id.size)
        layout.build_id = find_build_id_by_section(memory, arch, elf, address, &layout, arena);
    *out = layout;
    return true;
}

bool layout_from_elf(Elf *elf, struct arena *arena, struct layout *out)
{
    GElf_Ehdr elf_header;
    if (!gelf_getehdr(elf, &elf_header))
        return false;
    *out = (struct layout){
        .type = elf_header.e_type, .header_count = elf_header.e_phnum, .entry = elf_header.e_entry};
    GElf_Phdr header;
    for (int i = 0; i < MIN(out->header_count, MAX_HEADERS) && gelf_getphdr(elf, i, &header); i++)
        add_header(out, &header, arena);
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    if (size > 0 && size <= BUILD_ID_MAX_SIZE)
        out->build_id = (struct build_id){id, size};
    return true;
}

const struct extent *layout_load_at(const struct layout *layout, uint64_t address)
{
    const struct extent *load =
        array_find_at_or_before(layout->loads.items, layout->loads.count, sizeof *load, address);
    return load && address - load->address < load->memory_size ? load : NULL;
}

uint64_t layout_origin(const struct layout *layout)
{
    return layout->loads.items[0].address - layout->loads.items[0].offset;
}

uint64_t layout_end(const struct layout *layout)
{
    const struct extent *last = &layout->loads.items[layout->loads.count - 1];
    return last->address + last->memory_size;
}

bool layout_dynamic_value(const struct layout *layout, const struct memory *memory, uint64_t bias,
                          uint64_t tag, uint64_t *value)
{
    size_t entry_size = 2 * memory->word_size;
    size_t count = MIN(layout->dynamic.memory_size / entry_size, MAX_DYNAMIC_ENTRIES);
    for (size_t i = 0; i < count; i++) {
        uint64_t entry = bias + layout->dynamic.address + i * entry_size, found;
        if (!memory_read_word(memory, entry, &found) || found == DT_NULL)
            break;
        if (found == tag)
            return memory_read_word(memory, entry + memory->word_size, value);
    }
    return false;
}

bool build_id_equal(struct build_id a, struct build_id b)
{
    return a.size && a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

const char *build_id_text(struct arena *arena, struct build_id id)
{
    const char *text = text_hex_bytes(arena, id.bytes, id.size);
    return text ? text : "";
}
