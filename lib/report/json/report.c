/* The JSON report's outline, which docs/json.md describes. */
#include "base/text.h"
#include "model/names.h"
#include "report/json/crash.h"
#include "report/json/stacks.h"

static void write_process(const struct writer *writer, struct json_stream *json)
{
    const struct core_process *process = &writer->report->process;
    json_stream_open(json, "process", '{');
    if (process->known || process->pid)
        json_stream_number(json, "pid", process->pid);
    if (process->known) {
        json_stream_number(json, "parent_pid", process->parent_pid);
        json_stream_number(json, "uid", process->uid);
        json_stream_number(json, "gid", process->gid);
    }
    json_stream_string(json, "arch", writer->report->arch);
    json_stream_string(json, "name", process->name);
    json_stream_string(json, "executable", writer->report->executable);
    json_stream_string(json, "command_line", report_command_line(writer->report, writer->arena));
    json_stream_close(json, '}');
}

static void write_context(const struct writer *writer, struct json_stream *json)
{
    const struct crash_context *context = writer->report->context;
    json_stream_open(json, "context", '{');
    json_stream_string(json, "id", context->id);
    json_stream_string(json, "time", text_time(writer->arena, context->time));
    json_stream_string(json, "host", context->host);
    json_stream_number(json, "uid", context->uid);
    json_stream_string(json, "cgroup", context->cgroup);
    json_stream_string(json, "unit", context->unit);
    json_stream_string(json, "container_id", context->container_id);
    json_stream_close(json, '}');
}

static void write_core(const struct core *core, struct json_stream *json)
{
    json_stream_open(json, "core", '{');
    json_stream_string(json, "kind", core->slim_version ? "slim" : "full");
    if (core->lost_bytes)
        json_stream_number(json, "lost_bytes", (int64_t)core->lost_bytes);
    json_stream_close(json, '}');
}

static void write_module(struct json_stream *json, const struct module *module,
                         struct arena *scratch)
{
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "path", module->path);
    json_stream_hex(json, "base", module->start);
    json_stream_hex(json, "size", module->end - module->start);
    if (module->build_id_size)
        json_stream_string(json, "build_id",
                           text_hex_bytes(scratch, module->build_id, module->build_id_size));
    json_stream_string(json, "status", module_status_name(module->status));
    if (module->status != MODULE_NOT_NEEDED)
        json_stream_string(json, "symbols", module_symbols_name(module->symbols));
    if (module->deleted)
        json_stream_bool(json, "deleted", true);
    json_stream_string(json, "file", module->file);
    json_stream_string(json, "debug_file", module->debug_file);
    json_stream_close(json, '}');
    arena_reset(scratch);
}

static void write_warnings(struct json_stream *json, const struct warnings *warnings)
{
    json_stream_open(json, "warnings", '[');
    for (size_t i = 0; i < warnings->list.count; i++) {
        json_stream_open(json, NULL, '{');
        json_stream_string(json, "code", warnings->list.items[i].code);
        json_stream_string(json, "message", warnings->list.items[i].message);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

void json_report_write(const struct writer *writer)
{
    const struct report *report = writer->report;
    struct json_stream json = {.out = writer->out};
    json_stream_open(&json, NULL, '{');
    json_stream_number(&json, "schema_version", REPORT_SCHEMA_VERSION);
    if (report->is_redacted)
        json_stream_bool(&json, "redacted", true);
    write_process(writer, &json);
    if (writer->report->context)
        write_context(writer, &json);
    if (report->core)
        write_core(report->core, &json);
    json_crash_write(&json, report);
    json_stacks_write(writer, &json);

    /* These come last, since reading variables can open modules and raise warnings. */
    json_stream_open(&json, "modules", '[');
    for (size_t i = 0; i < report->module_count; i++)
        write_module(&json, report->modules[i], writer->scratch);
    json_stream_close(&json, ']');
    write_warnings(&json, report->warnings);
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}
