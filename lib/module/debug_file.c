/* Finding a module's separate debug file, and the dwz file that it may lean on. */
#include "base/file.h"
#include "base/text.h"
#include "module/debuginfod.h"
#include "module/search.h"
#include "module/tree.h"
#include "module/verify.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct wanted {
    struct build_id id;
    const char *link; /* from .gnu_debuglink, with its checksum; or NULL */
    GElf_Word checksum;
    bool symbols_suffice;
    bool saw_symbols;
};

static uint32_t checksum_of(const struct elf_file *file)
{
    uint8_t chunk[16 << 10];
    uint32_t checksum = 0;
    for (size_t at = 0; at < file->size; at += sizeof chunk) {
        size_t size = MIN(file->size - at, sizeof chunk);
        elf_file_read(file, at, chunk, size);
        checksum = libdeflate_crc32(checksum, chunk, size);
    }
    return checksum;
}

static const char *judge(struct search *search, struct elf_file *file)
{
    struct wanted *wanted = search->context;
    const struct module_files *files = search->module->files;
    bool has_more_than_symbols = file->has_dwarf || (file->debug_only && file->has_debug_frame);
    if (!has_more_than_symbols && !file->has_symtab)
        return "";
    if (!elf_file_is_for(file, files->set->arch))
        return "is for another architecture";
    if (wanted->id.size && file->layout.build_id.size) {
        if (!build_id_equal(wanted->id, file->layout.build_id))
            return verify_other_build(file, files->set->arena);
    } else if (!wanted->link || checksum_of(file) != wanted->checksum) {
        bool is_main = files->main && files->main->status.st_ino == file->status.st_ino;
        return wanted->link && !is_main ? "has another checksum" : "";
    }
    if (!files->main && files->in_core.loads.count && !file->debug_only &&
        verify_file(search->module, file).status == MODULE_MISMATCH)
        return "";
    wanted->saw_symbols = true;
    return has_more_than_symbols || wanted->symbols_suffice ? NULL : "";
}

/* The places where gdb looks for the name in .gnu_debuglink, and beside the core. */
static void try_name(struct search *search, const char *name)
{
    const struct module *module = search->module;
    const struct module_options *options = &module->files->set->options;
    const char *path = module->path;
    int directory = search_directory_length(path);
    char place[PATH_MAX];
    for (int hidden = 0; hidden < 2; hidden++) {
        snprintf(place, sizeof place, "%.*s%s%s", directory, path, hidden ? ".debug/" : "", name);
        search_beside(search, module->files->main, place + MIN(directory, PATH_MAX - 1));
        if (!module->file || strcmp(module->file, path) != 0)
            search_target(search, place);
    }
    search_debug_directories(search, "%.*s%s", directory, path, name);
    if (text_starts_with(path, "/usr/"))
        search_debug_directories(search, "%.*s%s", directory - 4, path + 4, name);
    else
        search_debug_directories(search, "usr%.*s%s", directory, path, name);
    search_debug_directories(search, "%s", name);
    if (options->core_directory)
        search_try(search, FILE_NO_ROOT, "%s/%s", options->core_directory, name);
}

static void try_local_places(struct search *search)
{
    const struct wanted *wanted = search->context;
    const struct module *module = search->module;
    const struct module_options *options = &module->files->set->options;
    search_by_build_id(search, wanted->id, ".debug");
    if (wanted->link)
        try_name(search, wanted->link);
    if (search->found || !wanted->id.size || module->files->is_vdso)
        return;
    /* Guesses, which the build ID makes safe, and which are no news when they are wrong. */
    struct refusal rejected = search->rejected;
    const char *name = text_file_name(module->path);
    char guess[NAME_MAX + sizeof ".debug"];
    snprintf(guess, sizeof guess, "%s.debug", name);
    if (options->executable && module->is_executable)
        search_try(search, FILE_NO_ROOT, "%s", options->executable);
    try_name(search, guess);
    search_debug_directories(search, "%s", name);
    if (options->core_directory)
        search_try(search, FILE_NO_ROOT, "%s/%s", options->core_directory, name);
    tree_search(search, wanted->id);
    search->rejected = rejected;
}

/* These seldom have their debug files installed: a warning would be in nearly every report. So
 * they get one only from module_insist_on_debug_file. */
static bool is_system_library(const struct module *module)
{
    const struct core *core = module->files->set->core;
    uint64_t linker;
    bool is_linker = core && core_auxv(core, AT_BASE, &linker) && module->start == linker;
    return !module->is_executable && (is_linker || text_starts_with(module->path, "/lib") ||
                                      text_starts_with(module->path, "/usr/"));
}

/* Debian's link is the build ID less its first two digits, which are the folder's name. */
static const char *whole_link(const struct module *module, const char *link)
{
    struct arena *arena = module->files->set->arena;
    const char *id = build_id_text(arena, module_build_id(module));
    const char *whole = strlen(id) > 2 && text_starts_with(link, id + 2)
                            ? arena_printf(arena, ".build-id/%.2s/%s", id, link)
                            : NULL;
    return whole ? whole : link;
}

static void warn_if_stripped(const struct module *module)
{
    const struct elf_file *main = module->files->main;
    GElf_Word checksum;
    const char *link = module->file ? dwelf_elf_gnu_debuglink(main->elf, &checksum) : NULL;
    if (module->file && (link || !main->has_symtab))
        module_warn(module, "debug_file_missing",
                    "%s is stripped, and its debug file%s%s was not found; pass its folder "
                    "with --debug-dir or install its debug package%s",
                    module_describe(module), link ? " " : "",
                    link ? whole_link(module, text_file_name(link)) : "",
                    debuginfod_advice(module));
}

static void report_absence(const struct search *search)
{
    struct module *module = search->module;
    if (search->rejected.path)
        module_warn(module, "debug_file_mismatch",
                    "%s is not the debug file of %s: it %s; pass the directory of the right one "
                    "with --debug-dir",
                    search->rejected.path, module_describe(module), search->rejected.reason);
    else if (is_system_library(module))
        module->files->lacks_debug_file_silently = true;
    else
        warn_if_stripped(module);
}

static struct elf_file *find_separate_file(struct module *module, const struct elf_file *main)
{
    struct wanted wanted = {.id = main ? main->layout.build_id : (struct build_id){0}};
    if (!wanted.id.size)
        wanted.id = module_build_id(module);
    if (main && (wanted.link = dwelf_elf_gnu_debuglink(main->elf, &wanted.checksum)))
        wanted.link = text_file_name(wanted.link);
    struct search search = {.module = module, .judge = judge, .context = &wanted};
    try_local_places(&search);
    if (!module->files->is_vdso)
        debuginfod_search(&search, DOWNLOAD_DEBUG_FILE, wanted.id);
    if (!search.found && wanted.saw_symbols && !(main && main->has_symtab)) {
        wanted.symbols_suffice = true;
        try_local_places(&search);
    }
    if (!search.found)
        report_absence(&search);
    return search.found;
}

struct elf_file *module_debug_file(struct module *module)
{
    struct module_files *files = module->files;
    struct elf_file *main = module_main_file(module);
    if (main && main->has_dwarf)
        return main;
    if (!files->debug_searched && module_turn_to(module, PART_FILES)) {
        files->debug_searched = true;
        files->debug = find_separate_file(module, main);
        module->debug_file = files->debug ? files->debug->path : NULL;
    }
    return files->debug;
}

void module_insist_on_debug_file(struct module *module)
{
    if (module && !module_debug_file(module) && module->files->lacks_debug_file_silently) {
        module->files->is_essential = true;
        warn_if_stripped(module);
    }
}

static const char *judge_alt(struct search *search, struct elf_file *file)
{
    const struct build_id *id = search->context;
    return build_id_equal(*id, file->layout.build_id) ? NULL : "";
}

/* A relative link starts from where the debug file really is, and .build-id holds only links. */
static void try_relative_alt(struct search *search, const struct elf_file *debug, const char *path)
{
    search_beside(search, debug, path);
    char real[PATH_MAX];
    if (debug->root == FILE_NO_ROOT && debug->inner_path && realpath(debug->inner_path, real))
        search_try(search, FILE_NO_ROOT, "%.*s%s", search_directory_length(real), real, path);
}

struct elf_file *module_alt_file(struct module *module, const struct elf_file *debug)
{
    const char *path = debug->alt_link.path;
    struct build_id id = debug->alt_link.id;
    struct search search = {.module = module, .judge = judge_alt, .context = &id};
    const char *shared_part = strstr(path, ".dwz/");

    search_by_build_id(&search, id, ".debug");
    if (*path == '/')
        search_target(&search, path);
    else
        try_relative_alt(&search, debug, path);
    if (shared_part)
        search_debug_directories(&search, "%s", shared_part);
    search_beside(&search, debug, text_file_name(path));
    search_debug_directories(&search, "%s", text_file_name(path));
    tree_search(&search, id);
    debuginfod_search(&search, DOWNLOAD_DEBUG_FILE, id);
    if (!search.found)
        module_warn(module, "debug_file_missing",
                    "%s keeps some names and types in %s (build ID %s), which was not found; pass "
                    "its directory with --debug-dir",
                    debug->path, path, build_id_text(module->files->set->arena, id));
    return search.found;
}
