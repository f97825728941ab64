#include "module/elf_file.h"

#include "module/sections.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static bool load(struct elf_file *file, struct arena *arena)
{
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)file->bytes, file->size);
    if (elf_kind(file->elf) != ELF_K_ELF || !sections_prepare(file, arena) ||
        !layout_from_elf(file->elf, arena, &file->layout))
        return false;
    if (!file->layout.build_id.size)
        file->layout.build_id = file->supplement_id;
    return true;
}

uint8_t *elf_file_allocate(uint64_t size)
{
    if (size != (size_t)size)
        return NULL;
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
    if (status.st_size != (ssize_t)status.st_size) { /* on a 32-bit host */
        errno = EFBIG;
        return NULL;
    }
    /* Writable, for our changes to section headers and libdwfl's relocations. */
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
    if (file->names_room)
        munmap(file->names_room, file->packed_names.plain_size);
}

bool elf_file_is_for(const struct elf_file *file, const struct arch *arch)
{
    GElf_Ehdr header;
    return gelf_getehdr(file->elf, &header) && header.e_machine == arch->machine &&
           header.e_ident[EI_CLASS] == (arch->word_size == 8 ? ELFCLASS64 : ELFCLASS32) &&
           header.e_ident[EI_DATA] == (arch->big_endian ? ELFDATA2MSB : ELFDATA2LSB);
}

void elf_file_read(const struct elf_file *file, size_t offset, void *out, size_t size)
{
    memcpy(out, file->bytes + offset, size);
    size_t table = file->section_table_offset;
    size_t start = MAX(offset, table), end = MIN(offset + size, table + file->section_table.size);
    if (start < end)
        memcpy((char *)out + (start - offset), file->section_table.start + (start - table),
               end - start);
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
