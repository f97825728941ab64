#include "cmd/handler/record.h"

const char *record_state_name(enum record_state state)
{
    static const char *const names[] = {
        [RECORD_PENDING] = "pending", [RECORD_ANALYZED] = "analyzed", [RECORD_FAILED] = "failed"};
    return names[state];
}

void record_write_members(const struct record *record, struct json_stream *json)
{
    json_stream_string(json, "id", record->id);
    json_stream_string(json, "time", record->time);
    json_stream_string(json, "host", record->host);
    json_stream_number(json, "pid", record->pid);
    json_stream_number(json, "tid", record->tid);
    json_stream_number(json, "uid", record->uid);
    json_stream_number(json, "gid", record->gid);
    json_stream_bool(json, "root_only", record->root_only);
    json_stream_string(json, "signal", record->signal);
    json_stream_string(json, "arch", record->arch);
    json_stream_string(json, "executable", record->executable);
    json_stream_string(json, "command_line", record->command_line);
    json_stream_string(json, "cgroup", record->cgroup);
    json_stream_string(json, "unit", record->unit);
    json_stream_string(json, "container_id", record->container_id);
    json_stream_string(json, "core_note", record->core_note);
    if (record->state == RECORD_PENDING)
        json_stream_number(json, "collector_pid", record->collector_pid);
    json_stream_string(json, "state", record_state_name(record->state));
    json_stream_string(json, "cause", record->cause);
    json_stream_string(json, "summary", record->summary);
    json_stream_string(json, "signature", record->signature);
}

const char *record_to_json(const struct record *record, struct arena *arena)
{
    struct output out = output_to_string(arena);
    struct json_stream json = {.out = &out};
    json_stream_open(&json, NULL, '{');
    record_write_members(record, &json);
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
    return output_string(&out);
}

struct crash_context record_context(const struct record *record, int64_t time)
{
    return (struct crash_context){.id = record->id,
                                  .time = time,
                                  .host = record->host,
                                  .uid = record->uid,
                                  .command_line = record->command_line,
                                  .cgroup = record->cgroup,
                                  .unit = record->unit,
                                  .container_id = record->container_id};
}
