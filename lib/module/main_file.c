/* Finding the file that a module was loaded from, and saying so when it cannot be found. */
#include "base/file.h"
#include "base/text.h"
#include "module/debuginfod.h"
#include "module/search.h"
#include "module/tree.h"
#include "module/verify.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

enum { MAX_NEIGHBOURS = 256 };

struct attempt {
    struct verdict verdict;
    const char *if_unverified; /* the objection to a file that cannot be checked, or NULL */
    bool quiet;                /* a guess, so that a wrong file is no news */
};

static const char *judge(struct search *search, struct elf_file *file)
{
    struct attempt *attempt = search->context;
    struct module *module = search->module;
    attempt->verdict = verify_file(module, file);
    if (attempt->verdict.status == MODULE_MISMATCH)
        return attempt->quiet ? "" : attempt->verdict.reason;
    if (attempt->verdict.status == MODULE_UNVERIFIED && attempt->if_unverified)
        return attempt->if_unverified;
    return file->debug_only ? "" : NULL;
}

static void try_named_executable(struct search *search)
{
    struct module *module = search->module;
    const char *path = module->files->set->options.executable;
    search_try(search, FILE_NO_ROOT, "%s", path);
    if (search->rejected.path) {
        module_warn(module, "module_mismatch",
                    "--exe %s is not used: it %s, and the program that ran was %s; pass that build",
                    path, search->rejected.reason, module_describe(module));
    } else if (!search->found) {
        CLOSED_AT_EXIT int fd = file_open_regular(FILE_NO_ROOT, path);
        if (fd < 0 || search->unreadable.path)
            module_warn(module, "path_unusable", "--exe %s cannot be used: %s; check the path",
                        path, fd < 0 ? search_failure_text(errno) : search->unreadable.reason);
    }
}

/* The program may have been copied beside the core under any name. */
static void try_neighbours(struct search *search, const char *directory)
{
    DIR *entries = search->found ? NULL : opendir(directory);
    if (!entries)
        return;
    struct refusal unreadable = search->unreadable;
    const struct dirent *entry;
    for (int i = 0; i < MAX_NEIGHBOURS && !search->found && (entry = readdir(entries)); i++)
        search_try(search, FILE_NO_ROOT, "%s/%s", directory, entry->d_name);
    search->unreadable = unreadable;
    closedir(entries);
}

static void try_copies(struct search *search)
{
    const struct module *module = search->module;
    const struct module_options *options = &module->files->set->options;
    const char *name = text_file_name(module->path);
    if (options->core_directory && *module->path != '/' && !options->sysroot)
        search_try(search, FILE_NO_ROOT, "%s/%s", options->core_directory, module->path);
    if (options->core_directory)
        search_try(search, FILE_NO_ROOT, "%s/%s", options->core_directory, name);
    if (options->executable && !module->is_executable)
        search_try(search, FILE_NO_ROOT, "%.*s%s", search_directory_length(options->executable),
                   options->executable, name);
    if (module->files->set->root != FILE_NO_ROOT)
        search_try(search, module->files->set->root, "/%s", name);
    for (size_t i = 0; i < options->debug_directories.count; i++)
        search_try(search, FILE_NO_ROOT, "%s/%s", options->debug_directories.items[i], name);
}

static void try_everywhere(struct search *search)
{
    struct attempt *attempt = search->context;
    struct module *module = search->module;
    const struct module_options *options = &module->files->set->options;
    struct build_id id = module_build_id(module);
    if (options->executable && module->is_executable)
        try_named_executable(search);
    if (module->deleted)
        attempt->if_unverified = "has replaced the one that ran";
    search_target(search, module->path);
    /* The core often lies in the very directory where the file was replaced. */
    if (!search->rejected.path)
        attempt->if_unverified = NULL;
    try_copies(search);

    attempt->if_unverified = "";
    attempt->quiet = true;
    search_by_build_id(search, id, "");
    search_by_build_id(search, id, ".debug");
    if (options->sysroot && module->files->in_core.loads.count)
        search_try(search, FILE_NO_ROOT, "%s", module->path);
    if (module->is_executable && id.size && options->core_directory)
        try_neighbours(search, options->core_directory);
    tree_search(search, id);
    debuginfod_search(search, DOWNLOAD_EXECUTABLE, id);
}

static const char *advice(const struct module *module)
{
    if (module->is_executable)
        return "pass the build that ran with --exe, its folder with --debug-dir, or "
               "the system or image it ran in with --sysroot";
    if (module->files->set->options.sysroot)
        return "put the build that ran at that path inside the sysroot, or pass the folder that "
               "holds it with --debug-dir";
    return "pass the system or image it ran in with --sysroot, or the folder of the build "
           "that ran with --debug-dir";
}

static void report_absence(struct module *module, const struct search *search)
{
    const struct module_options *options = &module->files->set->options;
    const char *server = debuginfod_advice(module);
    const char *name = module_describe(module);
    module->status = search->rejected.path ? MODULE_MISMATCH : MODULE_MISSING;
    if (search->rejected.path) {
        bool told = module->is_executable && options->executable &&
                    strcmp(options->executable, search->rejected.path) == 0;
        if (!told)
            module_warn(module, "module_mismatch", "%s ran, but %s %s and is not used; %s%s", name,
                        search->rejected.path, search->rejected.reason, advice(module), server);
    } else if (search->unreadable.path) {
        module_warn(module, "module_missing", "%s cannot be read from %s: %s; %s%s", name,
                    search->unreadable.path, search->unreadable.reason, advice(module), server);
    } else {
        module_warn(module, "module_missing", "%s %s; %s%s", name,
                    module->deleted ? "was deleted, and no copy was found" : "was not found",
                    advice(module), server);
    }
}

static void accept(struct module *module, struct elf_file *file, struct verdict verdict)
{
    struct module_files *files = module->files;
    files->main = file;
    module->file = file->path;
    module->status = verdict.status;
    if (verdict.status == MODULE_UNVERIFIED) {
        module_warn(
            module, "module_unverified",
            "%s is used, but it %s; if it has changed since the crash, its frames are wrong",
            file->path, verdict.reason);
    } else {
        module->build_id = file->layout.build_id.bytes;
        module->build_id_size = file->layout.build_id.size;
    }
    if (!files->in_core.loads.count) {
        module->bias = verify_bias(module, file);
        module->end = MAX(module->start, roundup(module->bias + layout_end(&file->layout),
                                                 files->set->core->page_size));
    }
}

struct elf_file *module_main_file(struct module *module)
{
    struct module_files *files = module->files;
    if (module->status != MODULE_NOT_NEEDED)
        return files->main;
    const struct module_options *options = &files->set->options;
    struct attempt attempt = {0};
    struct search search = {.module = module, .judge = judge, .context = &attempt};
    module->status = MODULE_MISSING;
    if (!module_turn_to(module, PART_FILES))
        return NULL;
    if (!files->is_vdso && options->open_mapped)
        search_try_descriptor(
            &search,
            options->open_mapped(options->open_mapped_context, module->path, module->start),
            module->path);
    else if (!files->is_vdso)
        try_everywhere(&search);

    if (search.found) {
        accept(module, search.found, attempt.verdict);
        return files->main;
    }
    if (!files->is_vdso)
        report_absence(module, &search);
    files->main = module_image_from_core(module);
    if (files->main)
        module->status = MODULE_FROM_CORE;
    return files->main;
}

const struct layout *module_layout(struct module *module)
{
    if (module->files->in_core.loads.count)
        return &module->files->in_core;
    const struct elf_file *file = module_main_file(module);
    return file ? &file->layout : NULL;
}
