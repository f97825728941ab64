/* Facts of a report in the words that every format uses. None of this needs debug information. */
#include "base/output.h"
#include "model/report.h"

#include <inttypes.h>

static bool is_thread(const struct report *report, int32_t tid)
{
    return map_get(&report->postmortem->stacks_by_tid, (uint32_t)tid) != NULL;
}

const char *report_describe_wait(const struct report *report, const struct thread_wait *wait,
                                 struct arena *arena)
{
    if (!wait->kind)
        return NULL;
    if (wait->kind == WAIT_JOIN)
        return wait->held_by ? arena_printf(arena, "thread %d to end", wait->held_by)
                             : "a thread to end";
    struct output text = output_to_string(arena);
    const char *kind = wait_kind_name(wait->kind);
    if (wait->name)
        output_printf(&text, "the %s %s", kind, wait->name);
    else
        output_printf(&text, "%s %s", wait->kind == WAIT_RWLOCK ? "an" : "a", kind);
    if (wait->address)
        output_printf(&text, " (0x%" PRIx64 ")", wait->address);
    if (wait->held_by)
        output_printf(
            &text, ", held by thread %d%s", wait->held_by,
            is_thread(report, wait->held_by) ? "" : ", which has exited or is in another process");
    return output_string(&text);
}

const char *report_command_line(const struct report *report, struct arena *arena)
{
    const char *line = report->process.command_line;
    size_t length = line ? strlen(line) : 0;
    while (length && line[length - 1] == ' ')
        length--;
    return length ? arena_copy(arena, line, length) : NULL;
}

const char *report_program_of(const char *command_line, struct arena *arena)
{
    return command_line ? arena_copy(arena, command_line, strcspn(command_line, " ")) : NULL;
}

/* Every target numbers errors as the host does. */
const char *report_error_name(const struct report *report)
{
    return report->diagnosis->error_number > 0 ? strerrorname_np(report->diagnosis->error_number)
                                               : NULL;
}
