#include "module/dwo_image.h"

#include "base/file.h"

#include <sys/mman.h>

/* Doubles as the image's table of section names, the last being the table's own. */
static const char NAMES[DWO_SECTION_COUNT + 1][24] = {
    [DWO_INFO] = ".debug_info.dwo",         [DWO_TYPES] = ".debug_types.dwo",
    [DWO_ABBREV] = ".debug_abbrev.dwo",     [DWO_LINE] = ".debug_line.dwo",
    [DWO_LOC] = ".debug_loc.dwo",           [DWO_LOCLISTS] = ".debug_loclists.dwo",
    [DWO_RNGLISTS] = ".debug_rnglists.dwo", [DWO_STR_OFFSETS] = ".debug_str_offsets.dwo",
    [DWO_STR] = ".debug_str.dwo",           [DWO_SECTION_COUNT] = ".shstrtab",
};

const char *dwo_section_name(enum dwo_section section)
{
    return NAMES[section];
}

struct dwo_image dwo_image_create(struct arena *arena)
{
    struct dwo_image image;
    for (size_t i = 0; i < DWO_SECTION_COUNT; i++)
        image.sections[i] = output_to_string(arena);
    return image;
}

void dwo_image_append(struct dwo_image *image, enum dwo_section section, struct bytes bytes)
{
    if (bytes.size)
        output_bytes(&image->sections[section], bytes.start, bytes.size);
}

static bool add_section(Elf *elf, size_t name, uint32_t type, const void *bytes, size_t size)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = section ? elf_newdata(section) : NULL;
    GElf_Shdr header = {.sh_name = name * sizeof NAMES[0], .sh_type = type, .sh_addralign = 1};
    if (!data)
        return false;
    *data = (Elf_Data){.d_buf = (void *)bytes,
                       .d_size = size,
                       .d_type = ELF_T_BYTE,
                       .d_align = 1,
                       .d_version = EV_CURRENT};
    return gelf_update_shdr(section, &header);
}

static bool fill(Elf *elf, const struct dwo_image *image, const struct elf_file *like)
{
    GElf_Ehdr model;
    if (!gelf_getehdr(like->elf, &model) || !gelf_newehdr(elf, model.e_ident[EI_CLASS]))
        return false;
    GElf_Ehdr header = {
        .e_type = ET_REL, .e_machine = model.e_machine, .e_version = EV_CURRENT, .e_shstrndx = 1};
    memcpy(header.e_ident, model.e_ident, EI_NIDENT);
    if (!gelf_update_ehdr(elf, &header) ||
        !add_section(elf, DWO_SECTION_COUNT, SHT_STRTAB, NAMES, sizeof NAMES))
        return false;
    for (size_t i = 0; i < DWO_SECTION_COUNT; i++) {
        const struct output *section = &image->sections[i];
        if (section->failure ||
            (section->size && !add_section(elf, i, SHT_PROGBITS, section->bytes, section->size)))
            return false;
    }
    return elf_update(elf, ELF_C_WRITE) > 0;
}

int dwo_image_write(const struct dwo_image *image, const struct elf_file *like)
{
    int fd = memfd_create("dwo", MFD_CLOEXEC);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_WRITE, NULL);
    if (!elf || !fill(elf, image, like))
        file_close(&fd);
    elf_end(elf);
    return fd;
}
