/* Reading a record. The collector only writes them, and so does not link this. */
#include "base/array.h"
#include "base/file.h"
#include "cmd/handler/record.h"

#include <json_object.h>
#include <json_tokener.h>
#include <sys/stat.h>

static json_object *member(const json_object *object, const char *key, json_type type)
{
    json_object *value = json_object_object_get(object, key);
    return json_object_is_type(value, type) ? value : NULL;
}

static const char *string_member(const json_object *object, const char *key, struct arena *arena)
{
    json_object *value = member(object, key, json_type_string);
    return value ? arena_strdup(arena, json_object_get_string(value)) : NULL;
}

static uint32_t id_member(const json_object *object, const char *key)
{
    return (uint32_t)json_object_get_int64(member(object, key, json_type_int));
}

static enum record_state state_named(const char *name)
{
    for (enum record_state state = RECORD_PENDING; name && state < RECORD_FAILED; state++)
        if (strcmp(name, record_state_name(state)) == 0)
            return state;
    return RECORD_FAILED;
}

static struct record record_from(const json_object *object, struct arena *arena)
{
    return (struct record){
        .id = string_member(object, "id", arena),
        .time = string_member(object, "time", arena),
        .host = string_member(object, "host", arena),
        .pid = (int32_t)id_member(object, "pid"),
        .tid = (int32_t)id_member(object, "tid"),
        .uid = id_member(object, "uid"),
        .gid = id_member(object, "gid"),
        .root_only = json_object_get_boolean(member(object, "root_only", json_type_boolean)),
        .signal = string_member(object, "signal", arena),
        .arch = string_member(object, "arch", arena),
        .executable = string_member(object, "executable", arena),
        .command_line = string_member(object, "command_line", arena),
        .cgroup = string_member(object, "cgroup", arena),
        .unit = string_member(object, "unit", arena),
        .container_id = string_member(object, "container_id", arena),
        .core_note = string_member(object, "core_note", arena),
        .collector_pid = (int32_t)id_member(object, "collector_pid"),
        .state = state_named(string_member(object, "state", arena)),
        .cause = string_member(object, "cause", arena),
        .summary = string_member(object, "summary", arena),
        .signature = string_member(object, "signature", arena),
    };
}

bool record_parse(const char *bytes, size_t size, struct arena *arena, struct record *out,
                  struct error *error)
{
    if (size > RECORD_SIZE_LIMIT)
        return error_set(error, ERROR_LIMIT, "the record is too long");
    json_tokener *tokener = json_tokener_new();
    if (!tokener)
        return error_set_no_memory(error);
    json_object *object = json_tokener_parse_ex(tokener, bytes, (int)size);
    json_tokener_free(tokener);
    bool is_object = json_object_is_type(object, json_type_object);
    *out = is_object ? record_from(object, arena) : (struct record){0};
    json_object_put(object);
    if (arena->failed)
        return error_set_no_memory(error);
    return (out->id && out->time) ||
           error_set(error, ERROR_FORMAT, "the record is not a JSON object with an id and a time");
}

bool record_read(int fd, struct arena *arena, struct record *out, struct error *error)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_set_errno(error, "cannot read the record");
    size_t size = MIN(status.st_size, RECORD_SIZE_LIMIT + 1);
    char *bytes = arena_alloc(arena, size + 1, 1);
    if (!bytes)
        return error_set_no_memory(error);
    ssize_t count = file_read_at(fd, 0, bytes, size);
    if (count < 0)
        return error_set_errno(error, "cannot read the record");
    return record_parse(bytes, count, arena, out, error);
}
