#include "module/elf_file.h"

#include "base/cursor.h"
#include "base/text.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SECTION_ALIGNMENT = 64, GNU_HEADER_SIZE = 12, MAX_PACKED_SECTIONS = 4096 };
/* Deflate cannot pack tighter than 1032 to 1, and DWARF comes nowhere near that with zstd. */
static const uint64_t MAX_PLAIN_SIZE = 32ULL << 30, MAX_RATIO = 1032;

static const char *section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, header->sh_name) : NULL;
    return name ? name : "";
}

/* "info" for .debug_info and .zdebug_info; NULL for a section that is not DWARF. */
static const char *dwarf_part(const char *name)
{
    if (text_starts_with(name, ".debug_"))
        return name + strlen(".debug_");
    return text_starts_with(name, ".zdebug_") ? name + strlen(".zdebug_") : NULL;
}

static bool is_unused(const char *part)
{
    return text_starts_with(part, "mac") || text_starts_with(part, "pub") ||
           text_starts_with(part, "gnu_pub") || strcmp(part, "names") == 0;
}

static struct bytes contents(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t limit = file->expanded ? file->mapped_size : file->size;
    if (header->sh_type == SHT_NOBITS || header->sh_offset > limit ||
        header->sh_size > limit - header->sh_offset)
        return (struct bytes){0};
    return (struct bytes){file->bytes + header->sh_offset, header->sh_size};
}

static void hide(Elf_Scn *section, GElf_Shdr *header)
{
    header->sh_type = SHT_NOBITS;
    header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(section, header);
}

static void add_packed(struct elf_file *file, Elf_Scn *section, const GElf_Shdr *header,
                       struct arena *arena)
{
    struct bytes bytes = contents(file, header);
    struct cursor cursor =
        cursor_over(bytes.start, bytes.size, file->bytes[EI_DATA] == ELFDATA2MSB);
    struct packed_section packed = {.index = elf_ndxscn(section), .type = header->sh_type};
    if (header->sh_flags & SHF_COMPRESSED) {
        size_t word_size = file->bytes[EI_CLASS] == ELFCLASS64 ? 8 : 4;
        packed.method = cursor_unsigned(&cursor, 4);
        packed.plain_size = cursor_unsigned_at(&cursor, word_size, word_size);
        cursor_seek(&cursor, 3 * word_size);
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
    packed.position = file->room_size;
    if (file->packed.count < MAX_PACKED_SECTIONS && ARRAY_PUSH(arena, &file->packed, packed))
        file->room_size += roundup(packed.plain_size, SECTION_ALIGNMENT);
}

static bool is_packed(const char *name, const GElf_Shdr *header)
{
    return dwarf_part(name) && header->sh_type != SHT_NOBITS &&
           (name[1] == 'z' || header->sh_flags & SHF_COMPRESSED);
}

static void survey_sections(struct elf_file *file, struct arena *arena)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_NOBITS) {
            file->debug_only |= (header.sh_flags & SHF_EXECINSTR) && header.sh_size;
            continue;
        }
        const char *name = section_name(file->elf, &header), *part = dwarf_part(name);
        file->has_symtab |= header.sh_type == SHT_SYMTAB;
        file->has_mini_debug_info |= strcmp(name, ".gnu_debugdata") == 0;
        file->has_dwarf |= part && (strcmp(part, "info") == 0 || strcmp(part, "info.dwo") == 0);
        file->has_debug_frame |= part && strcmp(part, "frame") == 0;
        if (is_packed(name, &header) && !is_unused(part))
            add_packed(file, section, &header, arena);
    }
}

static void hide_sections(struct elf_file *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = section_name(file->elf, &header);
        bool is_alt_link = strcmp(name, ".gnu_debugaltlink") == 0;
        if (is_alt_link)
            file->alt_link = contents(file, &header);
        if (is_alt_link || is_packed(name, &header))
            hide(section, &header);
    }
}

/* Moves the file to where there is address space after it. That costs no memory until it is used.
 * If there is none to be had, the file serves without its compressed sections. */
static bool make_room(struct elf_file *file)
{
    size_t page_size = getpagesize(), file_pages = roundup(file->size, page_size);
    size_t total = file_pages + roundup(file->room_size, page_size) + page_size;
    uint8_t *area = elf_file_allocate(total);
    if (!area)
        return true;
    if (mremap(file->bytes, file_pages, file_pages, MREMAP_MAYMOVE | MREMAP_FIXED, area) != area) {
        munmap(area, total);
        return true;
    }
    /* libelf's handle still points to the old place, but ending it does not look there. */
    elf_end(file->elf);
    file->bytes = area;
    file->room = area + file_pages;
    file->mapped_size = total;
    file->elf = elf_memory((char *)area, total);
    return file->elf != NULL;
}

static bool load(struct elf_file *file, struct arena *arena)
{
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)file->bytes, file->size);
    if (elf_kind(file->elf) != ELF_K_ELF)
        return false;
    survey_sections(file, arena);
    if (file->packed.count && !make_room(file))
        return false;
    for (size_t i = 0; i < file->packed.count; i++)
        file->packed.items[i].section = elf_getscn(file->elf, file->packed.items[i].index);
    hide_sections(file);
    return layout_from_elf(file->elf, arena, &file->layout);
}

uint8_t *elf_file_allocate(size_t size)
{
    void *image = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return image == MAP_FAILED ? NULL : image;
}

struct elf_file *elf_file_adopt(uint8_t *image, size_t size, struct arena *arena)
{
    struct elf_file *file = ARENA_NEW(arena, struct elf_file);
    if (!file) {
        munmap(image, size);
        return NULL;
    }
    *file = (struct elf_file){.root = -1, .bytes = image, .size = size, .mapped_size = size};
    if (load(file, arena))
        return file;
    elf_file_close(file);
    errno = ENOEXEC;
    return NULL;
}

struct elf_file *elf_file_open(int fd, struct arena *arena)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return NULL;
    if (status.st_size < (off_t)sizeof(Elf64_Ehdr)) {
        errno = ENOEXEC;
        return NULL;
    }
    /* Writable, for libelf's changes to section headers and libdwfl's relocations. */
    void *image =
        mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
    struct elf_file *file =
        image == MAP_FAILED ? NULL : elf_file_adopt(image, status.st_size, arena);
    if (file)
        file->status = status;
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    dwfl_end(file->session);
    elf_end(file->elf);
    munmap(file->bytes, file->mapped_size);
}

bool elf_file_is_for(const struct elf_file *file, const struct arch *arch)
{
    GElf_Ehdr header;
    return gelf_getehdr(file->elf, &header) && header.e_machine == arch->machine &&
           header.e_ident[EI_CLASS] == (arch->word_size == 8 ? ELFCLASS64 : ELFCLASS32) &&
           header.e_ident[EI_DATA] == (arch->big_endian ? ELFDATA2MSB : ELFDATA2LSB);
}

struct bytes elf_file_next_section(const struct elf_file *file, const char *name,
                                   Elf_Scn **position)
{
    const char *wanted_part = dwarf_part(name);
    GElf_Shdr header;
    while ((*position = elf_nextscn(file->elf, *position)) && gelf_getshdr(*position, &header)) {
        const char *found = section_name(file->elf, &header), *part = dwarf_part(found);
        if (strcmp(found, name) == 0 || (wanted_part && part && strcmp(part, wanted_part) == 0))
            return contents(file, &header);
    }
    return (struct bytes){0};
}

struct bytes elf_file_section(const struct elf_file *file, const char *name)
{
    Elf_Scn *position = NULL;
    return elf_file_next_section(file, name, &position);
}

#define CALLBACK_PARAMETERS Dwfl_Module *handle, void **file, const char *name, Dwarf_Addr base
#pragma GCC diagnostic ignored "-Wunused-parameter"

static int give_elf(CALLBACK_PARAMETERS, char **path, Elf **elf)
{
    /* A second reference, for libdwfl to end. */
    *elf = elf_begin(-1, ELF_C_READ, ((struct elf_file *)*file)->elf);
    return -1;
}

static int give_no_debug_file(CALLBACK_PARAMETERS, const char *path, const char *link,
                              GElf_Word checksum, char **found)
{
    return -1;
}

/* Every section of a relocatable file stays at 0, where readelf and llvm-symbolizer show it. */
static int give_section_address(CALLBACK_PARAMETERS, const char *section, GElf_Word index,
                                const GElf_Shdr *header, Dwarf_Addr *address)
{
    *address = 0;
    return DWARF_CB_OK;
}

Dwfl_Module *elf_file_handle(struct elf_file *file)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = give_elf,
                                             .find_debuginfo = give_no_debug_file,
                                             .section_address = give_section_address};
    if (file->session)
        return file->handle;
    file->session = dwfl_begin(&callbacks);
    if (!file->session)
        return NULL;
    /* This is the start that libdwfl takes for a bias of 0. */
    const struct layout *layout = &file->layout;
    uint64_t start =
        layout->loads.count ? layout->loads.items[0].address & -layout->load_alignment : 0;
    file->handle = dwfl_report_module(file->session, "", start, UINT64_MAX);
    dwfl_report_end(file->session, NULL, NULL);
    void **user_data;
    if (dwfl_module_info(file->handle, &user_data, NULL, NULL, NULL, NULL, NULL, NULL))
        *user_data = file;
    return file->handle;
}
