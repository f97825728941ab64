#include "module/index_sections.h"

#include "module/expand.h"
#include "module/findings.h"
#include "module/internal.h"

struct cursor module_gdb_index(struct module *module)
{
    struct bytes section = elf_file_section(module_debug_file(module), ".gdb_index");
    return cursor_over(section.start, section.size, false); /* little-endian on every target */
}

static struct bytes expand_names(struct module *module, struct elf_file *file)
{
    static const struct topic DEBUG_NAMES = {"debug_names", 1};
    const struct finding_key key = {module, &DEBUG_NAMES, 0};
    const struct packed_section *packed = &file->packed_names;
    size_t words, wanted = howmany(packed->plain_size, sizeof(uint64_t));
    const uint8_t *kept = finding_recall(key, sizeof(uint64_t), &words);
    if (kept && words == wanted)
        return (struct bytes){kept, packed->plain_size};
    module_set_step(module->files->set, packed->plain_size);
    if (!(file->names_room = elf_file_allocate(packed->plain_size)) ||
        expand_section(packed, file->bytes + packed->offset, file->names_room) != 0)
        return (struct bytes){0};
    finding_note(key, file->names_room, sizeof(uint64_t), wanted, packed->plain_size);
    return (struct bytes){file->names_room, packed->plain_size};
}

struct cursor module_debug_names(struct module *module)
{
    struct module_files *files = module->files;
    struct elf_file *file = module_debug_file(module);
    if (!files->has_sought_names)
        files->debug_names = file->packed_names.plain_size ? expand_names(module, file)
                                                           : elf_file_section(file, ".debug_names");
    files->has_sought_names = true;
    return cursor_over(files->debug_names.start, files->debug_names.size,
                       files->set->arch->big_endian);
}
