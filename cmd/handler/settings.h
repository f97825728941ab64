/* /etc/corewalk.conf. A bad line is a problem to report, and leaves its setting as it was. */
#pragma once

#include "cmd/handler/quantity.h"
#include "cmd/handler/store.h"
#include "model/options.h"

#define SETTINGS_DEFAULT_PATH "/etc/corewalk.conf"

typedef ARRAY(const char *) string_list;

/* Times are in seconds and sizes in bytes. */
struct settings {
    enum core_kind core;
    enum report_locals locals;
    bool honor_ulimit, redact;
    uint64_t slim_budget; /* 0 for the default */
    string_list debug_directories, ignore_frames;

    uint64_t max_core_size;
    struct disk_share max_use, keep_free;
    uint64_t max_core_age, max_age, max_crashes;

    uint64_t rate_interval, crash_loop, rate_limit;
    uint64_t max_workers, worker_memory, worker_timeout;

    const char *json_lines; /* or NULL */
    string_list command;    /* empty, or its words with a NULL after them */
    enum report_format command_input;
    uint64_t command_timeout;

    string_list problems; /* each names its file and line */
};

/* A missing file is no problem. Everything lives in the arena. */
void settings_load(const char *path, struct arena *arena, struct settings *out);
/* `name` stands for the text in problems. */
void settings_parse(const char *bytes, size_t size, const char *name, struct arena *arena,
                    struct settings *out);

/* The keys, their defaults and their values; the two functions above use these. */
void settings_set_defaults(struct settings *settings);
/* False, with what would be valid, if the key or the value is not. `rest` follows the line's =. */
bool settings_set(struct settings *settings, const char *key, const char *rest, struct arena *arena,
                  struct error *error);
/* A `key = value` line for each setting, as it is in effect. */
void settings_describe(const struct settings *settings, struct arena *arena,
                       void (*each)(void *context, const char *key, const char *value),
                       void *context);
