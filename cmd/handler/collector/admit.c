/* Whether a crash gets an entry of its own or is only counted, and the making of that entry. */
#include "base/file.h"
#include "cmd/handler/collector/collection.h"
#include "cmd/handler/collector/log.h"
#include "cmd/handler/collector/stub.h"
#include "cmd/handler/folder.h"
#include "cmd/handler/name_hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define UNFINISHED                                                                                 \
    "the analysis has not finished, or the handler was killed; if a core was kept, 'corewalk "     \
    "export' gives it"

#define NO_SEAT "too many crashes are being handled"

/* A program's crashes in the current interval, as "START COUNT ID". */
struct rate {
    char path[64];
    int64_t start;
    uint64_t count;
    char last_id[64]; /* of the latest that has an entry */
};

static uint32_t reader_of(const struct collection *self)
{
    return self->record.root_only ? 0 : self->dump.uid;
}

static const char *program_of(const struct collection *self)
{
    return self->record.executable ? self->record.executable : "a process";
}

static void read_rate(const struct collection *self, struct rate *rate)
{
    /* One user's crashes never use up another's allowance. */
    snprintf(rate->path, sizeof rate->path, STORE_RATES "/%u-%u-%016" PRIx64, reader_of(self),
             self->dump.uid, name_hash(program_of(self)));
    char text[128], *rest;
    folder_read_text(self->store.fd, rate->path, text, sizeof text);
    rate->start = strtoll(text, &rest, 10);
    rate->count = strtoull(rest, &rest, 10);
    rest += strspn(rest, " ");
    snprintf(rate->last_id, sizeof rate->last_id, "%.*s", (int)strspn(rest, "0123456789-"), rest);
    if ((uint64_t)llabs(self->time - rate->start) >= self->settings.rate_interval) {
        rate->start = self->time;
        rate->count = 0;
    }
}

static void write_rate(const struct collection *self, const struct rate *rate)
{
    CLOSED_AT_EXIT int fd = openat(self->store.fd, rate->path,
                                   O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    dprintf(fd, "%" PRId64 " %" PRIu64 " %s\n", rate->start, rate->count, rate->last_id);
}

static bool count_as_repeat(struct collection *self, const char *id)
{
    struct entry entry;
    if (!*id || !entry_open(&self->store, reader_of(self), id, true, &entry))
        return false;
    const char *count = arena_printf(&self->arena, "%" PRIu64 "\n",
                                     store_read_counter(entry.fd, ENTRY_REPEATS) + 1);
    bool counted = entry_put_text(&entry, ENTRY_REPEATS, count, WITHOUT_WAITING);
    file_close(&entry.fd);
    return counted;
}

static void only_count(struct collection *self, const char *last_id, const char *reason)
{
    bool as_repeat = count_as_repeat(self, last_id);
    if (!as_repeat)
        store_add_to_counter(self->store.fd, STORE_UNRECORDED, 1);
    log_line(&self->dump, "crash counted%s%s: %.200s, pid %d, uid %u, %s: %s",
             as_repeat ? " with " : "", as_repeat ? last_id : "", program_of(self), self->dump.pid,
             self->dump.uid, self->record.signal ? self->record.signal : "no signal", reason);
}

/* The record comes last, since it makes the entry visible. */
static bool make_entry(struct collection *self)
{
    const struct record *record = &self->record;
    struct entry *entry = &self->entry;
    struct arena *arena = &self->arena;
    locks_hold_entry(&self->locks, record->id);
    if (entry_open(&self->store, reader_of(self), record->id, false, entry) &&
        entry_put_text(entry, ENTRY_REPORT_JSON, stub_report(self, FORMAT_JSON, UNFINISHED),
                       WITHOUT_WAITING) &&
        entry_put_text(entry, ENTRY_REPORT_TEXT, stub_report(self, FORMAT_TEXT, UNFINISHED),
                       WITHOUT_WAITING) &&
        entry_put_text(entry, ENTRY_RECORD, record_to_json(record, arena), WITHOUT_WAITING))
        return true;
    self->store_failure =
        arena_printf(arena, "cannot write to %s: %s", self->store.path, strerror(errno));
    file_close(&entry->fd);
    store_add_to_counter(self->store.fd, STORE_UNRECORDED, 1);
    return false;
}

static bool admit_to_store(struct collection *self)
{
    struct rate rate;
    read_rate(self, &rate);
    self->in_crash_loop = ++rate.count > self->settings.crash_loop;
    const char *refusal = rate.count > self->settings.rate_limit ? "it is over rate_limit"
                          : !locks_take_seat(&self->locks)       ? NO_SEAT
                                                                 : NULL;
    if (refusal)
        only_count(self, rate.last_id, refusal);
    else if (make_entry(self))
        snprintf(rate.last_id, sizeof rate.last_id, "%s", self->record.id);
    write_rate(self, &rate);
    return !refusal;
}

bool admit_crash(struct collection *self)
{
    struct error error;
    bool has_store = store_create(self->dump.store_path, &self->store, &error);
    self->locks = locks_open(&self->store);
    if (!has_store) {
        self->store_failure = arena_strdup(&self->arena, error.message);
        if (locks_take_seat(&self->locks))
            return true;
        only_count(self, "", NO_SEAT);
        return false;
    }
    store_spend_reserve_if_full(&self->store);
    locks_enter(&self->locks, MUTEX_COUNTERS);
    bool admitted = admit_to_store(self);
    locks_leave(&self->locks, MUTEX_COUNTERS);
    return admitted;
}
