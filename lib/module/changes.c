/* Files are mapped, so one that is cut or overwritten in place changes under the analysis. */
#include "base/file.h"
#include "module/internal.h"

static int open_again(const struct module_set *set, const struct module *module,
                      const struct elf_file *file)
{
    /* With `open_mapped` the main file's path is the core's word, and is never opened. */
    if (file == module->files->main && set->options.open_mapped)
        return set->options.open_mapped(set->options.open_mapped_context, module->path,
                                        module->start);
    return file->inner_path ? module_set_open(set, file->root, file->inner_path) : -1;
}

static bool has_changed(const struct module_set *set, const struct module *module,
                        const struct elf_file *file)
{
    const struct stat *then = &file->status;
    struct stat now;
    CLOSED_AT_EXIT int fd = open_again(set, module, file);
    return fd >= 0 && fstat(fd, &now) == 0 && now.st_dev == then->st_dev &&
           now.st_ino == then->st_ino &&
           (now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

bool module_set_check_files(const struct module_set *set, struct error *error)
{
    for (size_t i = 0; i < set->modules.count; i++) {
        const struct module *module = set->modules.items[i];
        const struct module_files *files = module->files;
        const struct elf_file *used[] = {files->main, files->debug, files->alt, files->package};
        for (size_t j = 0; j < COUNT_OF(used); j++)
            if (used[j] && has_changed(set, module, used[j]))
                return error_set(error, ERROR_IO,
                                 "%s changed while it was being read; wait until nothing else "
                                 "writes to it",
                                 used[j]->path);
    }
    return true;
}
