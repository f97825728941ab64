/* The set of modules: creating it, and finding a module by address. */
#include "backends/backends.h"
#include "base/file.h"
#include "base/text.h"
#include "module/findings.h"
#include "module/internal.h"
#include "module/search.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WARNINGS_OF_A_KIND = 20 };

static int open_directory(struct module_set *set, const char *option, const char *path)
{
    int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        warnings_add(set->warnings, "path_unusable", "%s %s cannot be used: %s; check the path",
                     option, path, strerror(errno));
    return fd;
}

static struct module_set *create(const struct arch *arch, const struct module_options *options,
                                 struct arena *arena, struct warnings *warnings)
{
    struct module_set *set = ARENA_NEW(arena, struct module_set);
    if (!set)
        return NULL;
    *set = (struct module_set){
        .arch = arch,
        .options = *options,
        .arena = arena,
        .warnings = warnings,
        .root = options->open_mapped ? ROOT_OF_PROCESS : FILE_NO_ROOT,
        .cache = {.directory = options->cache_directory},
        .memory = {module_set_read, set, arch->word_size, arch->big_endian},
    };
    if (options->sysroot)
        set->root = open_directory(set, "--sysroot", options->sysroot);
    for (size_t i = 0; i < options->debug_directories.count; i++) {
        int fd = open_directory(set, "--debug-dir", options->debug_directories.items[i]);
        file_close(&fd);
    }
    return set;
}

struct module_set *module_set_create(const struct core *core, const struct module_options *options,
                                     struct arena *arena, struct warnings *warnings,
                                     struct error *error)
{
    struct module_set *set = create(core->arch, options, arena, warnings);
    if (set) {
        set->core = core;
        discover_modules(set);
        /* A wrong --exe is reported even if no frame needs the executable. */
        if (options->executable && set->executable)
            module_main_file(set->executable);
        else if (options->executable)
            warnings_add(warnings, "path_unusable",
                         "--exe %s is not used: the core does not say where the program was loaded",
                         options->executable);
    }
    if (!arena->failed)
        return set;
    module_set_destroy(set);
    error_set_no_memory(error);
    return NULL;
}

static struct elf_file *open_named_file(const char *path, struct arena *arena,
                                        const struct arch **arch, struct error *error)
{
    CLOSED_AT_EXIT int fd = file_open_regular(FILE_NO_ROOT, path);
    struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, arena);
    GElf_Ehdr header;
    if (!file || !gelf_getehdr(file->elf, &header))
        error_set(error, errno == ENOEXEC ? ERROR_FORMAT : ERROR_IO, "cannot use %s: %s", path,
                  search_failure_text(errno));
    else if (header.e_type == ET_CORE)
        error_set(error, ERROR_FORMAT, "%s is a core; name an executable, library or object file",
                  path);
    else if ((*arch = backends_find(header.e_machine, gelf_fsize(file->elf, ELF_T_ADDR, 1, 1),
                                    header.e_ident[EI_DATA] == ELFDATA2MSB, error)))
        return file;
    elf_file_close(file);
    return NULL;
}

struct module_set *module_set_create_for_file(const char *path,
                                              const struct module_options *options,
                                              struct arena *arena, struct warnings *warnings,
                                              struct error *error)
{
    const struct arch *arch;
    struct elf_file *file = open_named_file(path, arena, &arch, error);
    if (!file)
        return NULL;
    const struct layout *layout = &file->layout;
    uint64_t start = layout->loads.count ? layout->loads.items[0].address : 0;
    uint64_t end = layout->loads.count ? layout_end(layout) : UINT64_MAX;
    struct module_set *set = create(arch, options, arena, warnings);
    struct module *module = set ? module_set_add(set, path, start, end) : NULL;
    if (!module) {
        elf_file_close(file);
        module_set_destroy(set);
        error_set_no_memory(error);
        return NULL;
    }
    file->path = file->inner_path = module->file = path;
    module->files->main = file;
    module->bias = 0;
    module->build_id = layout->build_id.bytes;
    module->build_id_size = layout->build_id.size;
    module->status = MODULE_MATCHED;
    module->is_executable = true;
    set->executable = module;
    module_set_add_range(module, start, end);
    return set;
}

void module_set_destroy(struct module_set *set)
{
    if (!set)
        return;
    findings_close(set);
    for (size_t i = 0; i < set->modules.count; i++) {
        struct module_files *files = set->modules.items[i]->files;
        elf_file_close(files->main);
        elf_file_close(files->debug);
        dwarf_end(files->alt_dwarf);
        elf_file_close(files->alt);
        elf_file_close(files->package);
    }
    file_close(&set->root);
}

int module_set_open(const struct module_set *set, int root, const char *path)
{
    if (root != ROOT_OF_PROCESS)
        return file_open_regular(root, path);
    errno = ENOENT;
    return set->options.open_in_process
               ? set->options.open_in_process(set->options.open_mapped_context, path)
               : -1;
}

struct module *module_set_add(struct module_set *set, const char *path, uint64_t start,
                              uint64_t end)
{
    struct module *module = ARENA_NEW(set->arena, struct module);
    struct module_files *files = ARENA_NEW(set->arena, struct module_files);
    if (!module || !files || !path || !ARRAY_PUSH(set->arena, &set->modules, module))
        return NULL;
    files->set = set;
    *module =
        (struct module){.path = path, .start = start, .end = end, .bias = start, .files = files};
    return module;
}

void module_set_add_range(struct module *module, uint64_t start, uint64_t end)
{
    struct module_set *set = module->files->set;
    if (set->ranges.count) {
        struct module_range *last = &set->ranges.items[set->ranges.count - 1];
        if (last->module == module && start >= last->start && start <= last->end) {
            last->end = MAX(last->end, end);
            return;
        }
    }
    (void)ARRAY_PUSH(set->arena, &set->ranges, (struct module_range){start, end, module});
}

void module_set_header(struct module *module, const struct layout *layout)
{
    uint64_t page_size = module->files->set->core->page_size;
    module->files->in_core = *layout;
    module->bias = module->start - layout_origin(layout);
    module->end = MAX(module->start, roundup(module->bias + layout_end(layout), page_size));
    module->build_id = layout->build_id.bytes;
    module->build_id_size = layout->build_id.size;
    for (size_t i = 0; i < layout->loads.count; i++) {
        uint64_t start = module->bias + layout->loads.items[i].address;
        module_set_add_range(module, start - start % page_size,
                             roundup(start + layout->loads.items[i].memory_size, page_size));
    }
}

static int compare_modules(const void *left, const void *right)
{
    uint64_t a = (*(struct module *const *)left)->start,
             b = (*(struct module *const *)right)->start;
    return (a > b) - (a < b);
}

void module_set_sort(struct module_set *set)
{
    if (set->modules.count)
        qsort(set->modules.items, set->modules.count, sizeof *set->modules.items, compare_modules);
    for (size_t i = 0; i < set->modules.count; i++)
        set->modules.items[i]->index = i;
    array_sort_by_key(set->ranges.items, set->ranges.count, sizeof *set->ranges.items);
}

struct module *module_set_find(const struct module_set *set, uint64_t address)
{
    const struct module_range *range =
        array_find_at_or_before(set->ranges.items, set->ranges.count, sizeof *range, address);
    /* The vDSO can lie in a gap inside the range before it. */
    if (range && address >= range->end && range > set->ranges.items)
        range--;
    return range && address < range->end && address < range->module->end ? range->module : NULL;
}

const struct link_map *module_set_link_map(struct module_set *set)
{
    if (set->core && !set->link_map_read) {
        set->link_map_read = true;
        link_map_read(set->core, &set->memory, set->arena, &set->link_map);
        const struct layout *layout =
            !set->link_map.r_debug && set->executable ? module_layout(set->executable) : NULL;
        if (layout && layout->dynamic.address)
            link_map_read_from(&set->memory, set->executable->bias + layout->dynamic.address,
                               set->arena, &set->link_map);
    }
    return &set->link_map;
}

struct build_id module_build_id(const struct module *module)
{
    return (struct build_id){module->build_id, module->build_id_size};
}

const char *module_describe(const struct module *module)
{
    struct arena *arena = module->files->set->arena;
    const char *text = module->build_id_size
                           ? arena_printf(arena, "%s (build ID %s)", module->path,
                                          build_id_text(arena, module_build_id(module)))
                           : NULL;
    return text ? text : module->path;
}

void module_warn(const struct module *module, const char *code, const char *format, ...)
{
    struct module_set *set = module->files->set;
    size_t *count = map_get_bytes(&set->warning_counts, code, strlen(code));
    if (!count && (!(count = ARENA_NEW(set->arena, size_t)) ||
                   !map_put_bytes(&set->warning_counts, set->arena, code, strlen(code), count)))
        return;
    if (++*count > MAX_WARNINGS_OF_A_KIND && !module->is_executable &&
        !module->files->is_essential) {
        warnings_add(set->warnings, code, "the same goes for more files; see the list of modules");
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vprintf(set->arena, format, arguments);
    va_end(arguments);
    if (message)
        warnings_add(set->warnings, code, "%s", message);
}

const struct arch *module_set_arch(const struct module_set *set)
{
    return set->arch;
}

size_t module_set_count(const struct module_set *set)
{
    return set->modules.count;
}

struct module *module_set_at(const struct module_set *set, size_t index)
{
    return set->modules.items[index];
}

struct module *module_set_executable(const struct module_set *set)
{
    return set->executable;
}
