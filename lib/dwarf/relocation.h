/* ELF relocations of either form. The REL form, which i386 and arm use, keeps its addend in the
 * place that it changes. */
#pragma once

#include <gelf.h>
#include <stdbool.h>

static inline bool relocation_is_section(const GElf_Shdr *header)
{
    return header->sh_type == SHT_RELA || header->sh_type == SHT_REL;
}

/* A REL entry gets the addend 0. */
static inline bool relocation_read(Elf_Data *section, int index, GElf_Rela *out)
{
    GElf_Rel plain;
    if (!gelf_getrel(section, index, &plain))
        return gelf_getrela(section, index, out);
    *out = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}
