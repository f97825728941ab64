#include "cmd/handler/store.h"

#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define ID_TIME_FORMAT "%Y%m%d-%H%M%S"

const char *core_kind_name(enum core_kind kind)
{
    static const char *const names[] = {
        [CORE_NONE] = "none", [CORE_SLIM] = "slim", [CORE_FULL] = "full"};
    return names[kind];
}

/* 0 if the folder is no store. */
static unsigned long version_of(int directory)
{
    char text[64];
    if (!folder_read_text(directory, STORE_FORMAT_FILE, text, sizeof text) ||
        !text_starts_with(text, STORE_FORMAT_PREFIX))
        return 0;
    return strtoul(text + strlen(STORE_FORMAT_PREFIX), NULL, 10);
}

bool store_is_at(const char *path)
{
    CLOSED_AT_EXIT int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && version_of(fd) != 0;
}

bool store_is_unmade(const char *path)
{
    static const char *const parts[] = {STORE_FORMAT_FILE, STORE_CRASHES, STORE_STATE};
    CLOSED_AT_EXIT int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT;
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (fstatat(fd, parts[i], &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT)
            return false;
    return true;
}

bool store_open(const char *path, struct store *out, struct error *error)
{
    *out = (struct store){path, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (out->fd < 0)
        return error_set_errno(error, "cannot open the store %s", path);
    unsigned long version = version_of(out->fd);
    if (version == STORE_VERSION)
        return true;
    file_close(&out->fd);
    if (version == 0)
        return error_set(
            error, ERROR_FORMAT,
            "%s is not a corewalk store: it has no readable " STORE_FORMAT_FILE " file", path);
    return error_set(error, ERROR_UNSUPPORTED,
                     "the store %s has format %lu, and this corewalk knows only %d; upgrade it",
                     path, version, STORE_VERSION);
}

const char *store_make_id(struct arena *arena, struct timespec time, int32_t pid)
{
    char seconds[32];
    strftime(seconds, sizeof seconds, ID_TIME_FORMAT, gmtime(&time.tv_sec));
    return arena_printf(arena, "%s-%03ld-%" PRId32, seconds, time.tv_nsec / 1000000, pid);
}

bool store_id_time(const char *id, time_t *time)
{
    struct tm parts = {0};
    const char *rest = strptime(id, ID_TIME_FORMAT, &parts);
    if (!rest || *rest != '-' || id[strspn(id, "0123456789-")])
        return false;
    *time = timegm(&parts);
    return true;
}

uint64_t store_read_counter(int directory, const char *name)
{
    char text[32];
    return folder_read_text(directory, name, text, sizeof text) ? strtoull(text, NULL, 10) : 0;
}

static bool add_entries_of(const struct store *store, const char *reader, struct arena *arena,
                           store_entries *out, struct error *error)
{
    char *end;
    uint32_t uid = strtoul(reader, &end, 10);
    if (*end)
        return true;
    const char *path = arena_printf(arena, STORE_CRASHES "/%s", reader);
    if (!path)
        return error_set_no_memory(error);
    folder_names ids = {0};
    if (!folder_list(store->fd, path, arena, &ids))
        return errno == EACCES || errno == ENOENT ||
               error_set_errno(error, "cannot read %s/%s", store->path, path);
    time_t time;
    for (size_t i = 0; i < ids.count; i++) {
        struct store_entry entry = {ids.items[i], uid,
                                    arena_printf(arena, "%s/%s", path, ids.items[i])};
        if (!entry.path || (store_id_time(entry.id, &time) && !ARRAY_PUSH(arena, out, entry)))
            return error_set_no_memory(error);
    }
    return true;
}

static int compare_ids(const void *left, const void *right)
{
    return strcmp(((const struct store_entry *)left)->id, ((const struct store_entry *)right)->id);
}

bool store_find_entries(const struct store *store, struct arena *arena, store_entries *out,
                        struct error *error)
{
    *out = (store_entries){0};
    folder_names readers = {0};
    /* Only the store's owner can see whose crashes it holds. */
    if (!folder_list(store->fd, STORE_CRASHES, arena, &readers)) {
        if (errno != EACCES && errno != ENOENT)
            return error_set_errno(error, "cannot read %s/" STORE_CRASHES, store->path);
        const char *own = arena_printf(arena, "%u", geteuid());
        if (!own || !ARRAY_PUSH(arena, &readers, own))
            return error_set_no_memory(error);
    }
    for (size_t i = 0; i < readers.count; i++)
        if (!add_entries_of(store, readers.items[i], arena, out, error))
            return false;
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, compare_ids);
    return true;
}
