/* Saving the core: the one step that the crashed process has to wait for. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/collector/collection.h"
#include "cmd/handler/collector/memory_file.h"
#include "cmd/handler/folder.h"
#include "core/slim.h"
#include "runtime/slim_roots.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* A slim core is made in memory, so that there is a report even when the disk is full. */
enum { SLIM_SIZE_LIMIT = 2 * SLIM_LARGEST_BUDGET };

uint64_t collection_room(const struct collection *self)
{
    struct disk_space disk = store_disk_space(&self->store);
    uint64_t floor = disk_share_bytes(self->settings.keep_free, disk.size);
    return disk.free - MIN(floor, disk.free);
}

static const char *broken_limit(const struct collection *self, uint64_t size, uint64_t others)
{
    const struct settings *settings = &self->settings;
    uint64_t max_use = disk_share_bytes(settings->max_use, store_disk_space(&self->store).size);
    uint64_t room = collection_room(self);
    if (settings->honor_ulimit && size > self->dump.size_limit)
        return "is over the process's 'ulimit -c'";
    if (size > settings->max_core_size)
        return "is over max_core_size";
    if (size > max_use - MIN(others, max_use))
        return "does not fit max_use";
    return size > room - MIN(others, room) ? "would leave less than keep_free" : NULL;
}

static void note(struct collection *self, const char *text)
{
    const char *before = self->record.core_note;
    self->record.core_note =
        before && text ? arena_printf(&self->arena, "%s; %s", before, text) : text;
}

/* Claims the room, so that crashes at the same time cannot each be promised the same bytes. */
static bool claim_room(struct collection *self, enum core_kind kind, uint64_t size)
{
    if (self->entry.fd < 0)
        return false;
    locks_enter(&self->locks, MUTEX_ROOM);
    const char *limit = broken_limit(self, size, locks_reserved_by_others(&self->locks));
    locks_reserve(&self->locks, limit ? 0 : size);
    locks_leave(&self->locks, MUTEX_ROOM);
    if (limit)
        note(self, arena_printf(&self->arena, "the %s core of %s %s", core_kind_name(kind),
                                text_size(&self->arena, size), limit));
    return !limit;
}

/* From `memory` or, if that is NULL, from the rest of the stream. -1 on failure. */
static int make_slim(const struct collection *self, const struct memory *memory,
                     struct error *error)
{
    const struct stream *stream = &self->stream;
    const struct slim_options options = {self->settings.slim_budget, SLIM_ROOTS_FINDERS};
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIN(limit.rlim_cur, SLIM_SIZE_LIMIT), limit.rlim_max});
    int fd = memory_file_create(NULL, 0);
    bool made = memory ? slim_write(stream->core, memory, &options, fd, error)
                       : slim_write_from_stream(stream->core, stream->fd, stream->head_size,
                                                &options, fd, error);
    setrlimit(RLIMIT_FSIZE, &limit);
    if (!made || !memory_file_seal(fd))
        file_close(&fd);
    return fd;
}

static int make_slim_from_proc(struct collection *self)
{
    struct memory memory;
    struct error ignored;
    if (!crasher_memory(&self->crasher, self->stream.core, &memory))
        return -1;
    int fd = make_slim(self, &memory, &ignored);
    /* If the process went meanwhile, some of the reads came back empty. */
    if (!crasher_memory(&self->crasher, self->stream.core, &memory))
        file_close(&fd);
    return fd;
}

static void use_stored(struct collection *self, enum core_kind kind, const char *name)
{
    self->kept = kind;
    file_close(&self->core);
    self->core = folder_open_file(self->entry.fd, name);
}

static bool keep_full(struct collection *self)
{
    struct error error;
    CLOSED_AT_EXIT int fd = entry_start_file(&self->entry, ENTRY_CORE_PLAIN);
    if (fd >= 0 && !stream_save(&self->stream, fd, &error)) {
        /* A cut core is never kept, but a report from it is better than none. */
        if (self->core < 0)
            self->core = folder_open_file(self->entry.fd, ENTRY_CORE_PLAIN ENTRY_UNFINISHED_SUFFIX);
    } else if (fd < 0 || !entry_publish(&self->entry, ENTRY_CORE_PLAIN)) {
        error_set_errno(&error, "cannot write the full core");
    } else {
        use_stored(self, CORE_FULL, ENTRY_CORE_PLAIN);
        return true;
    }
    entry_abandon_file(&self->entry, ENTRY_CORE_PLAIN);
    note(self, arena_strdup(&self->arena, error.message));
    return false;
}

static void keep_slim(struct collection *self)
{
    struct stat status;
    if (fstat(self->core, &status) != 0 || !claim_room(self, CORE_SLIM, status.st_size))
        return;
    if (entry_put_copy(&self->entry, ENTRY_CORE_SLIM, self->core, WITHOUT_WAITING))
        use_stored(self, CORE_SLIM, ENTRY_CORE_SLIM);
    else
        note(self, arena_printf(&self->arena, "cannot write the slim core: %s", strerror(errno)));
}

bool capture_slim_first(struct collection *self)
{
    if (self->settings.core == CORE_FULL || (self->core = make_slim_from_proc(self)) < 0)
        return false;
    crasher_cut_dump_short(&self->crasher, self->stream.core);
    return true;
}

void capture_core(struct collection *self)
{
    enum core_kind wanted = self->settings.core;
    if (wanted == CORE_FULL && self->in_crash_loop) {
        note(self, "the program is in a crash loop");
        wanted = CORE_SLIM;
    }
    /* The slim core comes first in any case. It takes milliseconds, and is what remains if the
     * disk fills up or the process is killed during the rest. */
    if (self->settings.core == CORE_FULL)
        self->core = make_slim_from_proc(self);
    bool has_slim = self->core >= 0;
    struct error error = {.message = "the core could not be saved"};
    if (wanted == CORE_FULL && claim_room(self, CORE_FULL, self->stream.size)) {
        if (keep_full(self))
            return;
    } else if (has_slim) {
        crasher_cut_dump_short(&self->crasher, self->stream.core);
    } else {
        self->core = make_slim(self, NULL, &error);
        has_slim = self->core >= 0;
    }
    if (has_slim && wanted != CORE_NONE)
        keep_slim(self);
    if (self->core < 0)
        self->failure = arena_strdup(&self->arena, error.message);
}
