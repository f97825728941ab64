/* record.json: what the collector knows of a crash, whether or not it could be analyzed. */
#pragma once

#include "model/report.h"
#include "report/json_stream.h"

enum record_state {
    RECORD_PENDING, /* its collector has not finished, and may have been killed */
    RECORD_ANALYZED,
    RECORD_FAILED,
};

/* The id and the time are always there; any other string may be NULL. */
struct record {
    const char *id;
    const char *time; /* ISO 8601, in UTC */
    const char *host;
    int32_t pid, tid; /* in the first pid namespace */
    uint32_t uid, gid;
    bool root_only; /* the process had privileges that its user has not */
    const char *signal;
    const char *arch;
    const char *executable, *command_line;
    const char *cgroup, *unit, *container_id;
    const char *core_note; /* why less of the core was kept than the settings ask for */
    int32_t collector_pid;
    enum record_state state;
    const char *cause, *summary, *signature;
};

enum { RECORD_SIZE_LIMIT = 1 << 20 };

/* Writes the members of a JSON object, which the caller opens and closes. */
void record_write_members(const struct record *record, struct json_stream *json);
/* One line of JSON; NULL when out of memory. */
const char *record_to_json(const struct record *record, struct arena *arena);

/* The strings are copied to the arena. */
bool record_parse(const char *bytes, size_t size, struct arena *arena, struct record *out,
                  struct error *error);
/* record_parse for the whole of the file `fd`. */
bool record_read(int fd, struct arena *arena, struct record *out, struct error *error);

/* What a report says of the record. `time` is the same moment as the record's. */
struct crash_context record_context(const struct record *record, int64_t time);

const char *record_state_name(enum record_state state);
