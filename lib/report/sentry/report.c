/* The Sentry event's outline, which docs/fleet.md describes. */
#include "base/text.h"
#include "model/culprit_words.h"
#include "model/heap_words.h"
#include "model/names.h"
#include "report/sentry/event.h"

#include <errno.h>
#include <sys/random.h>

enum {
    /* Sentry rejects more than 200 kB of compressed event, and a sender need not compress. */
    EVENT_SIZE = 195000,
    TAG_SIZE = 199,
    SENTENCE_SIZE = 1024,
    MESSAGE_SIZE = 4096,
    SANITIZER_REPORT_SIZE = 8192,
    MOST_WARNINGS = 8,
    WARNING_SIZE = 512,
};

/* The first whose event fits is used. The last fits even if every string is as long as it may be
 * and each of its bytes needs six. Relay keeps the variables of 50 frames in a stack. */
static const struct sentry_allowance ALLOWANCES[] = {
    {248, 50, 99, 248, 1000}, {248, 50, 99, 32, 300}, {248, 50, 40, 32, 100}, {248, 20, 16, 24, 50},
    {64, 10, 8, 16, 24},      {24, 3, 0, 0, 8},       {4, 0, 0, 0, 2},
};

void sentry_write_text(struct sentry_event *event, const char *key, const char *text, size_t limit)
{
    if (text && strnlen(text, limit + 1) > limit) {
        size_t size = limit - strlen("...");
        for (int i = 0; i < 3 && (text[size] & 0xc0) == 0x80; i++)
            size--; /* to the start of a UTF-8 sequence */
        text = arena_printf(event->arena, "%.*s...", (int)size, text);
    }
    json_stream_string(event->json, key, text);
}

static void write_event_id(struct sentry_event *event)
{
    uint8_t uuid[16];
    if (getrandom(uuid, sizeof uuid, GRND_NONBLOCK) != sizeof uuid)
        return; /* Sentry makes one up */
    /* The version and variant of a random UUID. */
    uuid[6] = (uuid[6] & 0x0f) | 0x40;
    uuid[8] = (uuid[8] & 0x3f) | 0x80;
    json_stream_string(event->json, "event_id", text_hex_bytes(event->arena, uuid, sizeof uuid));
}

static void write_header(struct sentry_event *event)
{
    const struct writer *writer = event->writer;
    struct json_stream *json = event->json;
    write_event_id(event);
    if (writer->report->time > 0)
        json_stream_number(json, "timestamp", writer->report->time);
    json_stream_string(json, "platform", "native");
    json_stream_string(json, "level",
                       writer->diagnosis->cause == CAUSE_SNAPSHOT ? "info" : "fatal");
    if (writer->report->context)
        sentry_write_text(event, "server_name", writer->report->context->host, SENTRY_NAME_SIZE);
    json_stream_open(json, "sdk", '{');
    json_stream_string(json, "name", "corewalk.native");
    json_stream_string(json, "version", COREWALK_VERSION);
    json_stream_close(json, '}');
    if (writer->diagnosis->signature.hash[0]) {
        json_stream_open(json, "fingerprint", '[');
        json_stream_string(json, NULL, writer->diagnosis->signature.hash);
        json_stream_close(json, ']');
    }
}

/* The fault, even where a handler went on to abort. */
static const struct signal_info *first_signal(const struct diagnosis *diagnosis)
{
    return diagnosis->has_original ? &diagnosis->original : &diagnosis->signal;
}

static void write_mechanism(struct json_stream *json, const struct diagnosis *diagnosis,
                            bool synthetic)
{
    const struct signal_info *signal = first_signal(diagnosis);
    json_stream_open(json, "mechanism", '{');
    json_stream_string(json, "type", "coredump");
    if (diagnosis->cause != CAUSE_SNAPSHOT)
        json_stream_bool(json, "handled", false);
    json_stream_bool(json, "synthetic", synthetic);
    json_stream_open(json, "data", '{');
    if (signal->has_address)
        json_stream_hex(json, "address", signal->address);
    json_stream_string(json, "access", access_name(diagnosis->access));
    if (diagnosis->has_original)
        json_stream_string(json, "final_signal", signal_name(diagnosis->signal.number));
    json_stream_close(json, '}');
    if (signal->number) {
        json_stream_open(json, "meta", '{');
        json_stream_open(json, "signal", '{');
        json_stream_number(json, "number", signal->number);
        json_stream_string(json, "name", signal_name(signal->number));
        if (signal->has_code) {
            json_stream_number(json, "code", signal->code);
            json_stream_string(json, "code_name", signal_code_name(signal->number, signal->code));
        }
        json_stream_close(json, '}');
        json_stream_close(json, '}');
    }
    json_stream_close(json, '}');
}

static void write_exception(struct sentry_event *event)
{
    const struct diagnosis *diagnosis = event->writer->diagnosis;
    const struct stack *crashed = event->writer->report->stacks;
    struct json_stream *json = event->json;
    /* To Sentry, an exception is synthetic if the program itself raised no error. */
    bool synthetic = !diagnosis->message && !diagnosis->sanitizer.tool &&
                     diagnosis->cause != CAUSE_UNCAUGHT_EXCEPTION &&
                     diagnosis->cause != CAUSE_PANIC;
    const char *signal = synthetic ? signal_name(first_signal(diagnosis)->number) : NULL;
    json_stream_open(json, "exception", '{');
    json_stream_open(json, "values", '[');
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "type", signal ? signal : cause_name(diagnosis->cause));
    sentry_write_text(event, "value", diagnosis->summary, SENTENCE_SIZE);
    json_stream_number(json, "thread_id", (uint32_t)crashed->thread->tid);
    write_mechanism(json, diagnosis, synthetic);
    sentry_write_stacktrace(event, crashed);
    json_stream_close(json, '}');
    json_stream_close(json, ']');
    json_stream_close(json, '}');
}

static const char *program_name(const struct writer *writer)
{
    const char *path = writer->report->executable;
    return path ? text_file_name(path) : writer->report->process.name;
}

/* Sentry drops a tag that is empty or has a line break. */
static void write_tag(struct sentry_event *event, const char *key, const char *value)
{
    if (value && *value)
        sentry_write_text(event, key, text_printable(event->arena, value), TAG_SIZE);
}

static void write_tags(struct sentry_event *event)
{
    const struct writer *writer = event->writer;
    json_stream_open(event->json, "tags", '{');
    write_tag(event, "program", program_name(writer));
    write_tag(event, "cause", cause_name(writer->diagnosis->cause));
    write_tag(event, "culprit", writer->diagnosis->culprit.expression.text);
    write_tag(event, "heap", heap_fault_name(writer->diagnosis->heap.fault));
    write_tag(event, "signal", signal_name(first_signal(writer->diagnosis)->number));
    write_tag(event, "signature", writer->diagnosis->signature.hash);
    write_tag(event, "signature.1", writer->diagnosis->previous_signature.hash);
    write_tag(event, "arch", writer->report->arch);
    if (writer->report->context) {
        write_tag(event, "unit", writer->report->context->unit);
        write_tag(event, "container_id", writer->report->context->container_id);
    }
    json_stream_close(event->json, '}');
}

static void write_contexts(struct sentry_event *event)
{
    const struct writer *writer = event->writer;
    const struct core_process *process = &writer->report->process;
    struct json_stream *json = event->json;
    json_stream_open(json, "contexts", '{');
    json_stream_open(json, "os", '{');
    json_stream_string(json, "name", "Linux");
    json_stream_close(json, '}');
    json_stream_open(json, "device", '{');
    json_stream_string(json, "arch", writer->report->arch);
    json_stream_close(json, '}');
    json_stream_open(json, "process", '{');
    sentry_write_text(event, "executable", writer->report->executable, SENTRY_NAME_SIZE);
    sentry_write_text(event, "command_line", report_command_line(writer->report, writer->arena),
                      SENTENCE_SIZE);
    if (process->known) {
        json_stream_number(json, "pid", process->pid);
        json_stream_number(json, "uid", process->uid);
    }
    if (writer->report->context)
        sentry_write_text(event, "crash_id", writer->report->context->id, SENTRY_NAME_SIZE);
    json_stream_close(json, '}');
    json_stream_close(json, '}');
}

static void write_count(struct json_stream *json, const char *key, size_t count)
{
    if (count)
        json_stream_number(json, key, (int64_t)count);
}

static void write_extra(struct sentry_event *event)
{
    const struct diagnosis *diagnosis = event->writer->diagnosis;
    const struct warnings *warnings = event->writer->report->warnings;
    struct json_stream *json = event->json;
    json_stream_open(json, "extra", '{');
    sentry_write_text(event, "message", diagnosis->message, MESSAGE_SIZE);
    sentry_write_text(event, "location", diagnosis->location.description, SENTENCE_SIZE);
    sentry_write_text(event, "culprit", culprit_describe(&diagnosis->culprit, event->arena),
                      SENTENCE_SIZE);
    sentry_write_text(event, "culprit_origin",
                      culprit_describe_origin(&diagnosis->culprit, event->arena), SENTENCE_SIZE);
    json_stream_string(json, "instruction", diagnosis->instruction.text);
    sentry_write_text(event, "heap_block", heap_describe_block(&diagnosis->heap, event->arena),
                      SENTENCE_SIZE);
    sentry_write_text(event, "heap_spill", heap_describe_spill(&diagnosis->heap, event->arena),
                      SENTENCE_SIZE);
    sentry_write_text(event, "heap_referrers",
                      heap_describe_referrers(&diagnosis->heap, event->arena), SENTENCE_SIZE);
    sentry_write_text(event, "sanitizer_report", diagnosis->sanitizer.report,
                      SANITIZER_REPORT_SIZE);
    json_stream_string(json, "stop_reason",
                       stop_reason_name(event->writer->report->stacks->stop_reason));
    json_stream_string(json, "errno", report_error_name(event->writer->report));
    write_count(json, "deadlocks", diagnosis->deadlock_count);
    size_t shown = MIN(warnings->list.count, MOST_WARNINGS);
    json_stream_open(json, "warnings", '[');
    for (size_t i = 0; i < shown; i++)
        sentry_write_text(event, NULL, warnings->list.items[i].message, WARNING_SIZE);
    json_stream_close(json, ']');
    json_stream_open(json, "left_out", '{');
    write_count(json, "threads", event->left_out.threads);
    write_count(json, "frames", event->left_out.frames);
    write_count(json, "variables", event->left_out.variables);
    write_count(json, "images", event->left_out.images);
    write_count(json, "warnings", warnings->list.count - shown);
    json_stream_close(json, '}');
    json_stream_close(json, '}');
}

/* With no stack there is no exception to tell of, so the event is a plain message. */
static void write_unanalyzed(struct sentry_event *event)
{
    const struct report *report = event->writer->report;
    struct json_stream *json = event->json;
    json_stream_open(json, "logentry", '{');
    json_stream_string(json, "formatted", report->diagnosis->summary);
    json_stream_close(json, '}');
    json_stream_open(json, "extra", '{');
    json_stream_string(json, "id", report->context ? report->context->id : NULL);
    if (report->warnings->list.count)
        json_stream_string(json, "not_analyzed", report->warnings->list.items[0].message);
    json_stream_close(json, '}');
}

static void write_event(const struct writer *writer, const struct sentry_allowance *allowance,
                        struct output *out)
{
    struct json_stream json = {.out = out};
    struct sentry_event event = {
        .writer = writer, .allowance = allowance, .json = &json, .arena = out->arena};
    event.module_used = arena_alloc(event.arena, writer->report->module_count + 1, sizeof(bool));
    if (!event.module_used)
        return;
    json_stream_open(&json, NULL, '{');
    write_header(&event);
    if (writer->report->stack_count) {
        write_exception(&event);
        sentry_write_threads(&event);
        sentry_write_images(&event);
    }
    write_tags(&event);
    write_contexts(&event);
    (writer->report->stack_count ? write_extra : write_unanalyzed)(&event);
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}

void sentry_report_write(const struct writer *writer)
{
    struct arena arena = {0};
    struct output draft = {0};
    for (size_t i = 0; i < COUNT_OF(ALLOWANCES); i++) {
        arena_reset(&arena);
        draft = output_to_string(&arena);
        write_event(writer, &ALLOWANCES[i], &draft);
        if (draft.size <= EVENT_SIZE)
            break;
    }
    if (arena.failed || draft.failure)
        writer->out->failure = ENOMEM;
    else
        output_bytes(writer->out, draft.bytes, draft.size);
    arena_destroy(&arena);
}
