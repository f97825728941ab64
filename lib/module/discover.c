/* Working out from the core alone which modules the process had, and which is the program. */
#include "base/text.h"
#include "module/internal.h"

#include <string.h>

static bool same_file(const struct mapping *a, const struct mapping *b)
{
    return a->deleted == b->deleted && strcmp(a->path, b->path) == 0;
}

static bool holds_auxv(const struct core *core, uint64_t type, uint64_t start, uint64_t end)
{
    uint64_t address;
    return core_auxv(core, type, &address) && address >= start && address < end;
}

/* Tells an object that was loaded from one that was mapped as data, to be read or copied. */
static bool is_loaded(const struct core *core, const struct mapping *head,
                      const struct layout *layout)
{
    uint64_t bias = head->start - layout_origin(layout);
    if (layout->type == ET_EXEC && bias)
        return false;
    if (holds_auxv(core, AT_PHDR, head->start, head->end))
        return true;
    for (size_t i = 0; i < layout->loads.count; i++) {
        const struct extent *load = &layout->loads.items[i];
        if (!load->file_size)
            continue;
        uint64_t address = bias + load->address;
        const struct mapping *mapping = core_mapping_at(core, address);
        const struct segment *segment = core_segment_at(core, address);
        /* Some programs move their code to huge pages, which then belong to no file or another. */
        if (!mapping || !same_file(mapping, head)) {
            if (!segment || (load->flags & PF_X && !(segment->flags & PF_X)))
                return false;
        } else if (mapping->file_offset + (address - mapping->start) != load->offset ||
                   (mapping == head && load->flags & (PF_X | PF_W) &&
                    !(segment && segment->flags & PF_X) && (segment || i))) {
            return false;
        }
    }
    return true;
}

struct listed_objects {
    bool is_read;
    struct map by_dynamic; /* entries of the link map, by the address of their dynamic section */
};

/* The dynamic linker's word for it, which holds even if NT_FILE has the wrong offsets. */
static bool is_in_link_map(const struct module_set *set, struct listed_objects *listed,
                           const struct mapping *head, const struct layout *layout)
{
    struct link_map list = {0};
    if (!listed->is_read)
        link_map_read(set->core, &set->core->memory, set->arena, &list);
    listed->is_read = true;
    for (size_t i = 0; i < list.entries.count; i++)
        if (!map_get(&listed->by_dynamic, list.entries.items[i].dynamic))
            map_put(&listed->by_dynamic, set->arena, list.entries.items[i].dynamic,
                    &list.entries.items[i]);
    uint64_t bias = head->start - layout_origin(layout);
    const struct link_map_entry *entry =
        map_get(&listed->by_dynamic, bias + layout->dynamic.address);
    return entry && entry->bias == bias;
}

/* The end of the run of mappings that one load of a file would explain. lld and mold map a small
 * file's first page several times, so a second load begins only after a writable mapping. */
static const struct mapping *end_of_run(const struct core *core, const struct mapping *head)
{
    const struct mapping *limit = core->mappings.items + core->mappings.count, *next = head + 1;
    for (; next < limit && same_file(next, head); next++) {
        const struct segment *before = core_segment_at(core, next[-1].start);
        if (next->file_offset == 0 && (next[-1].file_offset || (before && before->flags & PF_W)))
            break;
    }
    return next;
}

/* Without its header a file can only be judged by how it was mapped. */
static bool looks_loaded(const struct core *core, const struct mapping *head,
                         const struct mapping *end, bool headers_dumped)
{
    if (holds_auxv(core, AT_ENTRY, head->start, end[-1].end))
        return true;
    const struct segment *first = core_segment_at(core, head->start);
    bool left_out = !first || !first->dumped;
    if (end - head < 2 || (headers_dumped && left_out && head->file_offset == 0))
        return false;
    bool may_be_code = false, has_data = false;
    for (const struct mapping *mapping = head; mapping < end; mapping++) {
        const struct segment *segment = core_segment_at(core, mapping->start);
        may_be_code |= !segment || segment->flags & PF_X;
        has_data |= segment && !(segment->flags & PF_X);
    }
    return may_be_code && has_data;
}

static struct module *add_headerless(struct module_set *set, const struct mapping *head,
                                     const struct mapping *end)
{
    struct module *module = module_set_add(set, head->path, head->start, end[-1].end);
    if (!module)
        return NULL;
    module->files->start_offset = head->file_offset;
    module->bias -= head->file_offset;
    for (const struct mapping *mapping = head; mapping < end; mapping++)
        module_set_add_range(module, mapping->start, mapping->end);
    /* Its bss may follow. That counts once the file is open and has moved the module's end. */
    const struct segment *after = core_segment_at(set->core, module->end);
    if (after && !core_mapping_at(set->core, module->end))
        module_set_add_range(module, module->end, after->end);
    return module;
}

/* Whether the dumper kept ELF headers, so that a file whose start it left out is not ELF. */
static bool are_headers_dumped(const struct core *core)
{
    uint64_t headers;
    const struct segment *segment =
        core_auxv(core, AT_PHDR, &headers) ? core_segment_at(core, headers) : NULL;
    return segment && segment->dumped && !(segment->flags & PF_W) &&
           core->writer == CORE_BY_KERNEL && !core->slim_version;
}

/* A program that moved its first pages to huge ones has its header in no mapping of its file. Its
 * data still is in one, which gives the name. */
static const struct module *add_moved_program(struct module_set *set)
{
    const struct core *core = set->core;
    uint64_t start;
    struct layout layout;
    if (!core_auxv(core, AT_PHDR, &start))
        return NULL;
    start -= start % core->page_size;
    if (!layout_from_memory(&core->memory, core->arch, start, set->arena, &layout))
        return NULL;
    uint64_t data =
        start - layout_origin(&layout) + layout.loads.items[layout.loads.count - 1].address;
    const struct mapping *head = core_mapping_at(core, start), *tail = core_mapping_at(core, data);
    struct module *module = tail && !(head && same_file(head, tail))
                                ? module_set_add(set, tail->path, start, start)
                                : NULL;
    if (module) {
        module->deleted = tail->deleted;
        module_set_header(module, &layout);
    }
    return module;
}

static void discover_from_mappings(struct module_set *set)
{
    const struct core *core = set->core;
    const struct mapping *head = core->mappings.items, *limit = head + core->mappings.count;
    bool headers_dumped = are_headers_dumped(core);
    const struct module *moved = add_moved_program(set);
    struct listed_objects listed = {0};
    while (head < limit) {
        if (moved && head->start >= moved->start && head->start < moved->end) {
            head++;
            continue;
        }
        const struct mapping *next = head + 1;
        struct module *module = NULL;
        struct layout layout;
        uint8_t magic[SELFMAG];
        if (head->file_offset == 0 &&
            layout_from_memory(&core->memory, core->arch, head->start, set->arena, &layout)) {
            if ((is_loaded(core, head, &layout) || is_in_link_map(set, &listed, head, &layout)) &&
                (module = module_set_add(set, head->path, head->start, head->end)))
                module_set_header(module, &layout);
            while (module && next < limit && next->start < module->end && same_file(next, head))
                next++;
        } else if (!module_set_find(set, head->start)) {
            bool is_other = head->file_offset == 0 &&
                            memory_read(&core->memory, head->start, magic, sizeof magic) &&
                            memcmp(magic, ELFMAG, SELFMAG) != 0;
            next = end_of_run(core, head);
            if (!is_other && looks_loaded(core, head, next, headers_dumped))
                module = add_headerless(set, head, next);
        }
        if (module)
            module->deleted = head->deleted;
        head = next;
    }
}

static void add_vdso(struct module_set *set)
{
    uint64_t start;
    if (!core_auxv(set->core, AT_SYSINFO_EHDR, &start) || !start)
        return;
    const struct segment *segment = core_segment_at(set->core, start);
    struct module *module = segment ? module_set_add(set, "[vdso]", start, segment->end) : NULL;
    if (!module)
        return;
    module->files->is_vdso = true;
    struct layout layout;
    if (layout_from_memory(&set->core->memory, set->arch, start, set->arena, &layout))
        module_set_header(module, &layout);
    else
        module_set_add_range(module, start, segment->end);
}

static bool is_program(const struct module *module)
{
    const struct module_files *files = module->files;
    if (!files->in_core.loads.count)
        return !files->is_vdso && !strstr(text_file_name(module->path), ".so");
    uint64_t debug;
    return files->in_core.type == ET_EXEC ||
           layout_dynamic_value(&files->in_core, &files->set->core->memory, module->bias, DT_DEBUG,
                                &debug);
}

/* In `ld.so PROGRAM` the kernel takes the dynamic linker for the program. */
static struct module *find_executable(const struct module_set *set)
{
    uint64_t entry, interpreter = 0;
    struct module *started =
        core_auxv(set->core, AT_ENTRY, &entry) ? module_set_find(set, entry) : NULL;
    core_auxv(set->core, AT_BASE, &interpreter);
    if (started && (interpreter || is_program(started)))
        return started;
    for (size_t i = 0; i < set->modules.count; i++)
        if (is_program(set->modules.items[i]))
            return set->modules.items[i];
    return started;
}

void discover_executable(struct module_set *set)
{
    if (!set->executable)
        set->executable = find_executable(set);
    if (set->executable)
        set->executable->is_executable = true;
}

void discover_modules(struct module_set *set)
{
    discover_from_mappings(set);
    add_vdso(set);
    module_set_sort(set);
    if (!set->core->mappings.count)
        discover_without_mappings(set);
    discover_executable(set);
}
