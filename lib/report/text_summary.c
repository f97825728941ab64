#include "report/text_summary.h"

#include "base/text.h"
#include "report/text_stack.h"
#include "report/text_style.h"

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
    const struct stack *stack = writer->postmortem->stacks;
    uint32_t blamed = writer->diagnosis->blamed_frame;
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        if (blamed - frame->index >= frame_level_count(frame))
            continue;
        start_fact(writer, "Where");
        text_frame_put(writer, frame, blamed - frame->index);
        text_putf(writer, STYLE_PLAIN, " (thread %d, frame #%u)", stack->thread->tid, blamed);
        text_end_line(writer);
        return;
    }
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
    if (signal->has_sender && signal->sender_pid == writer->postmortem->core->process.pid)
        text_put(writer, STYLE_PLAIN, ", raised by the process itself");
    else if (signal->has_sender)
        text_putf(writer, STYLE_PLAIN, ", sent by pid %d (uid %u)", signal->sender_pid,
                  signal->sender_uid);
    text_end_line(writer);
}

static void write_program(const struct writer *writer)
{
    const struct postmortem *postmortem = writer->postmortem;
    const struct core_process *process = &postmortem->core->process;
    const struct module *executable = module_set_executable(postmortem->modules);
    start_fact(writer, "Program");
    text_put(writer, STYLE_PLAIN,
             executable      ? executable->path
             : process->name ? process->name
                             : "unknown");
    text_putf(writer, STYLE_PLAIN, " (%s%s", executable && executable->deleted ? "deleted, " : "",
              postmortem->arch->name);
    if (process->known)
        text_putf(writer, STYLE_PLAIN, ", pid %d, uid %u", process->pid, process->uid);
    if (postmortem->stack_count > 1)
        text_putf(writer, STYLE_PLAIN, ", %zu threads", postmortem->stack_count);
    text_put(writer, STYLE_PLAIN, ")");
    text_end_line(writer);
    const char *command_line = writer_command_line(writer);
    if (command_line && !(executable && strcmp(command_line, executable->path) == 0)) {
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
    if (writer->context)
        write_context(writer, writer->context);
    if (writer->postmortem->core->slim_version)
        write_fact(writer, "Core",
                   "slim: it holds the stacks and what they point to, not the heap");
    if (diagnosis->signature.hash[0])
        write_fact(writer, "Signature", diagnosis->signature.hash);
    for (size_t i = 0; i < diagnosis->deadlock_count; i++)
        write_deadlock(writer, &diagnosis->deadlocks[i]);
}
