#include "model/report.h"

#include "model/frames.h"
#include "model/redaction.h"
#include "model/source_file.h"
#include "object/dynamic.h"
#include "process/runtime.h"

static bool list_variables(const struct report *report, const struct source_frame *frame,
                           struct variable_list *out)
{
    if (frame->kind == SOURCE_INTERPRETED)
        FOR_EACH_RUNTIME_WITH (list_script_variables, report->postmortem)
            if (runtime->list_script_variables(report->postmortem, frame->machine, out))
                return true;
    if (frame->kind == SOURCE_SIGNAL || !frame->at->scopes)
        return false;
    *out = place_variables(report->postmortem->debug, frame->place, frame->level);
    return true;
}

static bool read_whole_value(const struct report *report, const struct source_frame *frame,
                             const struct variable *variable, struct arena *scratch,
                             struct value *out)
{
    if (frame && frame->kind == SOURCE_INTERPRETED) {
        FOR_EACH_RUNTIME_WITH (read_script_value, report->postmortem)
            if (runtime->read_script_value(report->postmortem, frame->machine, variable,
                                           &report->options->limits, scratch, out))
                return true;
        return false;
    }
    return value_read(report->postmortem->values, variable, frame ? &frame->machine->at : NULL,
                      &report->options->limits, scratch, out);
}

static bool read_value(const struct report *report, const struct source_frame *frame,
                       const struct variable *variable, struct arena *scratch, struct value *out)
{
    bool is_read = read_whole_value(report, frame, variable, scratch, out);
    if (is_read && report->is_redacted)
        redact_value(out);
    return is_read;
}

static bool identify(const struct report *report, const struct source_frame *frame,
                     const struct variable *variable, struct arena *scratch,
                     struct value_identity *out)
{
    if (frame->kind != SOURCE_INTERPRETED)
        return value_identify(report->postmortem->values, variable, &frame->machine->at, scratch,
                              out);
    FOR_EACH_RUNTIME_WITH (identify_script_value, report->postmortem)
        if (runtime->identify_script_value(report->postmortem, frame->machine, variable, out))
            return true;
    return false;
}

/* Nearly all that is learnt takes memory. A search that finds nothing need not, and neither need
 * a failure, which is never undone. */
static uint64_t measure_knowledge(const struct report *report)
{
    struct postmortem *postmortem = report->postmortem;
    struct error error;
    uint64_t knowledge = arena_growth(&postmortem->arena) +
                         value_reader_types(postmortem->values)->revisions +
                         !postmortem_check(postmortem, &error);
    for (size_t i = 0; i < report->module_count; i++)
        knowledge += report->modules[i]->status != MODULE_NOT_NEEDED;
    return knowledge;
}

static bool read_source(const struct report *report, const struct source_frame *frame,
                        struct arena *scratch, struct source_file *out)
{
    return report->options->source && !report->is_redacted && frame->kind != SOURCE_SIGNAL &&
           frame->at->line &&
           source_file_read(report->postmortem, frame->place, frame->at, scratch, out);
}

static bool read_thrown(const struct report *report, struct arena *scratch, struct value *out)
{
    struct scope scope = postmortem_scope(report->postmortem, NULL, scratch);
    uint64_t address = report->diagnosis->thrown.address;
    struct field *class =
        address && report->options->locals != LOCALS_NONE
            ? class_of_object(scope.types, address, report->diagnosis->thrown.type_info,
                              SEARCH_FOR_OBJECT)
            : NULL;
    struct field *named = class ? field_create(scope.types, "exception", &class->type_die) : NULL;
    if (!named)
        return false;
    struct object object = object_at(&scope, named, address);
    bool is_read = value_read_object(report->postmortem->values, &scope, &object,
                                     &report->options->limits, out);
    if (is_read && report->is_redacted)
        redact_value(out);
    return is_read;
}

struct report report_of(struct postmortem *postmortem, const struct diagnosis *diagnosis,
                        const struct report_options *options, const struct crash_context *context,
                        int64_t file_time)
{
    static const struct frame_reader reader = {list_variables,    read_value,  identify,
                                               measure_knowledge, read_source, read_thrown};
    const struct module *executable = module_set_executable(postmortem->modules);
    struct report report = {
        .options = options,
        .context = context,
        .time = context ? context->time : file_time,
        .process = postmortem->core->process,
        .arch = postmortem->arch->name,
        .executable = executable ? executable->path : NULL,
        .executable_is_deleted = executable && executable->deleted,
        .is_redacted = postmortem->options.redact,
        .crashed_tid = postmortem->stacks->thread->tid,
        .diagnosis = diagnosis,
        .warnings = &postmortem->warnings,
        .core = postmortem->core,
        .stacks = postmortem->stacks,
        .stack_count = postmortem->stack_count,
        .goroutines = postmortem->goroutines.items,
        .goroutine_count = postmortem->goroutines.count,
        .reader = &reader,
        .postmortem = postmortem,
    };
    if (context && context->command_line)
        report.process.command_line = context->command_line;
    if (report.is_redacted)
        report.process.command_line =
            report_program_of(report.process.command_line, &postmortem->arena);
    size_t count = module_set_count(postmortem->modules);
    struct module **modules = arena_alloc(&postmortem->arena, count + 1, sizeof(struct module *));
    for (; modules && report.module_count < count; report.module_count++)
        modules[report.module_count] = module_set_at(postmortem->modules, report.module_count);
    report.modules = modules;
    return report;
}
