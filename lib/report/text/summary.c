#include "report/text/summary.h"

#include "base/text.h"
#include "report/text/stack.h"
#include "report/text/style.h"

#include <inttypes.h>

enum { LABEL_WIDTH = 11 };

static void start_fact(const struct writer *writer, const char *label)
{
    text_putf(writer, STYLE_QUIET, "%-*s", LABEL_WIDTH, label);
}

static void write_fact(const struct writer *writer, const char *label, const char *text)
{
    if (!text)
        return;
    start_fact(writer, label);
    text_paragraph(writer, STYLE_PLAIN, LABEL_WIDTH, text, false);
}

static void write_blamed_frame(const struct writer *writer)
{
    const struct report *report = writer->report;
    struct source_frame frame;
    if (!report->stack_count ||
        !source_frame_at(report, report->stacks, writer->diagnosis->blamed_frame, &frame))
        return;
    start_fact(writer, "Where");
    text_frame_put(writer, &frame);
    text_putf(writer, STYLE_PLAIN, " (thread %d, frame #%u)", report->crashed_tid, frame.index);
    text_end_line(writer);
}

static void write_signal(const struct writer *writer, const char *label,
                         const struct signal_info *signal, enum access_kind access)
{
    static const char *const verbs[] = {[ACCESS_UNKNOWN] = "at",
                                        [ACCESS_READ] = "reading",
                                        [ACCESS_WRITE] = "writing",
                                        [ACCESS_EXECUTE] = "executing"};
    if (!signal->number)
        return;
    start_fact(writer, label);
    if (signal_name(signal->number))
        text_put(writer, STYLE_PLAIN, signal_name(signal->number));
    else
        text_putf(writer, STYLE_PLAIN, "signal %d", signal->number);
    const char *code = signal->has_code ? signal_code_name(signal->number, signal->code) : NULL;
    if (code)
        text_putf(writer, STYLE_PLAIN, " (%s)", code);
    if (signal->has_address)
        text_putf(writer, STYLE_PLAIN, " %s 0x%" PRIx64, verbs[access], signal->address);
    if (signal->has_sender && signal->sender_pid == writer->report->process.pid)
        text_put(writer, STYLE_PLAIN, ", raised by the process itself");
    else if (signal->has_sender)
        text_putf(writer, STYLE_PLAIN, ", sent by pid %d (uid %u)", signal->sender_pid,
                  signal->sender_uid);
    text_end_line(writer);
}

static void write_program(const struct writer *writer)
{
    const struct report *report = writer->report;
    const struct core_process *process = &report->process;
    const char *executable = report->executable;
    start_fact(writer, "Program");
    text_put(writer, STYLE_PLAIN,
             executable      ? executable
             : process->name ? process->name
                             : "unknown");
    text_putf(writer, STYLE_PLAIN, " (%s%s", report->executable_is_deleted ? "deleted, " : "",
              report->arch ? report->arch : "unknown architecture");
    if (process->known)
        text_putf(writer, STYLE_PLAIN, ", pid %d, uid %u", process->pid, process->uid);
    if (report->stack_count > 1)
        text_putf(writer, STYLE_PLAIN, ", %zu threads", report->stack_count);
    text_put(writer, STYLE_PLAIN, ")");
    text_end_line(writer);
    const char *command_line = writer->report->process.command_line;
    if (command_line && !(executable && strcmp(command_line, executable) == 0)) {
        start_fact(writer, "Command");
        text_put(writer, STYLE_PLAIN, command_line);
        text_end_line(writer);
    }
}

static void write_context(const struct writer *writer, const struct crash_context *context)
{
    const struct {
        const char *label, *text;
    } facts[] = {
        {"Time", text_time(writer->arena, context->time)},
        {"Host", context->host},
        {context->unit ? "Unit" : "Cgroup", context->unit ? context->unit : context->cgroup},
        {"Container", context->container_id},
        {"Id", context->id},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (!facts[i].text)
            continue;
        start_fact(writer, facts[i].label);
        text_put(writer, STYLE_PLAIN, facts[i].text);
        text_end_line(writer);
    }
}

static void write_deadlock(const struct writer *writer, const struct lock_wait_list *cycle)
{
    text_end_line(writer);
    text_put(writer, STYLE_ALARM, "Deadlock");
    text_end_line(writer);
    for (size_t i = 0; i < cycle->count; i++) {
        text_putf(writer, STYLE_PLAIN, "  thread %d ", cycle->items[i].tid);
        text_lock_wait_put(writer, &cycle->items[i]);
        text_end_line(writer);
    }
}

void text_lock_wait_put(const struct writer *writer, const struct lock_wait *wait)
{
    text_put(writer, STYLE_PLAIN, "waits for ");
    text_put(writer, STYLE_NAME, wait->lock_name ? wait->lock_name : "a mutex");
    text_putf(writer, STYLE_PLAIN, " (0x%" PRIx64 "), held by thread %d", wait->lock,
              wait->held_by);
}

void text_summary_write(const struct writer *writer)
{
    const struct diagnosis *diagnosis = writer->diagnosis;
    text_put(writer, STYLE_ALARM, diagnosis->summary);
    text_end_line(writer);
    text_end_line(writer);
    write_fact(writer, "Message", diagnosis->message);
    write_blamed_frame(writer);
    if (diagnosis->has_original)
        write_signal(writer, "Fault", &diagnosis->original, diagnosis->access);
    write_signal(writer, diagnosis->has_original ? "Ended by" : "Signal", &diagnosis->signal,
                 diagnosis->has_original ? ACCESS_UNKNOWN : diagnosis->access);
    if (diagnosis->cause != CAUSE_NULL_DEREFERENCE)
        write_fact(writer, "Address", diagnosis->location.description);
    write_program(writer);
    if (writer->report->context)
        write_context(writer, writer->report->context);
    if (writer->report->core && writer->report->core->slim_version)
        write_fact(writer, "Core",
                   "slim: it holds the stacks and what they point to, not the heap");
    if (diagnosis->signature.hash[0])
        write_fact(writer, "Signature", diagnosis->signature.hash);
    for (size_t i = 0; i < diagnosis->deadlock_count; i++)
        write_deadlock(writer, &diagnosis->deadlocks[i]);
}
