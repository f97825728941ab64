/* Split DWARF: finding the .dwo or .dwp that has a skeleton unit's contents. */
#include "base/file.h"
#include "base/text.h"
#include "module/package.h"
#include "module/search.h"

#include <dwarf.h>
#include <limits.h>

struct wanted {
    uint64_t id;
    const char *name, *directory; /* as the compiler recorded them */
    int fd;                       /* a .dwo with the unit, once one is found */
};

static bool holds_unit(int fd, uint64_t id)
{
    Dwarf *dwarf = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);
    bool found = false;
    uint8_t type;
    uint64_t unit_id;
    for (Dwarf_CU *unit = NULL;
         dwarf && !found && dwarf_get_units(dwarf, unit, &unit, NULL, &type, NULL, NULL) == 0;)
        found = type == DW_UT_split_compile &&
                dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &unit_id, NULL, NULL) == 0 &&
                unit_id == id;
    dwarf_end(dwarf);
    return found;
}

/* With -fdebug-types-section each unit has a section of its own, and libdw reads only the first. */
static bool has_repeated_sections(const struct elf_file *file)
{
    for (enum dwo_section section = DWO_INFO; section <= DWO_TYPES; section++) {
        Elf_Scn *position = NULL;
        size_t count = 0;
        while (elf_file_next_section(file, dwo_section_name(section), &position).size)
            count++;
        if (count > 1)
            return true;
    }
    return false;
}

static int rewrite(const struct elf_file *file)
{
    struct arena scratch = {0};
    struct dwo_image image = dwo_image_create(&scratch);
    for (size_t i = 0; i < DWO_SECTION_COUNT; i++) {
        Elf_Scn *position = NULL;
        do
            dwo_image_append(&image, i,
                             elf_file_next_section(file, dwo_section_name(i), &position));
        while (position && image.sections[i].size <= file->mapped_size);
    }
    int fd = dwo_image_write(&image, file);
    arena_destroy(&scratch);
    return fd;
}

static const char *judge_dwo(struct search *search, struct elf_file *file)
{
    struct wanted *wanted = search->context;
    if (!file->has_dwarf || !module_expand(search->module, file))
        return "";
    wanted->fd = file->expanded || has_repeated_sections(file)
                     ? rewrite(file)
                     : module_set_open(search->module->files->set, file->root, file->inner_path);
    if (holds_unit(wanted->fd, wanted->id))
        return NULL;
    file_close(&wanted->fd);
    return "is from another build";
}

static int extract(const struct elf_file *package, uint64_t id)
{
    struct arena scratch = {0};
    struct dwo_image image = dwo_image_create(&scratch);
    int fd = package_extract(package, id, &image) ? dwo_image_write(&image, package) : -1;
    arena_destroy(&scratch);
    return fd;
}

static const char *judge_package(struct search *search, struct elf_file *file)
{
    struct wanted *wanted = search->context;
    if (!module_expand(search->module, file))
        return "";
    wanted->fd = extract(file, wanted->id);
    return wanted->fd < 0 ? "is from another build" : NULL;
}

/* Where a user would put a file that belongs with the module. */
static void try_near_module(struct search *search, const char *name)
{
    const struct module_files *files = search->module->files;
    const char *core_directory = files->set->options.core_directory;
    search_beside(search, files->main, name);
    search_beside(search, files->debug, name);
    search_debug_directories(search, "%s", name);
    if (core_directory)
        search_try(search, FILE_NO_ROOT, "%s/%s", core_directory, name);
}

static void find_in_package(struct search *search)
{
    struct wanted *wanted = search->context;
    const struct module *module = search->module;
    struct module_files *files = module->files;
    if (files->package) {
        wanted->fd = extract(files->package, wanted->id);
        return;
    }
    const char *paths[] = {module->path, module->file, module->debug_file};
    char path[PATH_MAX];
    search->judge = judge_package;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (!paths[i] || (i && paths[0] && strcmp(paths[i], paths[0]) == 0))
            continue;
        snprintf(path, sizeof path, "%s.dwp", paths[i]);
        try_near_module(search, text_file_name(path));
        if (i == 0) {
            search_target(search, path);
            search_debug_directories(search, "%s", path);
        }
    }
    files->package = search->found;
    search->found = NULL;
}

static void find_dwo(struct search *search)
{
    const struct wanted *wanted = search->context;
    const struct module_options *options = &search->module->files->set->options;
    const char *name = wanted->name;
    char path[PATH_MAX];
    bool is_whole = *name == '/' || !wanted->directory;
    snprintf(path, sizeof path, "%s%s%s", is_whole ? "" : wanted->directory, is_whole ? "" : "/",
             name);
    search->judge = judge_dwo;
    search_target(search, path);
    if (*name != '/')
        try_near_module(search, name);
    if (text_file_name(name) != name)
        try_near_module(search, text_file_name(name));
    search_debug_directories(search, "%s", path);
    /* The build tree is seldom part of a sysroot, and the unit's ID vouches for the file. */
    if (options->sysroot)
        search_try(search, FILE_NO_ROOT, "%s", path);
    elf_file_close(search->found);
}

/* libdw cannot be handed a split unit's file: it opens the name in the skeleton, whatever that is.
 * So for one call the name, in our private copy of the file, is that of the descriptor. */
static bool link_unit(const struct elf_file *file, Dwarf_Die *skeleton, Dwarf_Attribute *attribute,
                      int fd, Dwarf_Die *split)
{
    char path[32], saved[sizeof path];
    size_t size = snprintf(path, sizeof path, "/proc/self/fd/%d", fd) + 1;
    char *name = (char *)dwarf_formstring(attribute);
    size_t offset = (uintptr_t)name - (uintptr_t)file->bytes;
    if (offset > file->mapped_size - size ||
        (dwarf_whatform(attribute) == DW_FORM_string && strlen(name) + 1 < size))
        return false;
    memcpy(saved, name, size);
    memcpy(name, path, size);
    bool linked = dwarf_formstring(attribute) == name &&
                  dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL) == 0 &&
                  split->addr;
    memcpy(name, saved, size);
    return linked;
}

static void report_absence(const struct search *search)
{
    const struct wanted *wanted = search->context;
    const struct module *module = search->module;
    if (wanted->fd >= 0)
        module_warn(
            module, "debug_file_unusable",
            "libdw could not read %s, so some variables of %s are missing; is /proc mounted?",
            wanted->name, module->path);
    else if (search->rejected.path)
        module_warn(module, "debug_file_mismatch",
                    "%s %s of %s, so some variables are missing; pass the directory of the right "
                    "one with --debug-dir",
                    search->rejected.path, search->rejected.reason, module->path);
    else
        module_warn(module, "debug_file_missing",
                    "%s was not found, so some variables and inlined calls of %s are missing; pass "
                    "its directory, or that of %s.dwp, with --debug-dir",
                    wanted->name, module->path, text_file_name(module->path));
}

static bool load_unit(struct module *module, Dwarf_Die *skeleton, Dwarf_Die *split)
{
    struct wanted wanted = {.fd = -1};
    Dwarf_Attribute name, directory;
    uint8_t type;
    const struct elf_file *file = module_debug_file(module);
    if (!file ||
        dwarf_cu_info(skeleton->cu, NULL, &type, NULL, NULL, &wanted.id, NULL, NULL) != 0 ||
        type != DW_UT_skeleton ||
        !(dwarf_attr(skeleton, DW_AT_dwo_name, &name) ||
          dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &name)) ||
        !(wanted.name = dwarf_formstring(&name)))
        return false;
    wanted.directory = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &directory));

    struct search search = {.module = module, .context = &wanted};
    find_in_package(&search);
    if (wanted.fd < 0)
        find_dwo(&search);
    bool linked = wanted.fd >= 0 && link_unit(file, skeleton, &name, wanted.fd, split);
    if (!linked)
        report_absence(&search);
    file_close(&wanted.fd);
    return linked;
}

bool module_split_unit(struct module *module, Dwarf_Die *skeleton, Dwarf_Die *split)
{
    struct module_files *files = module->files;
    uint64_t key = (uintptr_t)skeleton->cu;
    Dwarf_Die *known = map_get(&files->split_units, key);
    if (!known) {
        known = ARENA_NEW(files->set->arena, Dwarf_Die);
        if (!known || !map_put(&files->split_units, files->set->arena, key, known))
            return false;
        if (!load_unit(module, skeleton, known))
            known->addr = NULL;
    }
    if (known->addr)
        *split = *known;
    return known->addr != NULL;
}
