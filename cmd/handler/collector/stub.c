#include "cmd/handler/collector/stub.h"

#include "base/text.h"
#include "report/write.h"

const char *stub_summary(const struct record *record, struct arena *arena)
{
    const char *summary =
        arena_printf(arena, "%s in %s; not analyzed", record->signal ? record->signal : "a signal",
                     record->executable ? text_file_name(record->executable) : "a process");
    return summary ? summary : "";
}

const char *stub_report(struct collection *self, enum report_format format, const char *reason)
{
    const struct record *record = &self->record;
    struct arena *arena = &self->arena;
    const struct crash_context context = record_context(record, self->time);
    const struct diagnosis diagnosis = {.summary = stub_summary(record, arena),
                                        .signal.number = self->dump.signal};
    struct warnings warnings = {.arena = arena};
    warnings_add(&warnings, "not_analyzed", "%s", reason);
    struct report_options options = REPORT_DEFAULT_OPTIONS;
    options.format = format;
    const struct report report = {
        .options = &options,
        .context = &context,
        .time = context.time,
        .process = {.pid = record->pid, .command_line = record->command_line},
        .arch = record->arch,
        .executable = record->executable,
        .is_redacted = self->settings.redact,
        .crashed_tid = record->tid,
        .diagnosis = &diagnosis,
        .warnings = &warnings,
    };
    return report_to_string(&report, arena);
}
