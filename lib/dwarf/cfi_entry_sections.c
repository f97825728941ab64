#include "dwarf/cfi_entry_sections.h"

#include "dwarf/relocation.h"

#include <dwarf.h>

/* Compilers write one of each. Every one costs a pass over the section headers. */
enum { MAX_SECTIONS = 64 };

struct search {
    const struct arch *arch;
    struct arena *arena;
    struct warnings *warnings;
    struct cfi_sections *found;
    bool has_debug_frame;
};

static uint64_t symbol_address(Elf *elf, Elf_Data *symbols, size_t index)
{
    GElf_Sym symbol;
    GElf_Shdr home;
    if (!gelf_getsym(symbols, index, &symbol))
        return 0;
    bool in_section = symbol.st_shndx != SHN_UNDEF && symbol.st_shndx < SHN_LORESERVE &&
                      gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home);
    return symbol.st_value + (in_section ? home.sh_addr : 0);
}

/* libdwfl applies only absolute relocations, and .eh_frame's are relative. Whatever its type, each
 * refers to its symbol plus its addend. */
static void read_relocations(struct arena *arena, Elf *elf, size_t target, struct cfi_section *out)
{
    ARRAY(struct cfi_relocation) list = {0};
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)))
        if (gelf_getshdr(section, &header) && relocation_is_section(&header) &&
            header.sh_info == target)
            break;
    if (!section)
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
    GElf_Rela item;
    for (int i = 0; relocation_read(data, i, &item); i++) {
        if (header.sh_type == SHT_REL && item.r_offset < out->size &&
            out->size - item.r_offset >= 4)
            item.r_addend =
                sign_extend(bytes_load(out->bytes + item.r_offset, 4, out->arch->big_endian), 32);
        uint64_t value = symbol_address(elf, symbols, GELF_R_SYM(item.r_info)) + item.r_addend;
        if (GELF_R_TYPE(item.r_info) &&
            !ARRAY_PUSH(arena, &list, (struct cfi_relocation){item.r_offset, value}))
            return;
    }
    array_sort_by_key(list.items, list.count, sizeof *list.items);
    out->relocations = list.items;
    out->relocation_count = list.count;
}

static void add_section(struct search *search, Elf *elf, Elf_Scn *section, const GElf_Shdr *header,
                        bool is_eh_frame)
{
    const char *name = is_eh_frame ? ".eh_frame" : ".debug_frame";
    Elf_Data *data = elf_getdata(section, NULL);
    search->has_debug_frame |= !is_eh_frame;
    const char *problem = !data || !data->d_buf               ? "it lies outside the file"
                          : header->sh_flags & SHF_COMPRESSED ? "it cannot be decompressed"
                          : search->found->list.count == MAX_SECTIONS
                              ? "there are too many such sections"
                              : NULL;
    if (problem) {
        warnings_add(search->warnings, "cfi_unreadable", "%s is not listed: %s", name, problem);
        return;
    }
    struct cfi_section found = {
        .name = name,
        .is_eh_frame = is_eh_frame,
        .arch = search->arch,
        .bytes = data->d_buf,
        .size = data->d_size,
        .address = header->sh_addr,
    };
    GElf_Ehdr file_header;
    if (gelf_getehdr(elf, &file_header) && file_header.e_type == ET_REL)
        read_relocations(search->arena, elf, elf_ndxscn(section), &found);
    (void)ARRAY_PUSH(search->arena, &search->found->list, found);
}

static void search_file(struct search *search, Elf *elf, bool with_eh_frame)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name || header.sh_type == SHT_NOBITS || header.sh_size == 0)
            continue;
        if (with_eh_frame && strcmp(name, ".eh_frame") == 0)
            add_section(search, elf, section, &header, true);
        else if (strcmp(name, ".debug_frame") == 0 || strcmp(name, ".zdebug_frame") == 0)
            add_section(search, elf, section, &header, false);
    }
}

static bool has_overlapping_code(Elf *elf)
{
    GElf_Ehdr file_header;
    GElf_Shdr header;
    size_t count = 0;
    if (!gelf_getehdr(elf, &file_header) || file_header.e_type != ET_REL)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        count +=
            gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR && header.sh_size;
    return count > 1;
}

void cfi_sections_find(struct module *module, const struct arch *arch, struct arena *arena,
                       struct warnings *warnings, struct cfi_sections *out)
{
    *out = (struct cfi_sections){.code_overlaps = has_overlapping_code(module_elf(module))};
    struct search search = {arch, arena, warnings, out, false};
    search_file(&search, module_elf(module), true);
    if (!search.has_debug_frame)
        search_file(&search, module_debug_frame_elf(module), false);
}

/* Stores an FDE's start as a linker would. */
static void link_fde(const struct cfi_section *section, const struct cfi_entry *fde)
{
    static const uint8_t SIZES[8] = {
        [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    uint8_t encoding = fde->cie.address_encoding;
    uint64_t offset = fde->offset + (fde->dwarf64 ? 20 : 8);
    unsigned size = SIZES[encoding & 7];
    if ((encoding & 0xf0) == DW_EH_PE_pcrel && size && offset + size <= section->size)
        bytes_store((uint8_t *)section->bytes + offset, size, section->arch->big_endian,
                    fde->start - (section->address + offset));
}

void cfi_sections_link(const struct cfi_sections *sections)
{
    for (size_t i = 0; i < sections->list.count; i++) {
        struct cfi_entry_reader reader = {.section = &sections->list.items[i]};
        for (struct cfi_entry entry;
             reader.section->relocation_count && cfi_entry_next(&reader, &entry);)
            if (entry.kind == CFI_ENTRY_FDE)
                link_fde(reader.section, &entry);
    }
}
