#include "model/source_file.h"

#include "base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { FILE_SIZE_LIMIT = 32 << 20 };

static int open_source(const char *sysroot, const struct place_level *level, struct arena *arena)
{
    const char *path = level->file;
    if (path && *path != '/' && level->directory)
        path = arena_printf(arena, "%s/%s", level->directory, path);
    if (!path)
        return -1;
    /* A relative path is the build's way to say "from the top of the checkout". */
    if (!sysroot || (*path != '/' && !strstr(path, "..")))
        return file_open_regular(FILE_NO_ROOT, path);
    CLOSED_AT_EXIT int root = open(sysroot, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return root < 0 ? -1 : file_open_regular(root, path);
}

bool source_file_read(const struct postmortem *postmortem, const struct place *place,
                      const struct place_level *level, struct arena *arena, struct source_file *out)
{
    CLOSED_AT_EXIT int fd = open_source(postmortem->options.files.sysroot, level, arena);
    struct stat source, built;
    if (fd < 0 || fstat(fd, &source) != 0 || source.st_size > FILE_SIZE_LIMIT)
        return false;
    char *text = arena_alloc(arena, source.st_size, 1);
    ssize_t size = text ? file_read(fd, text, source.st_size) : -1;
    if (size <= 0)
        return false;
    bool newer = place->module && place->module->file && stat(place->module->file, &built) == 0 &&
                 source.st_mtime > built.st_mtime;
    *out = (struct source_file){text, size, newer};
    return true;
}
