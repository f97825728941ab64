/* One crash on its way through the collector, and the steps of that way. A step that fails says so
 * in the record or the log, and the next one does what it still can. */
#pragma once

#include "cmd/handler/collector/crasher.h"
#include "cmd/handler/collector/stream.h"
#include "cmd/handler/locks.h"
#include "cmd/handler/settings.h"
#include "cmd/handler/store_write.h"

struct collection {
    struct arena arena;
    struct dump dump;
    struct settings settings;
    struct stream stream;
    struct crasher crasher;
    time_t time;
    struct record record;

    struct store store; /* its descriptor is -1 if it cannot be used */
    struct locks locks;
    struct entry entry;
    const char *store_failure; /* why there is no entry */
    bool in_crash_loop;

    enum core_kind kept;
    int core;                 /* read-only: the best core there is, kept or not; or -1 */
    const char *failure;      /* why there is no analysis */
    int reports[JOB_FORMATS]; /* sealed; stubs after a failure; -1 for a format that is not wanted
                               */
};

/* While the process waits. */

/* Where no full core is wanted, makes the slim one in memory. True if the process can then go. */
bool capture_slim_first(struct collection *self);
/* False if the crash is over a limit, so that it has only been counted and logged. */
bool admit_crash(struct collection *self);
void capture_core(struct collection *self);

/* After it has gone. */

void analyze_core(struct collection *self);
void deliver_to_file(const struct collection *self);
void deliver_to_command(struct collection *self);
void compress_core(const struct collection *self);

/* The bytes that can be written before the free space falls to its floor. */
uint64_t collection_room(const struct collection *self);
