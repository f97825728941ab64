#include "module/verify.h"

#include "base/cursor.h"
#include "target/elf_fields.h"

enum { CHUNK = 4096, MAX_COMPARED = 16 << 20, MAX_POINTERS = 4096, FEW_POINTERS = 8 };

static struct verdict mismatch(const char *reason)
{
    return (struct verdict){MODULE_MISMATCH, reason};
}

const char *verify_other_build(const struct elf_file *file, struct arena *arena)
{
    struct build_id id = file->layout.build_id;
    const char *text =
        id.size ? arena_printf(arena, "has build ID %s", build_id_text(arena, id)) : NULL;
    return text ? text : "has no build ID";
}

uint64_t verify_bias(const struct module *module, const struct elf_file *file)
{
    const struct module_files *files = module->files;
    if (files->in_core.loads.count || files->dynamic)
        return module->bias;
    if (file->layout.type == ET_EXEC)
        return 0;
    return module->start - files->start_offset - layout_origin(&file->layout);
}

static bool is_whole(const struct elf_file *file)
{
    for (size_t i = 0; i < file->layout.loads.count; i++) {
        const struct extent *load = &file->layout.loads.items[i];
        if (load->file_size && load->offset + load->file_size > file->size)
            return false;
    }
    return true;
}

/* A build ID can be set by hand, and so be the same in two builds. */
static bool has_same_code_size(const struct layout *in_core, const struct layout *in_file)
{
    for (size_t i = 0; i < in_core->loads.count; i++) {
        const struct extent *ran = &in_core->loads.items[i];
        const struct extent *found = layout_load_at(in_file, ran->address);
        if (ran->flags & PF_X && (!found || found->memory_size != ran->memory_size))
            return false;
    }
    return true;
}

/* Compares what the core holds of a read-only load, past the ELF header. Code may differ in a few
 * bytes, where a tracer has set breakpoints. */
static bool has_same_bytes(const struct core *core, const struct elf_file *file,
                           const struct extent *load, uint64_t bias)
{
    size_t header_size = gelf_fsize(file->elf, ELF_T_EHDR, 1, EV_CURRENT);
    uint64_t at = load->offset < header_size ? header_size - load->offset : 0, different = 0;
    uint64_t end = MIN(load->file_size, MAX_COMPARED);
    uint8_t held[CHUNK], found[CHUNK];
    for (size_t size = 1; at < end && size; at += size) {
        size = memory_read_some(&core->memory, bias + load->address + at, held,
                                MIN(end - at, sizeof held));
        elf_file_read(file, load->offset + at, found, size);
        for (size_t i = 0; i < size; i++)
            different += held[i] != found[i];
    }
    bool is_whole_code = load->flags & PF_X && at > core->page_size;
    return different <= (is_whole_code ? at / 1024 : 0);
}

/* A loaded word is the file's, or that plus the bias. */
static bool word_agrees(const struct core *core, uint64_t address, uint64_t value, uint64_t bias)
{
    uint64_t held;
    return !memory_read_word(&core->memory, address, &held) || held == value ||
           held == value + bias;
}

/* The dynamic section is in every core, since it is written to, and is full of sizes and
 * addresses that any change to the code moves. */
static bool has_same_dynamic_section(const struct core *core, const struct elf_file *file,
                                     uint64_t bias)
{
    const struct extent *dynamic = &file->layout.dynamic;
    size_t word_size = core->arch->word_size;
    struct cursor entries = cursor_over(file->bytes, file->size, core->arch->big_endian);
    cursor_seek(&entries, dynamic->offset);
    for (uint64_t at = 0; at < MIN(dynamic->file_size, MAX_POINTERS * word_size);
         at += 2 * word_size) {
        uint64_t tag = cursor_unsigned(&entries, word_size), address = bias + dynamic->address + at;
        uint64_t value = cursor_unsigned(&entries, word_size);
        bool is_rewritten = tag == DT_DEBUG || (tag >= DT_LOPROC && tag <= DT_HIPROC);
        if (entries.failed || !word_agrees(core, address, tag, 0) ||
            (!is_rewritten && !word_agrees(core, address + word_size, value, bias)))
            return false;
        if (tag == DT_NULL)
            break;
    }
    return true;
}

/* Constant pointers to functions move with any change to the code, which helps where there is no
 * dynamic section. A few of them are rewritten at start-up, so the majority decides. */
static bool has_same_pointers(const struct core *core, const struct elf_file *file,
                              const char *section_name, uint64_t bias)
{
    Elf_Scn *section = NULL;
    GElf_Shdr header;
    struct bytes table = elf_file_next_section(file, section_name, &section);
    if (!table.size || !gelf_getshdr(section, &header))
        return true;
    size_t word_size = core->arch->word_size, same = 0, different = 0;
    for (size_t i = 0; i < MIN(table.size / word_size, MAX_POINTERS); i++) {
        uint64_t value = bytes_load(table.start + i * word_size, word_size, core->arch->big_endian);
        const struct extent *target = layout_load_at(&file->layout, value);
        if (!value || !target || !(target->flags & PF_X))
            continue;
        if (word_agrees(core, bias + header.sh_addr + i * word_size, value, bias))
            same++;
        else
            different++;
    }
    return different <= same + FEW_POINTERS;
}

static bool load_fits(const struct core *core, const struct extent *load, uint64_t bias)
{
    uint64_t first = bias + load->address, last = first + load->file_size - 1;
    const struct segment *segment = core_segment_at(core, first);
    if (load->flags & PF_X && segment &&
        (!(segment->flags & PF_X) ||
         (core->mappings.count && segment->end > roundup(last + 1, core->page_size) &&
          !(segment->flags & PF_W))))
        return false;
    const struct mapping *mapping = core_mapping_at(core, last);
    if (!mapping)
        return core_segment_at(core, last) && (!core->mappings.count || load->flags & PF_X);
    return mapping->file_offset + (last - mapping->start) == load->offset + load->file_size - 1;
}

/* Without the header: whether the file would have been mapped as the module was. */
static bool fits_address_space(const struct module *module, const struct layout *layout,
                               uint64_t bias)
{
    const struct core *core = module->files->set->core;
    uint64_t entry, count;
    if (core_auxv(core, AT_ENTRY, &entry) && entry >= module->start && entry < module->end &&
        (entry != bias + layout->entry ||
         (core_auxv(core, AT_PHNUM, &count) && count != layout->header_count)))
        return false;
    if (module->files->dynamic && module->files->dynamic != bias + layout->dynamic.address)
        return false;
    for (size_t i = 0; i < layout->loads.count; i++)
        if (layout->loads.items[i].file_size && !load_fits(core, &layout->loads.items[i], bias))
            return false;
    return true;
}

/* Stripping changes the number of sections and where their headers lie, and nothing else here. */
static struct verdict compare_elf_headers(const struct module *module, const struct elf_file *file)
{
    const struct core *core = module->files->set->core;
    size_t size = gelf_fsize(file->elf, ELF_T_EHDR, 1, EV_CURRENT);
    size_t place = ELF_OFFSET(core->arch, Ehdr, e_shoff);
    size_t count = ELF_OFFSET(core->arch, Ehdr, e_shnum);
    uint8_t held[sizeof(Elf64_Ehdr)];
    if (!memory_read(&core->memory, module->start, held, size))
        return mismatch("could not be compared with the core");
    if (memcmp(held, file->bytes, size) == 0)
        return (struct verdict){MODULE_MATCHED, NULL};
    if (memcmp(held, file->bytes, place) == 0 &&
        memcmp(held + count, file->bytes + count, sizeof(Elf64_Half)) != 0)
        return (struct verdict){MODULE_UNVERIFIED,
                                "has no build ID, and other sections than the one that ran"};
    return mismatch("differs from the header that the core holds");
}

struct verdict verify_file(const struct module *module, const struct elf_file *file)
{
    const struct module_set *set = module->files->set;
    const struct layout *in_core = &module->files->in_core, *layout = &file->layout;
    if (!elf_file_is_for(file, set->arch))
        return mismatch("is for another architecture");
    if (!layout->loads.count || (layout->type != ET_EXEC && layout->type != ET_DYN))
        return mismatch("is not a program or library");
    if (in_core->build_id.size && !build_id_equal(in_core->build_id, layout->build_id))
        return mismatch(verify_other_build(file, set->arena));
    if (file->debug_only)
        return in_core->build_id.size ? (struct verdict){MODULE_MATCHED, NULL}
                                      : mismatch("is only a debug file");
    if (!is_whole(file))
        return mismatch("is cut short");
    if (in_core->build_id.size)
        return has_same_code_size(in_core, layout)
                   ? (struct verdict){MODULE_MATCHED, NULL}
                   : mismatch("has the same build ID but other code");

    uint64_t bias = verify_bias(module, file);
    for (size_t i = 0; i < layout->loads.count; i++)
        if (!(layout->loads.items[i].flags & PF_W) &&
            !has_same_bytes(set->core, file, &layout->loads.items[i], bias))
            return mismatch("differs from the pages that the core holds");
    if (!has_same_dynamic_section(set->core, file, bias))
        return mismatch("differs from the dynamic section that the core holds");
    if (!has_same_pointers(set->core, file, ".data.rel.ro", bias) ||
        !has_same_pointers(set->core, file, "__libc_IO_vtables", bias))
        return mismatch("differs from the constant pointers that the core holds");
    if (in_core->loads.count)
        return compare_elf_headers(module, file);
    if (!fits_address_space(module, layout, bias))
        return mismatch("does not fit the addresses where it was mapped");
    return (struct verdict){MODULE_UNVERIFIED, "cannot be checked: the core lacks its header page"};
}
