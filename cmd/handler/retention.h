/* Keeping the store within its limits, and clearing up after killed collectors. */
#pragma once

#include "cmd/handler/locks.h"
#include "cmd/handler/settings.h"

struct removal {
    const char *id;
    bool whole;         /* the whole entry, and not only its core */
    const char *reason; /* the setting that called for it */
    uint64_t bytes;
};

typedef ARRAY(struct removal) removals;

/* The user who has the most loses first: their oldest cores, then their oldest reports. Entries
 * that a collector is writing are left alone. With `dry_run`, only fills in what would go. */
bool retention_apply(const struct store *store, const struct locks *locks,
                     const struct settings *settings, bool dry_run, struct arena *arena,
                     removals *out, struct error *error);
