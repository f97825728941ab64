#include "cmd/handler/stored_crash.h"

#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/folder.h"
#include "cmd/handler/quantity.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

static void find_core(int directory, struct arena *arena, struct stored_crash *crash)
{
    /* The compressed core appears before the plain one goes, so this order cannot miss both. */
    static const struct {
        const char *name;
        enum core_kind kind;
    } files[] = {{ENTRY_CORE_PLAIN, CORE_FULL},
                 {ENTRY_CORE_COMPRESSED, CORE_FULL},
                 {ENTRY_CORE_SLIM, CORE_SLIM}};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(files) && !crash->core; i++) {
        if (fstatat(directory, files[i].name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        crash->core = files[i].kind;
        crash->core_path = arena_printf(arena, "%s/%s", crash->directory, files[i].name);
        crash->core_size = (uint64_t)status.st_blocks * S_BLKSIZE;
    }
}

bool stored_crash_read(const char *directory, struct arena *arena, struct stored_crash *out,
                       struct error *error)
{
    *out = (struct stored_crash){.directory = directory};
    CLOSED_AT_EXIT int folder = folder_open(AT_FDCWD, directory);
    CLOSED_AT_EXIT int record = folder >= 0 ? folder_open_file(folder, ENTRY_RECORD) : -1;
    if (record < 0 && errno == ENOENT)
        return error_set(error, ERROR_NONE, "the crash has been removed");
    if (record < 0)
        return error_set_errno(error, "cannot open the record");
    if (!record_read(record, arena, &out->record, error))
        return false;
    store_id_time(text_file_name(directory), &out->time);
    out->repeats = store_read_counter(folder, ENTRY_REPEATS);
    find_core(folder, arena, out);
    return !arena->failed || error_set_no_memory(error);
}

bool stored_crash_is_in_progress(const struct stored_crash *crash)
{
    /* Readers cannot see the collectors' locks. After a day, the pid is surely another's. */
    pid_t pid = crash->record.collector_pid;
    return crash->record.state == RECORD_PENDING && pid > 0 && time(NULL) - crash->time < DAY &&
           (kill(pid, 0) == 0 || errno == EPERM);
}

bool stored_crashes_read(const char *store_path, struct arena *arena, struct warnings *warnings,
                         stored_crashes *out, struct error *error)
{
    struct store store;
    if (!store_open(store_path, &store, error))
        return false;
    store_entries entries;
    bool found = store_find_entries(&store, arena, &entries, error);
    file_close(&store.fd);
    if (!found)
        return false;
    *out = (stored_crashes){0};
    for (size_t i = 0; i < entries.count; i++) {
        const char *directory = arena_printf(arena, "%s/%s", store_path, entries.items[i].path);
        struct stored_crash crash;
        struct error cause;
        if (!directory)
            break;
        if (stored_crash_read(directory, arena, &crash, &cause))
            (void)ARRAY_PUSH(arena, out, crash);
        else if (cause.kind != ERROR_NONE)
            warnings_add(warnings, "record_damaged", "%s is left out: %s", directory,
                         cause.message);
    }
    return !arena->failed || error_set_no_memory(error);
}
