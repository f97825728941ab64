/* Replacing a full core by its compressed copy. */
#include "base/file.h"
#include "cmd/handler/collector/collection.h"
#include "cmd/handler/collector/log.h"
#include "cmd/handler/compression.h"
#include "cmd/handler/folder.h"

#include <sys/resource.h>
#include <unistd.h>

enum { NICENESS = 10 };

static bool compress(const struct collection *self, struct error *error)
{
    const struct entry *entry = &self->entry;
    CLOSED_AT_EXIT int plain = folder_open_file(entry->fd, ENTRY_CORE_PLAIN);
    CLOSED_AT_EXIT int packed = entry_start_file(entry, ENTRY_CORE_COMPRESSED);
    if (plain < 0 || packed < 0)
        return error_set_errno(error, "cannot open it");
    return compression_pack(plain, packed, collection_room(self), error) &&
           ((fsync(packed) == 0 && entry_publish(entry, ENTRY_CORE_COMPRESSED) &&
             fsync(entry->fd) == 0 && unlinkat(entry->fd, ENTRY_CORE_PLAIN, 0) == 0) ||
            error_set_errno(error, "cannot write the compressed core"));
}

void compress_core(const struct collection *self)
{
    if (self->kept != CORE_FULL)
        return;
    setpriority(PRIO_PROCESS, 0, NICENESS);
    locks_enter_queue(&self->locks, QUEUE_COMPRESSION, self->settings.max_workers);
    struct error error;
    if (!compress(self, &error)) {
        entry_abandon_file(&self->entry, ENTRY_CORE_COMPRESSED);
        log_line(&self->dump, "the core of %s stays uncompressed: %s", self->record.id,
                 error.message);
    }
    locks_leave_queue(&self->locks, QUEUE_COMPRESSION);
}
