#include "module/search.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char SYSTEM_DEBUG_DIRECTORY[] = "/usr/lib/debug";

const char *search_failure_text(int cause)
{
    if (cause == ENODEV)
        return "not a regular file";
    return cause == ENOEXEC ? "not an ELF file" : strerror(cause);
}

int search_directory_length(const char *path)
{
    return (int)(text_file_name(path) - path);
}

static const char *shown_path(const struct module_set *set, int root, const char *path)
{
    const char *prefix = root < 0 ? "" : set->options.sysroot;
    int length = (int)strlen(prefix);
    while (length && prefix[length - 1] == '/')
        length--;
    const char *shown = arena_printf(set->arena, "%.*s%s%s", length, prefix,
                                     *prefix && *path != '/' ? "/" : "", path);
    return shown ? shown : "";
}

/* With an `fd` of -1, errno says why the file could not be opened. */
static void consider(struct search *search, int fd, int root, const char *path)
{
    const struct module_set *set = search->module->files->set;
    struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, set->arena);
    int cause = errno;
    if (!file) {
        if (cause != ENOENT && cause != ENOTDIR && !search->unreadable.path)
            search->unreadable =
                (struct refusal){shown_path(set, root, path), search_failure_text(cause)};
        return;
    }
    file->root = root;
    file->inner_path = arena_strdup(set->arena, path);
    file->path = shown_path(set, root, path);
    const char *objection = file->inner_path ? search->judge(search, file) : "";
    if (!objection) {
        search->found = file;
        return;
    }
    if (*objection && !search->rejected.path)
        search->rejected = (struct refusal){file->path, objection};
    elf_file_close(file);
}

void search_try_descriptor(struct search *search, int fd, const char *path)
{
    if (fd >= 0 && !search->found)
        consider(search, fd, ROOT_OF_PROCESS, path);
    file_close(&fd);
}

static bool format_path(char path[PATH_MAX], const char *format, va_list arguments)
{
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    return length > 0 && length < PATH_MAX;
}

void search_try(struct search *search, int root, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    bool wanted = !search->found && format_path(path, format, arguments);
    va_end(arguments);
    if (wanted) {
        CLOSED_AT_EXIT int fd = module_set_open(search->module->files->set, root, path);
        consider(search, fd, root, path);
    }
}

void search_beside(struct search *search, const struct elf_file *file, const char *name)
{
    if (file && file->inner_path)
        search_try(search, file->root, "%.*s%s", search_directory_length(file->inner_path),
                   file->inner_path, name);
}

void search_target(struct search *search, const char *path)
{
    const struct module_set *set = search->module->files->set;
    if (set->options.sysroot && set->root == FILE_NO_ROOT)
        return;
    search_try(search, set->root, "%s", path);
    /* /lib is a link to /usr/lib on most systems, which a copied tree may not have kept. */
    if (text_starts_with(path, "/usr/"))
        search_try(search, set->root, "%s", path + strlen("/usr"));
    else if (*path == '/')
        search_try(search, set->root, "/usr%s", path);
}

void search_debug_directories(struct search *search, const char *format, ...)
{
    const struct module_set *set = search->module->files->set;
    char name[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    bool wanted = !search->found && format_path(name, format, arguments);
    va_end(arguments);
    if (!wanted)
        return;
    const char *relative = name + strspn(name, "/");
    bool climbs = text_starts_with(relative, "../") || strstr(relative, "/../");
    for (size_t i = 0; i < set->options.debug_directories.count && !climbs; i++)
        search_try(search, FILE_NO_ROOT, "%s/%s", set->options.debug_directories.items[i],
                   relative);
    if (set->root != FILE_NO_ROOT)
        search_try(search, set->root, "%s/%s", SYSTEM_DEBUG_DIRECTORY, relative);
    if (!climbs)
        search_try(search, FILE_NO_ROOT, "%s/%s", SYSTEM_DEBUG_DIRECTORY, relative);
}

void search_by_build_id(struct search *search, struct build_id id, const char *suffix)
{
    if (search->found || id.size < 2)
        return;
    const char *text = build_id_text(search->module->files->set->arena, id);
    if (*text)
        search_debug_directories(search, ".build-id/%.2s/%s%s", text, text + 2, suffix);
}
