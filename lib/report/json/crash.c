#include "report/json/crash.h"

#include "model/names.h"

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

static void write_signature(struct json_stream *json, const struct signature *signature)
{
    if (!signature->hash[0])
        return;
    json_stream_string(json, "signature", signature->hash);
    json_stream_number(json, "signature_version", signature->version);
    json_stream_open(json, "signature_frames", '[');
    for (size_t i = 0; i < signature->frame_count; i++)
        json_stream_string(json, NULL, signature->frames[i]);
    json_stream_close(json, ']');
}

static void write_waits(struct json_stream *json, const char *key,
                        const struct lock_wait_list *waits)
{
    json_stream_open(json, key, '[');
    for (size_t i = 0; i < waits->count; i++) {
        const struct lock_wait *wait = &waits->items[i];
        json_stream_open(json, NULL, '{');
        json_stream_number(json, "tid", wait->tid);
        json_stream_hex(json, "lock", wait->lock);
        json_stream_string(json, "lock_name", wait->lock_name);
        json_stream_number(json, "held_by", wait->held_by);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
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
    json_stream_string(json, "message", diagnosis->message);
    if (report->stack_count)
        json_stream_number(json, "frame", diagnosis->blamed_frame);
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
    if (diagnosis->sanitizer.tool)
        write_sanitizer(json, &diagnosis->sanitizer);
    write_signature(json, &diagnosis->signature);
    json_stream_close(json, '}');

    if (!report->stack_count)
        return;
    json_stream_open(json, "deadlocks", '[');
    for (size_t i = 0; i < diagnosis->deadlock_count; i++)
        write_waits(json, NULL, &diagnosis->deadlocks[i]);
    json_stream_close(json, ']');
    if (diagnosis->lock_waits.count)
        write_waits(json, "lock_waits", &diagnosis->lock_waits);
}
