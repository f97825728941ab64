/* Reading the crashes in a store. A user gets their own, and root gets all. */
#pragma once

#include "base/warning.h"
#include "cmd/handler/record.h"
#include "cmd/handler/store.h"

struct stored_crash {
    struct record record;
    time_t time;
    /* Holds ENTRY_REPORT_JSON and ENTRY_REPORT_TEXT. Unless the record's state is RECORD_ANALYZED,
     * they are stubs with no threads and no signature. */
    const char *directory;
    enum core_kind core;
    const char *core_path; /* NULL without a core */
    uint64_t core_size;    /* on disk */
    uint64_t repeats;      /* later crashes of the program, which were only counted */
};

typedef ARRAY(struct stored_crash) stored_crashes;

/* Oldest first. A damaged entry is left out, with a warning. */
bool stored_crashes_read(const char *store_path, struct arena *arena, struct warnings *warnings,
                         stored_crashes *out, struct error *error);

/* Whether a collector is still at work on a pending crash, and was not killed. */
bool stored_crash_is_in_progress(const struct stored_crash *crash);

/* Reads the entry in `directory`. If it has no record, fails with ERROR_NONE. */
bool stored_crash_read(const char *directory, struct arena *arena, struct stored_crash *out,
                       struct error *error);
