/* The handler's store: its layout, which docs/handler.md describes, and finding its entries. */
#pragma once

#include "base/array.h"

#include <time.h>

#define STORE_DEFAULT_PATH "/var/lib/corewalk"

#define STORE_FORMAT_FILE "FORMAT"
#define STORE_FORMAT_PREFIX "corewalk store "
#define STORE_CRASHES "crashes" /* holds READER/ID/, where READER is a uid */
#define STORE_STATE "state"
#define STORE_RATES STORE_STATE "/rates"           /* a file for each program that crashed lately */
#define STORE_UNRECORDED STORE_STATE "/unrecorded" /* counts crashes that have no entry */
#define STORE_RESERVE STORE_STATE "/reserve"       /* disk space set aside for records */
enum { STORE_VERSION = 1 };

/* The files of an entry. It exists from the moment that its record does. */
#define ENTRY_RECORD "record.json"
#define ENTRY_REPORT_JSON "report.json"
#define ENTRY_REPORT_TEXT "report.txt"
#define ENTRY_REPEATS "repeats"
#define ENTRY_CORE_PLAIN "core"
#define ENTRY_CORE_COMPRESSED "core.zst"
#define ENTRY_CORE_SLIM "slim.core"
#define ENTRY_PERF_MAP "perf-%d.map"
#define ENTRY_UNFINISHED_SUFFIX ".partial"

enum core_kind { CORE_NONE, CORE_SLIM, CORE_FULL };

const char *core_kind_name(enum core_kind kind);

struct store {
    const char *path;
    int fd; /* the caller's to close */
};

/* Whether the folder is a store, of any version. */
bool store_is_at(const char *path);
/* Whether there is nothing at the path, or a folder with no part of a store in it. */
bool store_is_unmade(const char *path);
/* Fails for a folder that is no store, or one of a later version. */
bool store_open(const char *path, struct store *out, struct error *error);

struct store_entry {
    const char *id;
    uint32_t reader;  /* the one user besides root who may read it */
    const char *path; /* relative to the store */
};

typedef ARRAY(struct store_entry) store_entries;

/* The entries that the caller may read, oldest first, with or without a record. */
bool store_find_entries(const struct store *store, struct arena *arena, store_entries *out,
                        struct error *error);

/* "20261225-200739-123-4711": the time in UTC to the millisecond, and the pid. */
const char *store_make_id(struct arena *arena, struct timespec time, int32_t pid);
/* False if this is no id. */
bool store_id_time(const char *id, time_t *time);

/* The number in a counter's file; 0 if there is none. */
uint64_t store_read_counter(int directory, const char *name);
