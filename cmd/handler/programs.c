#include "cmd/handler/programs.h"

#include "base/array.h"
#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *beside(const char *path, const char *name, struct arena *arena)
{
    return arena_printf(arena, "%.*s%s", (int)(text_file_name(path) - path), path, name);
}

const char *programs_find_collector(struct arena *arena, struct error *error)
{
    static const char *const places[] = {COLLECTOR_NAME, "../libexec/corewalk/" COLLECTOR_NAME,
                                         "../lib/corewalk/" COLLECTOR_NAME};
    char own[PATH_MAX], real[PATH_MAX];
    if (!realpath("/proc/self/exe", own)) {
        error_set_errno(error, "cannot find this program's own path in /proc");
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *path = beside(own, places[i], arena);
        if (path && realpath(path, real) && access(real, X_OK) == 0 &&
            (path = arena_strdup(arena, real)))
            return path;
    }
    error_set(error, ERROR_IO,
              COLLECTOR_NAME " is neither beside %s nor in ../libexec/corewalk; run 'make install'",
              own);
    return NULL;
}

const char *programs_worker_beside(const char *collector, struct arena *arena)
{
    return beside(collector, WORKER_NAME, arena);
}

static enum exposure exposure_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return EXPOSED_TO_NONE;
    /* In a sticky folder others can add names, but not replace root's. */
    mode_t mode = S_ISDIR(status.st_mode) && status.st_mode & S_ISVTX ? 0 : status.st_mode;
    if (mode & S_IWOTH)
        return EXPOSED_TO_ALL;
    return status.st_uid != 0 || (mode & S_IWGRP && status.st_gid != 0) ? EXPOSED_TO_SOME
                                                                        : EXPOSED_TO_NONE;
}

static void check_parts(char *path, struct arena *arena, enum exposure *worst, const char **part)
{
    for (char *slash;; slash[slash == path] = '\0') {
        enum exposure exposure = exposure_of(path);
        if (exposure > *worst) {
            *worst = exposure;
            *part = text_printable(arena, arena_strdup(arena, path));
        }
        slash = strrchr(path, '/');
        if (!slash || strcmp(path, "/") == 0)
            return;
    }
}

enum exposure programs_exposure(const char *path, struct arena *arena, const char **part)
{
    enum exposure worst = EXPOSED_TO_NONE;
    char copy[PATH_MAX];
    if (realpath(path, copy))
        check_parts(copy, arena, &worst, part);
    /* Whoever can replace a symbolic link on the way can replace the file. */
    if (memccpy(copy, path, '\0', sizeof copy))
        check_parts(copy, arena, &worst, part);
    return worst;
}
