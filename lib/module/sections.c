#include "module/sections.h"

#include "base/text.h"
#include "target/elf_fields.h"

#include <sys/mman.h>
#include <unistd.h>

enum { SECTION_ALIGNMENT = 64, GNU_HEADER_SIZE = 12, MAX_PACKED_SECTIONS = 4096 };
/* Deflate cannot pack tighter than 1032 to 1, and DWARF comes nowhere near that with zstd. */
static const uint64_t MAX_PLAIN_SIZE = 32ULL << 30, MAX_RATIO = 1032;

/* The changes that a table needs, besides those for the file's packed sections. */
struct plan {
    size_t word_size;
    bool big_endian;
    ARRAY(size_t) hidden;
    size_t abbreviations_index;
    uint64_t abbreviations_size; /* once expanded */
};

static const char *section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

/* "info" for .debug_info and .zdebug_info; "" for a section that is not DWARF. */
static const char *dwarf_part(const char *name)
{
    if (text_starts_with(name, ".debug_"))
        return name + strlen(".debug_");
    return text_starts_with(name, ".zdebug_") ? name + strlen(".zdebug_") : "";
}

static bool is_unused(const char *part)
{
    return text_starts_with(part, "mac") || text_starts_with(part, "pub") ||
           text_starts_with(part, "gnu_pub");
}

static struct bytes contents(const struct elf_file *file, const GElf_Shdr *header)
{
    if (header->sh_type == SHT_NOBITS || header->sh_offset > file->mapped_size ||
        header->sh_size > file->mapped_size - header->sh_offset)
        return (struct bytes){0};
    return (struct bytes){file->bytes + header->sh_offset, header->sh_size};
}

static struct packed_section read_packed(const struct elf_file *file, const struct plan *plan,
                                         size_t index, const GElf_Shdr *header)
{
    struct bytes bytes = contents(file, header);
    struct cursor cursor = cursor_over(bytes.start, bytes.size, plan->big_endian);
    struct packed_section packed = {.index = index, .position = file->room_size};
    if (header->sh_flags & SHF_COMPRESSED) {
        packed.method = cursor_unsigned(&cursor, 4);
        packed.plain_size = cursor_unsigned_at(&cursor, plan->word_size, plan->word_size);
        cursor_seek(&cursor, 3 * plan->word_size);
    } else { /* "ZLIB", and the size in big-endian order */
        cursor.big_endian = true;
        packed.method = ELFCOMPRESS_ZLIB;
        packed.plain_size = cursor_unsigned_at(&cursor, 4, 8);
        cursor_seek(&cursor, GNU_HEADER_SIZE);
    }
    if (cursor.failed || packed.plain_size > MAX_PLAIN_SIZE - file->room_size ||
        packed.plain_size > MAX_RATIO * bytes.size) {
        packed.method = 0; /* expanding it will fail, and be reported */
        packed.plain_size = 0;
    } else {
        packed.offset = header->sh_offset + cursor.offset;
        packed.size = cursor_remaining(&cursor);
    }
    return packed;
}

/* Returns its size once expanded. */
static uint64_t add_packed(struct elf_file *file, struct packed_section packed, struct arena *arena)
{
    if (file->packed.count < MAX_PACKED_SECTIONS && ARRAY_PUSH(arena, &file->packed, packed))
        file->room_size += roundup(packed.plain_size, SECTION_ALIGNMENT);
    return packed.plain_size;
}

/* .gnu_debugaltlink holds a path and a build ID. .debug_sup holds a version, whether the file is
 * itself the supplement, a path, and the size and bytes of a checksum that both files carry. */
static void read_alt_link(struct elf_file *file, const struct plan *plan, struct bytes section,
                          bool is_supplement, struct arena *arena)
{
    struct cursor cursor = cursor_over(section.start, section.size, plan->big_endian);
    bool is_target = is_supplement && cursor_unsigned_at(&cursor, 2, 1);
    cursor_seek(&cursor, is_supplement ? 3 : 0);
    const char *path = cursor_string(&cursor);
    size_t size = is_supplement ? cursor_uleb128(&cursor) : cursor_remaining(&cursor);
    const uint8_t *bytes = size && size <= BUILD_ID_MAX_SIZE ? cursor_take(&cursor, size) : NULL;
    struct build_id id = {bytes ? (const uint8_t *)arena_copy(arena, bytes, size) : NULL, size};
    if (is_target && id.bytes)
        file->supplement_id = id;
    else
        file->alt_link = (struct alt_link){path && id.bytes ? arena_strdup(arena, path) : NULL, id,
                                           is_supplement};
}

static void survey_section(struct elf_file *file, struct plan *plan, size_t index,
                           const GElf_Shdr *header, struct arena *arena)
{
    const char *name = section_name(file->elf, header), *part = dwarf_part(name);
    file->has_symtab |= header->sh_type == SHT_SYMTAB;
    file->has_mini_debug_info |= strcmp(name, ".gnu_debugdata") == 0;
    file->has_dwarf |= strcmp(part, "info") == 0 || strcmp(part, "info.dwo") == 0;
    file->has_debug_frame |= strcmp(part, "frame") == 0;

    bool is_link = strcmp(name, ".gnu_debugaltlink") == 0 || strcmp(part, "sup") == 0;
    bool is_packed = *part && (name[1] == 'z' || header->sh_flags & SHF_COMPRESSED);
    uint64_t size = contents(file, header).size;
    if (is_link)
        read_alt_link(file, plan, is_packed ? (struct bytes){0} : contents(file, header), *part,
                      arena);
    else if (is_packed && strcmp(part, "names") == 0)
        file->packed_names = read_packed(file, plan, index, header);
    else if (is_packed && !is_unused(part))
        size = add_packed(file, read_packed(file, plan, index, header), arena);
    /* A packed section is shown again once it has been given room. */
    if (is_link || is_packed)
        (void)ARRAY_PUSH(arena, &plan->hidden, index);
    if (strcmp(part, "abbrev") == 0) {
        plan->abbreviations_index = index;
        plan->abbreviations_size = size;
    }
}

/* Moves the file to where there is address space after it, which costs no memory until it is used.
 * If there is none to be had, the file serves without its compressed sections. */
static void make_room(struct elf_file *file, uint64_t size)
{
    size_t page_size = getpagesize(), file_pages = roundup(file->size, page_size);
    size_t total = file_pages + roundup(size, page_size) + page_size;
    uint8_t *area = total <= UINT32_MAX || file->bytes[EI_CLASS] == ELFCLASS64
                        ? elf_file_allocate(total)
                        : NULL;
    if (!area)
        return;
    if (mremap(file->bytes, file_pages, file_pages, MREMAP_MAYMOVE | MREMAP_FIXED, area) != area) {
        munmap(area, total);
        return;
    }
    file->bytes = area;
    file->room = area + file_pages;
    file->mapped_size = total;
}

static uint8_t *header_at(const struct elf_file *file, const struct plan *plan, size_t index)
{
    return file->bytes + file->section_table_offset + index * ELF_SIZE(plan, Shdr);
}

static void rewrite_header(const struct plan *plan, uint8_t *header, uint32_t type, uint64_t offset,
                           uint64_t size)
{
    size_t word = plan->word_size;
    bool big = plan->big_endian;
    uint64_t flags = ELF_FIELD(plan, header, Shdr, sh_flags) & ~(uint64_t)SHF_COMPRESSED;
    bytes_store(header + ELF_OFFSET(plan, Shdr, sh_type), 4, big, type);
    bytes_store(header + ELF_OFFSET(plan, Shdr, sh_flags), word, big, flags);
    bytes_store(header + ELF_OFFSET(plan, Shdr, sh_offset), word, big, offset);
    bytes_store(header + ELF_OFFSET(plan, Shdr, sh_size), word, big, size);
    bytes_store(header + ELF_OFFSET(plan, Shdr, sh_addralign), word, big, 1);
}

static void rewrite_table(struct elf_file *file, const struct plan *plan)
{
    /* The cache maps whole pages over the expanded sections, so the abbreviations come after. */
    uint64_t expanded_size = roundup(file->room_size, getpagesize());
    uint64_t spare_size = file->alt_link.is_supplement ? 2 * plan->abbreviations_size : 0;
    if (file->packed.count || spare_size)
        make_room(file, expanded_size + spare_size);
    for (size_t i = 0; i < plan->hidden.count; i++)
        rewrite_header(plan, header_at(file, plan, plan->hidden.items[i]), SHT_NOBITS, 0, 0);
    if (!file->room)
        return;
    uint64_t room = file->room - file->bytes;
    for (size_t i = 0; i < file->packed.count; i++) {
        const struct packed_section *packed = &file->packed.items[i];
        rewrite_header(plan, header_at(file, plan, packed->index), SHT_PROGBITS,
                       room + packed->position, packed->plain_size);
    }
    if (spare_size) {
        uint8_t *header = header_at(file, plan, plan->abbreviations_index);
        GElf_Shdr own = {.sh_offset = ELF_FIELD(plan, header, Shdr, sh_offset),
                         .sh_size = ELF_FIELD(plan, header, Shdr, sh_size)};
        file->abbreviations = contents(file, &own);
        rewrite_header(plan, header, SHT_PROGBITS, room + expanded_size, spare_size);
    }
}

static bool save_table(struct elf_file *file, const struct plan *plan, struct arena *arena)
{
    GElf_Ehdr header;
    size_t count;
    if (!gelf_getehdr(file->elf, &header) || elf_getshdrnum(file->elf, &count) != 0 ||
        header.e_shoff > file->size || count > (file->size - header.e_shoff) / ELF_SIZE(plan, Shdr))
        return false;
    size_t size = count * ELF_SIZE(plan, Shdr);
    const char *copy = arena_copy(arena, file->bytes + header.e_shoff, size);
    file->section_table = (struct bytes){(const uint8_t *)copy, size};
    file->section_table_offset = header.e_shoff;
    return copy != NULL;
}

bool sections_prepare(struct elf_file *file, struct arena *arena)
{
    struct plan plan = {.word_size = file->bytes[EI_CLASS] == ELFCLASS64 ? 8 : 4,
                        .big_endian = file->bytes[EI_DATA] == ELFDATA2MSB};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_NOBITS)
            file->debug_only |= (header.sh_flags & SHF_EXECINSTR) && header.sh_size;
        else
            survey_section(file, &plan, elf_ndxscn(section), &header, arena);
    }
    if (!plan.hidden.count)
        return true;
    if (!save_table(file, &plan, arena))
        return false;
    elf_end(file->elf);
    rewrite_table(file, &plan);
    file->elf = elf_memory((char *)file->bytes, file->mapped_size);
    return file->elf != NULL;
}

struct bytes elf_file_next_section(const struct elf_file *file, const char *name,
                                   Elf_Scn **position)
{
    const char *part = dwarf_part(name);
    GElf_Shdr header;
    while ((*position = elf_nextscn(file->elf, *position)) && gelf_getshdr(*position, &header)) {
        const char *found = section_name(file->elf, &header);
        if (strcmp(found, name) == 0 || (*part && strcmp(dwarf_part(found), part) == 0))
            return contents(file, &header);
    }
    return (struct bytes){0};
}

struct bytes elf_file_section(const struct elf_file *file, const char *name)
{
    Elf_Scn *position = NULL;
    return elf_file_next_section(file, name, &position);
}
