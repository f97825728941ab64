#include "report/text/summary.h"

#include "base/text.h"
#include "model/culprit_words.h"
#include "model/heap_words.h"
#include "report/text/stack.h"
#include "report/text/style.h"
#include "report/text/variables.h"
#include "report/text/waits.h"

#include <inttypes.h>

enum { LONGEST_FACT = 400, MOST_FACT_LINES = 3 };

/* The first screen has no room for a message of many lines, or for a name of a thousand bytes. */
static const char *shorten(const struct writer *writer, const char *text)
{
    size_t length = 0;
    for (unsigned lines = 0; text[length] && length < LONGEST_FACT; length++)
        if (text[length] == '\n' && ++lines == MOST_FACT_LINES)
            break;
    while (length && (text[length] & 0xc0) == 0x80) /* keep characters whole */
        length--;
    if (!writer->options->fold || !text[length])
        return text;
    return arena_printf(writer->scratch, "%.*s ... (--no-fold shows the rest)", (int)length, text);
}

static void write_fact(const struct writer *writer, const char *label, const char *text)
{
    if (!text)
        return;
    text_start_fact(writer, label);
    text_paragraph(writer, STYLE_PLAIN, TEXT_LABEL_WIDTH, shorten(writer, text), false);
}

static void write_frame(const struct writer *writer, const char *label, uint32_t index)
{
    const struct stack *stack = writer->diagnosis->lead_stack;
    struct source_frame frame;
    if (!stack || !source_frame_at(writer->report, stack, index, &frame))
        return;
    text_start_fact(writer, label);
    text_frame_put(writer, &frame);
    text_putf(writer, STYLE_PLAIN, " (thread %d, frame #%u)", stack->thread->tid, frame.index);
    text_end_line(writer);
}

/* A crash under a script has two places, whichever of them is blamed. */
static void write_lead_frame(const struct writer *writer)
{
    const struct diagnosis *diagnosis = writer->diagnosis;
    write_frame(writer, "Where", diagnosis->lead_frame);
    if (!diagnosis->script_frame || diagnosis->hang)
        return;
    if (diagnosis->script_frame != diagnosis->blamed_frame)
        write_frame(writer, "Script", diagnosis->script_frame);
    else if (diagnosis->machinery_end < diagnosis->blamed_frame)
        write_frame(writer, "Native", diagnosis->machinery_end);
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
    text_start_fact(writer, label);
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
    text_start_fact(writer, "Program");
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
}

/* A fact of one line, whatever its text has. */
static void write_line(const struct writer *writer, const char *label, const char *text)
{
    if (!text)
        return;
    text_start_fact(writer, label);
    text_put(writer, STYLE_PLAIN, shorten(writer, text));
    text_end_line(writer);
}

static void write_code(const struct writer *writer)
{
    const struct faulting_instruction *faulting = &writer->diagnosis->instruction;
    for (size_t i = 0; i < faulting->listed_count; i++) {
        const struct listed_instruction *each = &faulting->listing[i];
        bool faults = each->address == faulting->address;
        text_start_fact(writer, i ? "" : "Code");
        text_putf(writer, faults ? STYLE_ALARM : STYLE_QUIET, "%s 0x%" PRIx64 "  %s",
                  faults ? "=>" : "  ", each->address, each->text);
        text_end_line(writer);
    }
}

void text_details_write(const struct writer *writer)
{
    const struct report *report = writer->report;
    const struct crash_context *context = report->context;
    const char *command_line = report_command_line(report, writer->arena),
               *error = report_error_name(report);
    write_code(writer);
    if (error)
        write_line(writer, "errno",
                   arena_printf(writer->scratch,
                                "%s (%s), from the thread's last failed call, however old", error,
                                strerrordesc_np(writer->diagnosis->error_number)));
    if (command_line && !(report->executable && strcmp(command_line, report->executable) == 0))
        write_line(writer, "Command", command_line);
    if (context) {
        write_line(writer, "Time", text_time(writer->arena, context->time));
        write_line(writer, "Host", context->host);
        write_line(writer, context->unit ? "Unit" : "Cgroup",
                   context->unit ? context->unit : context->cgroup);
        write_line(writer, "Container", context->container_id);
        write_line(writer, "Id", context->id);
    }
    if (report->core && report->core->slim_version)
        write_line(writer, "Core",
                   "slim: it holds the stacks and what they point to, not the heap");
    if (writer->diagnosis->signature.hash[0])
        write_line(writer, "Signature", writer->diagnosis->signature.hash);
}

void text_summary_write(const struct writer *writer)
{
    const struct diagnosis *diagnosis = writer->diagnosis;
    text_put(writer, STYLE_ALARM, diagnosis->summary);
    text_end_line(writer);
    text_end_line(writer);
    write_fact(writer, "Message", diagnosis->message);
    text_thrown_write(writer);
    write_fact(writer, "Culprit", culprit_describe(&diagnosis->culprit, writer->scratch));
    write_fact(writer, "Origin", culprit_describe_origin(&diagnosis->culprit, writer->scratch));
    write_fact(writer, "Block", heap_describe_block(&diagnosis->heap, writer->scratch));
    write_fact(writer, "Spill", heap_describe_spill(&diagnosis->heap, writer->scratch));
    write_fact(writer, "Held by", heap_describe_referrers(&diagnosis->heap, writer->scratch));
    text_waits_write(writer);
    write_lead_frame(writer);
    if (diagnosis->has_original)
        write_signal(writer, "Fault", &diagnosis->original, diagnosis->access);
    write_signal(writer, diagnosis->has_original ? "Ended by" : "Signal", &diagnosis->signal,
                 diagnosis->has_original ? ACCESS_UNKNOWN : diagnosis->access);
    if (diagnosis->cause != CAUSE_NULL_DEREFERENCE)
        write_fact(writer, "Address", diagnosis->location.description);
    write_program(writer);
}
