#include "model/question.h"

#include "model/redaction.h"
#include "process/postmortem.h"

bool question_default_frame(const struct report *report, const struct stack *stack,
                            struct source_frame *out)
{
    const struct diagnosis *diagnosis = report->diagnosis;
    return (stack == diagnosis->lead_stack &&
            source_frame_at(report, stack, diagnosis->lead_frame, out)) ||
           source_frame_own(report, stack, out);
}

/* Expressions are C's, so of a script's variables only the whole can be asked for. */
static bool ask_script(const struct report *report, const struct source_frame *frame,
                       const char *name, struct arena *scratch, struct value *out)
{
    struct variable_list variables = {0};
    if (frame && frame->kind == SOURCE_INTERPRETED)
        report->reader->variables(report, frame, &variables);
    for (size_t i = 0; i < variables.count; i++)
        if (!strcmp(variables.items[i].name, name))
            return report->reader->value(report, frame, &variables.items[i], scratch, out);
    return false;
}

bool question_ask(const struct report *report, const struct source_frame *frame, const char *text,
                  struct arena *scratch, struct value *out, struct expr_error *error)
{
    struct postmortem *postmortem = report->postmortem;
    struct expr_context context = {
        postmortem->values,
        postmortem_scope(postmortem, frame ? &frame->machine->at : NULL, scratch),
        frame ? frame->level : 0};
    bool is_answered = ask_script(report, frame, text, scratch, out) ||
                       expr_evaluate(&context, text, &report->options->limits, out, error);
    if (is_answered && report->is_redacted)
        redact_value(out);
    return is_answered;
}

static bool has_variable(const struct report *report, const struct stack *stack, size_t index,
                         const char *name, struct source_frame *out)
{
    struct variable_list variables = {0};
    if (source_frame_at(report, stack, index, out) && out->is_own)
        report->reader->variables(report, out, &variables);
    for (size_t i = 0; i < variables.count; i++)
        if (!strcmp(variables.items[i].name, name))
            return true;
    return false;
}

bool question_frame_with(const struct report *report, const struct stack *stack,
                         const struct source_frame *from, const char *name,
                         struct source_frame *out)
{
    enum { REACH = 256 };
    for (size_t distance = 1; distance <= MIN(from->index, REACH); distance++)
        if (has_variable(report, stack, from->index - distance, name, out))
            return true;
    for (size_t distance = 1; distance <= REACH; distance++)
        if (has_variable(report, stack, from->index + distance, name, out))
            return true;
    return false;
}
