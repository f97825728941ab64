/* Wrapping a few DWARF sections in an ELF image. */
#include "tests/fuzz/fuzz.h"

#include <dwarf.h>

static const char NAMES[] = "\0.shstrtab\0.debug_abbrev\0.debug_info\0.debug_line\0.debug_line_str";
enum { SECTION_COUNT = 6 };

void fuzz_put(struct output *out, const struct arch *arch, size_t size, uint64_t number)
{
    uint8_t bytes[8];
    bytes_store(bytes, size, arch->big_endian, number);
    output_bytes(out, bytes, size);
}

#define SET(header, field, value)                                                                  \
    bytes_store(&(header).field, sizeof(header).field, arch->big_endian, value)

static void put_headers(struct output *out, const struct arch *arch, const struct cursor *sections)
{
    Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                     arch->big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT}};
    SET(header, e_type, ET_EXEC);
    SET(header, e_machine, arch->machine);
    SET(header, e_shoff, sizeof header);
    SET(header, e_shentsize, sizeof(Elf64_Shdr));
    SET(header, e_shnum, SECTION_COUNT);
    SET(header, e_shstrndx, 1);
    output_bytes(out, &header, sizeof header);
    size_t offset = sizeof header + SECTION_COUNT * sizeof(Elf64_Shdr), name = 0;
    for (size_t i = 0; i < SECTION_COUNT; offset += sections[i++].size) {
        Elf64_Shdr section = {0};
        SET(section, sh_name, name);
        SET(section, sh_type, i == 0 ? SHT_NULL : i == 1 ? SHT_STRTAB : SHT_PROGBITS);
        SET(section, sh_offset, offset);
        SET(section, sh_size, sections[i].size);
        output_bytes(out, &section, sizeof section);
        name += strlen(NAMES + name) + 1;
    }
}

Dwarf *fuzz_dwarf_open(const struct arch *arch, const struct fuzz_dwarf *parts, struct arena *arena)
{
    struct output unit = output_to_string(arena), image = output_to_string(arena);
    fuzz_put(&unit, arch, 4, FUZZ_FIRST_DIE - 4 + parts->dies.size);
    fuzz_put(&unit, arch, 2, 5);
    fuzz_put(&unit, arch, 1, DW_UT_compile);
    fuzz_put(&unit, arch, 1, arch->word_size);
    fuzz_put(&unit, arch, 4, 0);
    output_bytes(&unit, parts->dies.bytes, parts->dies.size);
    const struct cursor names = cursor_over(NAMES, sizeof NAMES, false);
    const struct cursor sections[SECTION_COUNT] = {
        {0},          names, parts->abbreviations, cursor_over(unit.bytes, unit.size, false),
        parts->lines, names};
    put_headers(&image, arch, sections);
    for (size_t i = 0; i < SECTION_COUNT; i++)
        if (sections[i].size)
            output_bytes(&image, sections[i].bytes, sections[i].size);
    elf_version(EV_CURRENT);
    Dwarf *dwarf = dwarf_begin_elf(elf_memory(image.bytes, image.size), DWARF_C_READ, NULL);
    REQUIRE(dwarf);
    return dwarf;
}

void fuzz_dwarf_close(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    dwarf_end(dwarf);
    elf_end(elf);
}
