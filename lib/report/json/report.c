/* The JSON report's outline, which docs/json.md describes. */
#include "base/text.h"
#include "model/names.h"
#include "model/registers.h"
#include "report/json/crash.h"
#include "report/json/frames.h"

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

static void write_stack(struct json_frames *frames, struct json_stream *json,
                        const struct stack *stack)
{
    json_stream_number(json, "frame_count", (int64_t)stack->level_count);
    json_stream_string(json, "stop_reason", stop_reason_name(stack->stop_reason));
    if (stack_has_stop_address(stack))
        json_stream_hex(json, "stop_address", stack->stop_address);
    json_frames_write(frames, json, stack);
}

static void write_thread(struct json_frames *frames, struct json_stream *json,
                         const struct stack *stack)
{
    const struct report *report = frames->writer->report;
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "tid", stack->thread->tid);
    json_stream_string(json, "name", stack->name);
    json_stream_bool(json, "crashed", stack == report->stacks);
    if (stack->holds_gil)
        json_stream_bool(json, "holds_gil", true);
    if (report_wait_of(report, stack)->kind)
        json_wait_write(json, "waits_for", report_wait_of(report, stack));
    json_stream_open(json, "registers", '{');
    struct register_walk walk = {.report = report, .stack = stack};
    for (struct named_register each; register_walk_next(&walk, &each);)
        json_stream_string(json, each.name, each.value);
    json_stream_close(json, '}');
    write_stack(frames, json, stack);
    json_stream_close(json, '}');
}

static void write_goroutine(struct json_frames *frames, struct json_stream *json,
                            const struct goroutine *goroutine)
{
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "id", (int64_t)goroutine->id);
    json_stream_string(json, "state", goroutine->state);
    json_stream_string(json, "wait_reason", goroutine->wait_reason);
    if (goroutine->tid)
        json_stream_number(json, "tid", goroutine->tid);
    if (goroutine->stack == frames->writer->report->stacks)
        json_stream_bool(json, "crashed", true);
    if (goroutine->is_system)
        json_stream_bool(json, "system", true);
    if (goroutine->created_at) {
        const struct place_level *at = goroutine->created_at->levels;
        json_stream_open(json, "created_by", '{');
        json_stream_string(json, "function", at->function);
        json_stream_string(json, "file", at->file);
        if (at->line)
            json_stream_number(json, "line", at->line);
        if (goroutine->parent_id)
            json_stream_number(json, "goroutine", (int64_t)goroutine->parent_id);
        json_stream_close(json, '}');
    }
    write_stack(frames, json, goroutine->stack);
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

    struct json_frames frames = {.writer = writer};
    json_stream_open(&json, "threads", '[');
    for (size_t i = 0; i < report->stack_count && !writer->out->failure; i++)
        if (!writer->options->is_brief || &report->stacks[i] == writer->diagnosis->lead_stack)
            write_thread(&frames, &json, &report->stacks[i]);
    json_stream_close(&json, ']');
    if (report->goroutine_count && !writer->options->is_brief) {
        json_stream_open(&json, "goroutines", '[');
        for (size_t i = 0; i < report->goroutine_count && !writer->out->failure; i++)
            write_goroutine(&frames, &json, &report->goroutines[i]);
        json_stream_close(&json, ']');
    }

    /* These come last, since reading variables can open modules and raise warnings. */
    json_stream_open(&json, "modules", '[');
    for (size_t i = 0; i < report->module_count; i++)
        write_module(&json, report->modules[i], writer->scratch);
    json_stream_close(&json, ']');
    write_warnings(&json, report->warnings);
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}
