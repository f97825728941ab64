#include "cmd/handler/collector/stub.h"

#include "base/text.h"
#include "report/report.h"

const char *stub_summary(const struct record *record, struct arena *arena)
{
    const char *summary =
        arena_printf(arena, "%s in %s; not analyzed", record->signal ? record->signal : "a signal",
                     record->executable ? text_file_name(record->executable) : "a process");
    return summary ? summary : "";
}

static void write_facts(const struct record *record, struct json_stream *json)
{
    json_stream_open(json, "process", '{');
    json_stream_number(json, "pid", record->pid);
    json_stream_string(json, "arch", record->arch);
    json_stream_string(json, "executable", record->executable);
    json_stream_string(json, "command_line", record->command_line);
    json_stream_close(json, '}');
    json_stream_open(json, "context", '{');
    json_stream_string(json, "id", record->id);
    json_stream_string(json, "time", record->time);
    json_stream_string(json, "host", record->host);
    json_stream_number(json, "uid", record->uid);
    json_stream_string(json, "cgroup", record->cgroup);
    json_stream_string(json, "unit", record->unit);
    json_stream_string(json, "container_id", record->container_id);
    json_stream_close(json, '}');
}

static void write_json(const struct record *record, const char *reason, struct json_stream *json)
{
    json_stream_number(json, "schema_version", REPORT_SCHEMA_VERSION);
    write_facts(record, json);
    json_stream_open(json, "crash", '{');
    json_stream_number(json, "tid", record->tid);
    json_stream_string(json, "signal", record->signal);
    json_stream_string(json, "cause", "unknown");
    json_stream_string(json, "summary", stub_summary(record, json->out->arena));
    json_stream_close(json, '}');
    json_stream_open(json, "threads", '[');
    json_stream_close(json, ']');
    json_stream_open(json, "modules", '[');
    json_stream_close(json, ']');
    json_stream_open(json, "warnings", '[');
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "code", "not_analyzed");
    json_stream_string(json, "message", reason);
    json_stream_close(json, '}');
    json_stream_close(json, ']');
}

static void write_sentry(const struct record *record, const char *reason, struct json_stream *json)
{
    json_stream_string(json, "platform", "native");
    json_stream_string(json, "level", "fatal");
    json_stream_string(json, "timestamp", record->time);
    json_stream_string(json, "server_name", record->host);
    json_stream_open(json, "logentry", '{');
    json_stream_string(json, "formatted", stub_summary(record, json->out->arena));
    json_stream_close(json, '}');
    json_stream_open(json, "extra", '{');
    json_stream_string(json, "id", record->id);
    json_stream_string(json, "not_analyzed", reason);
    json_stream_close(json, '}');
}

static void write_text(const struct record *record, const char *reason, struct output *out)
{
    const struct {
        const char *label, *text;
    } facts[] = {
        {"Program", record->executable},
        {"Command", record->command_line},
        {"Time", record->time},
        {"Host", record->host},
        {record->unit ? "Unit" : "Cgroup", record->unit ? record->unit : record->cgroup},
        {"Container", record->container_id},
        {"Id", record->id},
    };
    output_printf(out, "%s\n\n", text_printable(out->arena, stub_summary(record, out->arena)));
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (facts[i].text)
            output_printf(out, "%-10s %s\n", facts[i].label,
                          text_printable(out->arena, facts[i].text));
    output_printf(out, "\nWarning    %s\n", text_printable(out->arena, reason));
}

const char *stub_report(const struct record *record, enum report_format format, const char *reason,
                        struct arena *arena)
{
    struct output out = output_to_string(arena);
    struct json_stream json = {.out = &out};
    if (format == FORMAT_TEXT) {
        write_text(record, reason, &out);
    } else {
        json_stream_open(&json, NULL, '{');
        (format == FORMAT_JSON ? write_json : write_sentry)(record, reason, &json);
        json_stream_close(&json, '}');
        json_stream_end_line(&json);
    }
    return output_string(&out);
}
