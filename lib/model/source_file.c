#include "model/source_file.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { FILE_SIZE_LIMIT = 32 << 20 };

static const char *full_path(const struct place_level *level, struct arena *arena)
{
    bool is_relative = level->file && *level->file != '/' && level->directory;
    return is_relative ? arena_printf(arena, "%s/%s", level->directory, level->file) : level->file;
}

/* FROM matches whole parts of a path. The last rule that leads to a file wins. */
static int open_mapped(struct text_list rules, const char *path, struct arena *arena)
{
    for (size_t i = rules.count; i-- > 0;) {
        const char *to = strchr(rules.items[i], '=') + 1;
        const char *from =
            text_tidy_path(arena, arena_copy(arena, rules.items[i], to - 1 - rules.items[i]));
        size_t length = strcmp(from, ".") == 0 && *path != '/' ? 0 : strlen(from);
        if (strncmp(path, from, length) != 0 ||
            (length && from[length - 1] != '/' && path[length] != '/'))
            continue;
        const char *moved = arena_printf(arena, "%s/%s", *to ? to : ".", path + length);
        int fd = moved ? file_open_regular(FILE_NO_ROOT, moved) : -1;
        if (fd >= 0)
            return fd;
    }
    return -1;
}

static int open_in_place(const char *sysroot, const char *path)
{
    /* A relative path is the build's way to say "from the top of the checkout". */
    if (!sysroot || (*path != '/' && !strstr(path, "..")))
        return file_open_regular(FILE_NO_ROOT, path);
    CLOSED_AT_EXIT int root = open(sysroot, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root < 0 ? -1 : file_open_regular(root, path);
}

/* `is_local` tells that the file is one that could have been edited since the build. */
static int open_source(const struct postmortem *postmortem, const struct place *place,
                       const char *path, struct arena *arena, bool *is_local)
{
    int fd = open_mapped(postmortem->options.source_map, text_tidy_path(arena, path), arena);
    *is_local = fd < 0;
    if (fd < 0)
        fd = open_in_place(postmortem->options.files.sysroot, path);
    if (fd >= 0 || !place->module || *path != '/')
        return fd;
    *is_local = false;
    const char *fetched = module_fetch_source(place->module, path);
    return fetched ? file_open_regular(FILE_NO_ROOT, fetched) : -1;
}

bool source_file_read(const struct postmortem *postmortem, const struct place *place,
                      const struct place_level *level, struct arena *arena, struct source_file *out)
{
    const char *path = full_path(level, arena);
    bool is_local = false;
    CLOSED_AT_EXIT int fd = path ? open_source(postmortem, place, path, arena, &is_local) : -1;
    struct stat source, built;
    if (fd < 0 || fstat(fd, &source) != 0 || source.st_size > FILE_SIZE_LIMIT)
        return false;
    char *text = arena_alloc(arena, source.st_size, 1);
    ssize_t size = text ? file_read(fd, text, source.st_size) : -1;
    if (size <= 0)
        return false;
    bool newer = is_local && place->module && place->module->file &&
                 stat(place->module->file, &built) == 0 && source.st_mtime > built.st_mtime;
    *out = (struct source_file){text, size, newer};
    return true;
}
