#include "report/json/crash.h"

#include "model/names.h"
#include "report/json/heap.h"
#include "report/json/variables.h"

static void write_signal(struct json_stream *json, const struct signal_info *signal)
{
    if (!signal->number)
        return;
    json_stream_string(json, "signal", signal_name(signal->number));
    json_stream_number(json, "signal_number", signal->number);
    if (signal->has_code)
        json_stream_string(json, "code", signal_code_name(signal->number, signal->code));
    if (signal->has_address)
        json_stream_hex(json, "address", signal->address);
    if (signal->has_sender) {
        json_stream_open(json, "sender", '{');
        json_stream_number(json, "pid", signal->sender_pid);
        json_stream_number(json, "uid", signal->sender_uid);
        json_stream_close(json, '}');
    }
}

void json_location_write(struct json_stream *json, const struct location *location)
{
    json_stream_string(json, "region", location->region);
    json_stream_string(json, "object", location->object);
    json_stream_string(json, "member", location->member);
    if (location->has_offset)
        json_stream_number(json, "offset", location->offset);
    if (location->has_size)
        json_stream_number(json, "size", (int64_t)location->size);
    json_stream_string(json, "file", location->file);
    if (location->line)
        json_stream_number(json, "line", location->line);
    json_stream_string(json, "module", location->module);
    if (location->tid)
        json_stream_number(json, "tid", location->tid);
    json_stream_string(json, "function", location->function);
    if (location->has_frame)
        json_stream_number(json, "frame", location->frame);
    json_stream_string(json, "description", location->description);
}

static void write_sanitizer(struct json_stream *json, const struct sanitizer_finding *finding)
{
    json_stream_open(json, "sanitizer", '{');
    json_stream_string(json, "tool", finding->tool);
    json_stream_string(json, "kind", finding->kind);
    json_stream_string(json, "access", access_name(finding->access));
    if (finding->access_size)
        json_stream_number(json, "access_size", (int64_t)finding->access_size);
    if (finding->has_address)
        json_stream_hex(json, "address", finding->address);
    json_stream_string(json, "report", finding->report);
    json_stream_close(json, '}');
}

static void write_signature(struct json_stream *json, const struct diagnosis *diagnosis)
{
    const struct signature *signature = &diagnosis->signature;
    if (!signature->hash[0])
        return;
    json_stream_string(json, "signature", signature->hash);
    json_stream_number(json, "signature_version", signature->version);
    json_stream_open(json, "signature_frames", '[');
    for (size_t i = 0; i < signature->frame_count; i++)
        json_stream_string(json, NULL, signature->frames[i]);
    json_stream_close(json, ']');
    json_stream_open(json, "signature_basis", '{');
    json_stream_string(json, "kind", signature->kind);
    json_stream_string(json, "variety", signature->variety);
    json_stream_string(json, "lacks", signature_lack_name(signature->lacks));
    json_stream_string(json, "possible_callee", signature->possible_callee);
    json_stream_string(json, "site", signature->site[0] ? signature->site : NULL);
    json_stream_close(json, '}');
    json_stream_open(json, "previous_signatures", '[');
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "version", diagnosis->previous_signature.version);
    json_stream_string(json, "signature", diagnosis->previous_signature.hash);
    json_stream_close(json, '}');
    json_stream_close(json, ']');
}

void json_wait_write(struct json_stream *json, const char *key, const struct thread_wait *wait)
{
    json_stream_open(json, key, '{');
    json_stream_string(json, "kind", wait_kind_name(wait->kind));
    if (wait->address)
        json_stream_hex(json, "address", wait->address);
    json_stream_string(json, "name", wait->name);
    if (wait->held_by)
        json_stream_number(json, "held_by", wait->held_by);
    json_stream_close(json, '}');
}

static void write_held_wait(struct json_stream *json, const struct thread_wait *wait)
{
    json_stream_open(json, NULL, '{');
    json_stream_number(json, "tid", wait->tid);
    json_stream_string(json, "kind", wait_kind_name(wait->kind));
    json_stream_hex(json, "lock", wait->address);
    json_stream_string(json, "lock_name", wait->name);
    json_stream_number(json, "held_by", wait->held_by);
    json_stream_close(json, '}');
}

static void write_hang(struct json_stream *json, const struct diagnosis *diagnosis)
{
    const struct hang *hang = diagnosis->hang;
    json_stream_open(json, "hang", '{');
    json_stream_number(json, "tid", diagnosis->lead_stack->thread->tid);
    json_stream_number(json, "frame", diagnosis->lead_frame);
    if (hang->waiters.count) {
        json_wait_write(json, "lock", hang->waiters.items[0]);
        json_stream_bool(json, "holder_exited", !hang->holder);
        json_stream_open(json, "waiters", '[');
        for (size_t i = 0; i < hang->waiters.count; i++)
            json_stream_number(json, NULL, hang->waiters.items[i]->tid);
        json_stream_close(json, ']');
    }
    json_stream_close(json, '}');
}

static void write_waits(struct json_stream *json, const struct report *report)
{
    const struct diagnosis *diagnosis = report->diagnosis;
    json_stream_open(json, "deadlocks", '[');
    for (size_t i = 0; i < diagnosis->deadlock_count; i++) {
        json_stream_open(json, NULL, '[');
        for (size_t k = 0; k < diagnosis->deadlocks[i].count; k++)
            write_held_wait(json, diagnosis->deadlocks[i].items[k]);
        json_stream_close(json, ']');
    }
    json_stream_close(json, ']');
    size_t written = 0;
    for (size_t i = 0; i < report->stack_count; i++) {
        if (!wait_is_for_held_lock(&diagnosis->waits[i]))
            continue;
        if (!written++)
            json_stream_open(json, "lock_waits", '[');
        write_held_wait(json, &diagnosis->waits[i]);
    }
    if (written)
        json_stream_close(json, ']');
}

static void write_instruction(struct json_stream *json, const struct faulting_instruction *faulting)
{
    json_stream_open(json, "instruction", '{');
    json_stream_hex(json, "address", faulting->address);
    json_stream_string(json, "text", faulting->text);
    json_stream_close(json, '}');
}

static void write_expression(struct json_stream *json, const struct source_expression *expression)
{
    json_stream_string(json, "expression", expression->text);
    json_stream_string(json, "function", expression->function);
    if (expression->has_frame)
        json_stream_number(json, "frame", expression->frame);
}

static void write_culprit(struct json_stream *json, const struct culprit *culprit)
{
    json_stream_open(json, "culprit", '{');
    json_stream_string(json, "kind", culprit_kind_name(culprit->kind));
    write_expression(json, &culprit->expression);
    json_stream_string(json, "value", culprit->value);
    json_stream_string(json, "register", culprit->register_name);
    json_stream_string(json, "member", culprit->member);
    json_stream_string(json, "looks_like", pointer_look_name(culprit->look));
    json_stream_string(json, "text", culprit->text);
    json_stream_string(json, "poison", culprit->poison);
    if (culprit->origin.text) {
        json_stream_open(json, "origin", '{');
        write_expression(json, &culprit->origin);
        json_stream_close(json, '}');
    }
    json_stream_close(json, '}');
}

void json_crash_write(struct json_stream *json, const struct report *report)
{
    const struct diagnosis *diagnosis = report->diagnosis;
    json_stream_open(json, "crash", '{');
    json_stream_number(json, "tid", report->crashed_tid);
    write_signal(json, &diagnosis->signal);
    json_stream_string(json, "access", access_name(diagnosis->access));
    json_stream_string(json, "cause", cause_name(diagnosis->cause));
    json_stream_string(json, "summary", diagnosis->summary);
    json_stream_string(json, "title", diagnosis->title);
    json_stream_string(json, "message", diagnosis->message);
    if (report->stack_count)
        json_stream_number(json, "frame", diagnosis->blamed_frame);
    if (diagnosis->script_frame)
        json_stream_number(json, "script_frame", diagnosis->script_frame);
    if (diagnosis->has_original) {
        json_stream_open(json, "original", '{');
        write_signal(json, &diagnosis->original);
        json_stream_close(json, '}');
    }
    if (diagnosis->location.region) {
        json_stream_open(json, "location", '{');
        json_location_write(json, &diagnosis->location);
        json_stream_close(json, '}');
    }
    if (diagnosis->instruction.address)
        write_instruction(json, &diagnosis->instruction);
    if (diagnosis->culprit.kind)
        write_culprit(json, &diagnosis->culprit);
    if (diagnosis->heap.fault) {
        json_stream_open(json, "heap", '{');
        json_heap_finding_write(json, &diagnosis->heap);
        json_stream_close(json, '}');
    }
    if (diagnosis->sanitizer.tool)
        write_sanitizer(json, &diagnosis->sanitizer);
    struct value thrown;
    if (report->reader && report->reader->thrown(report, json->out->arena, &thrown))
        json_value_write(json, "exception", &thrown);
    json_stream_string(json, "errno", report_error_name(report));
    if (diagnosis->hang)
        write_hang(json, diagnosis);
    write_signature(json, diagnosis);
    json_stream_close(json, '}');
    if (report->stack_count)
        write_waits(json, report);
}
