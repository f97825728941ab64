/* Modules of a core without NT_FILE: qemu-user writes none, nor does the kernel when it would be
 * too large. ELF headers in memory say where they lay, and the dynamic linker's list their names.
 */
#include "base/text.h"
#include "module/internal.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

static const char UNNAMED[] = "";

static const char *read_path(struct module_set *set, uint64_t address)
{
    bool complete;
    const char *path = memory_read_string(&set->memory, set->arena, address, PATH_MAX, &complete);
    return path && complete && *path ? path : NULL;
}

static bool is_loaded(const struct core *core, uint64_t start, const struct layout *layout)
{
    uint64_t bias = start - layout_origin(layout);
    for (size_t i = 0; i < layout->loads.count; i++) {
        const struct extent *load = &layout->loads.items[i];
        const struct segment *segment = core_segment_at(core, bias + load->address);
        if (load->flags & PF_X && segment && !(segment->flags & PF_X))
            return false;
    }
    return (layout->type == ET_DYN || !bias) &&
           core_segment_at(core, bias + layout_end(layout) - 1);
}

static struct module *add_by_header(struct module_set *set, uint64_t start)
{
    struct layout layout;
    if (!layout_from_memory(&set->core->memory, set->arch, start, set->arena, &layout) ||
        !is_loaded(set->core, start, &layout))
        return NULL;
    struct module *module = module_set_add(set, UNNAMED, start, start);
    if (module)
        module_set_header(module, &layout);
    return module;
}

static void add_by_headers(struct module_set *set)
{
    uint64_t vdso = 0, taken = 0;
    core_auxv(set->core, AT_SYSINFO_EHDR, &vdso);
    for (size_t i = 0; i < set->core->segments.count; i++) {
        const struct segment *segment = &set->core->segments.items[i];
        if (segment->start < taken || segment->start == vdso || !segment->present)
            continue;
        const struct module *module = add_by_header(set, segment->start);
        if (module)
            taken = module->end;
    }
}

/* What was passed to execve, unless that was a script: its interpreter is then the first word of
 * the command line, and the script a later one. */
static const char *program_path(struct module_set *set)
{
    const struct core_process *process = &set->core->process;
    const char *line = process->command_line ? process->command_line : "";
    size_t first_word = strcspn(line, " ");
    uint64_t address;
    const char *path = core_auxv(set->core, AT_EXECFN, &address) ? read_path(set, address) : NULL;
    bool is_script = false;
    if (path && *line == '/' && !text_starts_with(line, path))
        for (const char *word = line; !is_script && (word = strchr(word, ' ')) && *++word;)
            is_script = strncmp(word, path, MIN(strlen(word), strlen(path))) == 0;
    if (path && !is_script)
        return path;
    if (first_word)
        return arena_copy(set->arena, line, first_word);
    return process->name ? process->name : "[program]";
}

/* The module that the kernel started. Without its header, only its file can tell how far it went
 * and lead to the dynamic linker's list. */
static void add_started(struct module_set *set)
{
    uint64_t headers;
    const char *path = program_path(set);
    if (!path || !core_auxv(set->core, AT_PHDR, &headers))
        return;
    struct module *module = module_set_find(set, headers);
    if (module) {
        module->path = path;
        return;
    }
    uint64_t start = headers - headers % set->core->page_size, entry = headers;
    core_auxv(set->core, AT_ENTRY, &entry);
    const struct segment *code = core_segment_at(set->core, entry);
    module = add_by_header(set, start);
    if (module) {
        module->path = path;
    } else if ((module = module_set_add(set, path, start, code ? code->end : entry + 1))) {
        set->executable = module;
        module->is_executable = true;
        module_main_file(module);
        module_set_add_range(module, module->start, module->end);
    }
    module_set_sort(set);
}

/* In `ld.so [OPTION...] PROGRAM`, nothing but the command line names the program. */
static const char *path_given_to_linker(struct module_set *set)
{
    const char *word = set->core->process.command_line;
    for (bool is_value = false; word && (word = strchr(word, ' ')) && *++word;) {
        bool is_option = text_starts_with(word, "--");
        if (!is_option && !is_value)
            return arena_copy(set->arena, word, strcspn(word, " "));
        is_value = is_option && !text_starts_with(word, "-- ") &&
                   !text_starts_with(word, "--inhibit-cache ");
    }
    return NULL;
}

/* Libraries are linked at 0, so one starts at its bias. Its data follows the dynamic section. */
static struct module *add_listed(struct module_set *set, const struct link_map_entry *entry)
{
    struct module *module = add_by_header(set, entry->bias);
    const struct segment *data = core_segment_at(set->core, entry->dynamic);
    if (module || !data || !entry->bias || entry->bias >= entry->dynamic)
        return module;
    const struct segment *next = core_segment_at(set->core, data->end);
    bool is_relro = !(data->flags & PF_W) && next && next->flags & PF_W;
    module = module_set_add(set, UNNAMED, entry->bias, is_relro ? next->end : data->end);
    if (module) {
        module->files->dynamic = entry->dynamic;
        module_set_add_range(module, module->start, module->end);
    }
    return module;
}

static void apply_link_map(struct module_set *set)
{
    const struct link_map *list = module_set_link_map(set);
    struct listed {
        const char *path;
        struct module *module;
    } *listed = arena_alloc(set->arena, list->entries.count, sizeof *listed);
    if (!listed)
        return;
    /* Look everything up first: additions leave the set unsorted. */
    for (size_t i = 0; i < list->entries.count; i++)
        listed[i] = (struct listed){read_path(set, list->entries.items[i].name),
                                    module_set_find(set, list->entries.items[i].dynamic)};
    for (size_t i = 0; i < list->entries.count; i++) {
        struct module *module = listed[i].module;
        if (!module && listed[i].path && strchr(listed[i].path, '/'))
            module = add_listed(set, &list->entries.items[i]);
        if (module && module->path == UNNAMED && listed[i].path)
            module->path = listed[i].path;
    }
    module_set_sort(set);
}

/* The last resort: a library's own idea of its name, or else its address. */
static const char *invent_name(struct module_set *set, const struct module *module)
{
    const struct layout *layout = &module->files->in_core;
    const struct memory *memory = &set->core->memory;
    uint64_t strings, offset;
    const char *name = NULL;
    if (layout_dynamic_value(layout, memory, module->bias, DT_STRTAB, &strings) &&
        layout_dynamic_value(layout, memory, module->bias, DT_SONAME, &offset))
        name = memory_read_string(memory, set->arena,
                                  strings + offset + (strings < module->start ? module->bias : 0),
                                  NAME_MAX, NULL);
    if (!name || !*name)
        name = arena_printf(set->arena, "[module at 0x%" PRIx64 "]", module->start);
    return name ? name : UNNAMED;
}

void discover_without_mappings(struct module_set *set)
{
    add_by_headers(set);
    module_set_sort(set);
    add_started(set);
    discover_executable(set);
    const char *given =
        set->executable && set->executable->path == UNNAMED ? path_given_to_linker(set) : NULL;
    if (given)
        set->executable->path = given;
    apply_link_map(set);
    for (size_t i = 0; i < set->modules.count; i++)
        if (set->modules.items[i]->path == UNNAMED)
            set->modules.items[i]->path = invent_name(set, set->modules.items[i]);
}
