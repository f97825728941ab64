/* A module's file put together again from the pages that the core holds. */
#include "base/cursor.h"
#include "module/internal.h"
#include "target/elf_fields.h"

#include <sys/mman.h>

enum { MAX_IMAGE_SIZE = 1 << 30 };

static bool core_holds_code(const struct module *module)
{
    const struct layout *layout = &module->files->in_core;
    for (size_t i = 0; i < layout->loads.count; i++) {
        const struct extent *load = &layout->loads.items[i];
        uint8_t last;
        if (!(load->flags & PF_W) && load->file_size &&
            !memory_read(&module->files->set->core->memory,
                         module->bias + load->address + load->file_size - 1, &last, 1))
            return false;
    }
    return layout->loads.count;
}

static uint64_t image_size(const struct module *module)
{
    const struct layout *layout = &module->files->in_core;
    const struct segment *segment = core_segment_at(module->files->set->core, module->start);
    /* The vDSO is mapped whole, with its section headers. */
    uint64_t size = module->files->is_vdso && segment ? segment->end - module->start : 0;
    for (size_t i = 0; i < layout->loads.count; i++)
        size = MAX(size, layout->loads.items[i].offset + layout->loads.items[i].file_size);
    return size;
}

/* Writable loads are wanted only for the dynamic section, so they may be incomplete. */
static bool copy_loads(const struct module *module, uint8_t *image)
{
    const struct layout *layout = &module->files->in_core;
    for (size_t i = 0; i < layout->loads.count; i++) {
        const struct extent *load = &layout->loads.items[i];
        if (!memory_read(&module->files->set->core->memory, module->bias + load->address,
                         image + load->offset, load->file_size) &&
            !(load->flags & PF_W))
            return false;
    }
    return true;
}

/* glibc adds the bias to the addresses by which libdwfl finds the dynamic symbols. */
static void undo_relocation(const struct module *module, uint8_t *image, uint64_t size)
{
    const struct arch *arch = module->files->set->arch;
    const struct extent *dynamic = &module->files->in_core.dynamic;
    size_t word = arch->word_size;
    uint64_t end = MIN(dynamic->offset + dynamic->file_size, size);
    for (uint64_t at = dynamic->offset; at < end && end - at >= 2 * word; at += 2 * word) {
        uint64_t tag = bytes_load(image + at, word, arch->big_endian);
        uint64_t value = bytes_load(image + at + word, word, arch->big_endian);
        if ((tag == DT_SYMTAB || tag == DT_STRTAB || tag == DT_HASH || tag == DT_GNU_HASH) &&
            value >= module->start && value < module->end)
            bytes_store(image + at + word, word, arch->big_endian, value - module->bias);
    }
}

static void drop_section_headers(const struct arch *arch, uint8_t *image)
{
    memset(image + ELF_OFFSET(arch, Ehdr, e_shoff), 0, arch->word_size);
    memset(image + ELF_OFFSET(arch, Ehdr, e_shnum), 0, sizeof(Elf64_Half));
    memset(image + ELF_OFFSET(arch, Ehdr, e_shstrndx), 0, sizeof(Elf64_Half));
}

struct elf_file *module_image_from_core(const struct module *module)
{
    const struct module_set *set = module->files->set;
    uint64_t size = core_holds_code(module) ? image_size(module) : 0;
    uint8_t *image =
        size >= sizeof(Elf64_Ehdr) && size <= MAX_IMAGE_SIZE ? elf_file_allocate(size) : NULL;
    if (!image)
        return NULL;
    if (module->files->is_vdso && memory_read(&set->core->memory, module->start, image, size))
        return elf_file_adopt(image, size, set->arena);
    if (!copy_loads(module, image)) {
        munmap(image, size);
        return NULL;
    }
    undo_relocation(module, image, size);
    drop_section_headers(set->arch, image);
    return elf_file_adopt(image, size, set->arena);
}
