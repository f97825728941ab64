/* Code that the process generated, with the object file that it left in its memory for debuggers.
 *
 * A JIT compiler loads each section of a relocatable file where it likes, and writes that address
 * into the section's header. libdwfl then relocates the symbols and DWARF by those headers. */
#include "module/internal.h"

#include <sys/mman.h>

enum { LARGEST_OBJECT = 256 << 20 };

static struct elf_file *read_object(struct module_set *set, uint64_t address, uint64_t size)
{
    uint8_t *image =
        size >= sizeof(Elf64_Ehdr) && size <= LARGEST_OBJECT ? elf_file_allocate(size) : NULL;
    if (!image)
        return NULL;
    if (!memory_read(&set->core->memory, address, image, size)) {
        munmap(image, size);
        return NULL;
    }
    struct elf_file *file = elf_file_adopt(image, size, set->arena);
    if (file && elf_file_is_for(file, set->arch))
        return file;
    elf_file_close(file);
    return NULL;
}

/* Only sections that lie in anonymous memory count, so that no real module is overlaid. */
static struct layout layout_of_sections(struct module_set *set, const struct elf_file *file)
{
    struct layout layout = {.type = ET_REL};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
        const struct segment *segment = core_segment_at(set->core, header.sh_addr);
        if (header.sh_flags & SHF_ALLOC && header.sh_size && segment &&
            header.sh_size <= segment->end - header.sh_addr &&
            !module_set_find(set, header.sh_addr))
            (void)ARRAY_PUSH(set->arena, &layout.loads,
                             (struct extent){.address = header.sh_addr,
                                             .memory_size = header.sh_size,
                                             .flags = segment->flags});
    }
    array_sort_by_key(layout.loads.items, layout.loads.count, sizeof *layout.loads.items);
    return layout;
}

/* libdwfl cannot apply the pc-relative relocations of .eh_frame, but the JIT has, in its copy. */
static void take_loaded_frames(const struct module_set *set, struct elf_file *file)
{
    Elf_Scn *section = NULL;
    struct bytes frames = elf_file_next_section(file, ".eh_frame", &section);
    GElf_Shdr header;
    if (frames.size && gelf_getshdr(section, &header) && header.sh_addr)
        memory_read(&set->core->memory, header.sh_addr, (uint8_t *)frames.start, frames.size);
}

static struct module *add_object(struct module_set *set, struct memory_object object)
{
    struct elf_file *file = read_object(set, object.address, object.size);
    struct layout layout = file ? layout_of_sections(set, file) : (struct layout){0};
    struct module *module =
        layout.loads.count
            ? module_set_add(set, "[jit]", layout.loads.items[0].address, layout_end(&layout))
            : NULL;
    if (!module) {
        elf_file_close(file);
        return NULL;
    }
    take_loaded_frames(set, file);
    module->bias = 0;
    module->status = MODULE_FROM_CORE;
    module->is_generated = true;
    module->files->in_core = layout;
    module->files->main = file;
    module->files->debug_searched = true;
    return module;
}

size_t module_set_add_generated(struct module_set *set, const struct memory_object *objects,
                                size_t count)
{
    size_t first = set->modules.count;
    for (size_t i = 0; i < count; i++)
        add_object(set, objects[i]);
    /* Ranges come last, since module_set_find needs them sorted. */
    for (size_t i = first; i < set->modules.count; i++) {
        struct module *module = set->modules.items[i];
        const struct layout *layout = &module->files->in_core;
        for (size_t k = 0; k < layout->loads.count; k++)
            module_set_add_range(module, layout->loads.items[k].address,
                                 layout->loads.items[k].address +
                                     layout->loads.items[k].memory_size);
    }
    module_set_sort(set);
    return set->modules.count - first;
}
