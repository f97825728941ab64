#include "cmd/handler/retention.h"

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"
#include "cmd/handler/folder.h"
#include "cmd/handler/store_write.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct candidate {
    const struct store_entry *entry;
    struct reader *reader;
    folder_names files;
    uint64_t bytes, core_bytes; /* the first includes the second */
    bool has_core, removed;
};

enum measure { BY_CORES, BY_BYTES, BY_COUNT, MEASURES };

struct reader {
    ARRAY(struct candidate *) candidates; /* oldest first */
    uint64_t use[MEASURES];
    size_t next_with_core, next_entry;
};

struct sweep {
    const struct store *store;
    bool dry_run;
    struct arena *arena;
    ARRAY(struct reader *) readers;
    struct map readers_by_uid;
    uint64_t use[MEASURES];
    uint64_t freed;
    removals *removals;
    int failure; /* an errno */
};

static bool is_core(const char *name)
{
    return strcmp(name, ENTRY_CORE_PLAIN) == 0 || strcmp(name, ENTRY_CORE_COMPRESSED) == 0 ||
           strcmp(name, ENTRY_CORE_SLIM) == 0 || text_ends_with(name, ".map");
}

static void remove_name(struct sweep *sweep, int folder, const char *name, int flags)
{
    if (!sweep->dry_run && unlinkat(folder, name, flags) != 0 && errno != ENOENT)
        sweep->failure = errno;
}

static void remove_files(struct sweep *sweep, const struct candidate *candidate, bool whole)
{
    CLOSED_AT_EXIT int folder = folder_open(sweep->store->fd, candidate->entry->path);
    /* The record goes first, so that readers never see half of an entry. */
    if (whole)
        remove_name(sweep, folder, ENTRY_RECORD, 0);
    for (size_t i = 0; i < candidate->files.count; i++)
        if (whole || is_core(candidate->files.items[i]))
            remove_name(sweep, folder, candidate->files.items[i], 0);
    if (whole)
        remove_name(sweep, sweep->store->fd, candidate->entry->path, AT_REMOVEDIR);
}

static void account(struct sweep *sweep, const struct candidate *candidate, int sign)
{
    const uint64_t use[MEASURES] = {
        [BY_CORES] = candidate->core_bytes, [BY_BYTES] = candidate->bytes, [BY_COUNT] = 1};
    for (int i = 0; i < MEASURES; i++) {
        candidate->reader->use[i] += sign * use[i];
        sweep->use[i] += sign * use[i];
    }
}

static void evict(struct sweep *sweep, struct candidate *candidate, bool whole, const char *reason)
{
    uint64_t bytes = whole ? candidate->bytes : candidate->core_bytes;
    remove_files(sweep, candidate, whole);
    account(sweep, candidate, -1);
    candidate->bytes -= bytes;
    candidate->core_bytes = 0;
    candidate->has_core = false;
    candidate->removed = whole;
    if (!whole)
        account(sweep, candidate, +1);
    sweep->freed += bytes;
    (void)ARRAY_PUSH(sweep->arena, sweep->removals,
                     (struct removal){candidate->entry->id, whole, reason, bytes});
}

static bool is_left_over(int folder, const char *name)
{
    if (strcmp(name, ENTRY_CORE_PLAIN) == 0)
        return faccessat(folder, ENTRY_CORE_COMPRESSED, F_OK, 0) == 0;
    /* Repeats are counted by other collectors, long after the entry's own has finished. */
    return text_ends_with(name, ENTRY_UNFINISHED_SUFFIX) && !text_starts_with(name, ENTRY_REPEATS);
}

/* Adds up an entry's files, and removes what a killed collector left. False without a record. */
static bool survey(struct sweep *sweep, struct candidate *candidate)
{
    CLOSED_AT_EXIT int folder = folder_open(sweep->store->fd, candidate->entry->path);
    /* A folder that cannot be listed must not pass for one without a record. */
    if (!folder_list(folder, ".", sweep->arena, &candidate->files))
        return true;
    bool has_record = false;
    for (size_t i = 0; i < candidate->files.count; i++) {
        const char *name = candidate->files.items[i];
        has_record |= strcmp(name, ENTRY_RECORD) == 0;
        struct stat status;
        if (is_left_over(folder, name)) {
            remove_name(sweep, folder, name, 0);
        } else if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
            uint64_t bytes = (uint64_t)status.st_blocks * S_BLKSIZE;
            candidate->bytes += bytes;
            candidate->core_bytes += is_core(name) ? bytes : 0;
            candidate->has_core |= is_core(name);
        }
    }
    return has_record;
}

static struct reader *reader_of(struct sweep *sweep, uint32_t uid)
{
    struct reader *reader = map_get(&sweep->readers_by_uid, uid);
    if (reader)
        return reader;
    reader = ARENA_NEW(sweep->arena, struct reader);
    return reader && map_put(&sweep->readers_by_uid, sweep->arena, uid, reader) &&
                   ARRAY_PUSH(sweep->arena, &sweep->readers, reader)
               ? reader
               : NULL;
}

static void consider(struct sweep *sweep, const struct store_entry *entry,
                     const struct settings *settings, time_t now)
{
    struct candidate *candidate = ARENA_NEW(sweep->arena, struct candidate);
    struct reader *reader = reader_of(sweep, entry->reader);
    if (!candidate || !reader)
        return;
    *candidate = (struct candidate){.entry = entry, .reader = reader};
    if (!survey(sweep, candidate)) {
        remove_files(sweep, candidate, true);
        return;
    }
    if (!ARRAY_PUSH(sweep->arena, &reader->candidates, candidate))
        return;
    account(sweep, candidate, +1);
    time_t time = now;
    store_id_time(entry->id, &time);
    uint64_t age = MAX(now - time, 0);
    if (age >= settings->max_age)
        evict(sweep, candidate, true, "max_age");
    else if (age >= settings->max_core_age && candidate->has_core)
        evict(sweep, candidate, false, "max_core_age");
}

static struct candidate *oldest_of(struct reader *reader, bool with_core)
{
    size_t *next = with_core ? &reader->next_with_core : &reader->next_entry;
    for (; *next < reader->candidates.count; ++*next) {
        struct candidate *candidate = reader->candidates.items[*next];
        if (with_core ? candidate->has_core : !candidate->removed)
            return candidate;
    }
    return NULL;
}

/* Takes from whoever has the most, so that one user's crashes cannot push out another's. To free
 * bytes, all of that user's cores go before any of their reports. */
static bool evict_one(struct sweep *sweep, enum measure measure, const char *reason)
{
    struct candidate *chosen = NULL;
    for (size_t i = 0; i < sweep->readers.count; i++) {
        struct reader *reader = sweep->readers.items[i];
        struct candidate *oldest = oldest_of(reader, measure == BY_CORES);
        if (oldest && (!chosen || reader->use[measure] > chosen->reader->use[measure]))
            chosen = oldest;
    }
    if (!chosen)
        return false;
    struct candidate *with_core = measure == BY_COUNT ? NULL : oldest_of(chosen->reader, true);
    evict(sweep, with_core ? with_core : chosen, !with_core, reason);
    return true;
}

static void enforce_sizes(struct sweep *sweep, const struct settings *settings)
{
    while (sweep->use[BY_COUNT] > settings->max_crashes &&
           evict_one(sweep, BY_COUNT, "max_crashes"))
        continue;
    struct disk_space disk = store_disk_space(sweep->store);
    uint64_t max_use = disk_share_bytes(settings->max_use, disk.size);
    uint64_t floor = disk_share_bytes(settings->keep_free, disk.size);
    uint64_t already_counted = sweep->dry_run ? 0 : sweep->freed;
    while (sweep->use[BY_BYTES] > max_use && evict_one(sweep, BY_BYTES, "max_use"))
        continue;
    /* Reports are too small to cure a disk that something else has filled, so they stay. */
    while (disk.free + (sweep->freed - already_counted) < floor &&
           evict_one(sweep, BY_CORES, "keep_free"))
        continue;
}

bool retention_apply(const struct store *store, const struct locks *locks,
                     const struct settings *settings, bool dry_run, struct arena *arena,
                     removals *out, struct error *error)
{
    *out = (removals){0};
    struct sweep sweep = {.store = store, .dry_run = dry_run, .arena = arena, .removals = out};
    store_entries entries;
    locks_enter(locks, MUTEX_VACUUM);
    bool found = store_find_entries(store, arena, &entries, error);
    time_t now = time(NULL);
    for (size_t i = 0; found && i < entries.count; i++)
        if (!locks_entry_is_held(locks, entries.items[i].id))
            consider(&sweep, &entries.items[i], settings, now);
    enforce_sizes(&sweep, settings);
    locks_leave(locks, MUTEX_VACUUM);
    if (!found)
        return false;
    if (arena->failed)
        return error_set_no_memory(error);
    errno = sweep.failure;
    return !sweep.failure || error_set_errno(error, "cannot remove files from %s", store->path);
}
