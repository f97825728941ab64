#include "report/text/variables.h"

#include "base/text.h"
#include "report/text/style.h"
#include "report/value_line.h"

#include <limits.h>

enum { HANGING_INDENT = 4, MOST_LINES = 6, MOST_THROWN_LINES = 2 };

/* Someone who set a limit wants to see up to it. */
static bool keeps_values_short(const struct report_options *options)
{
    struct value_limits defaults = VALUE_DEFAULT_LIMITS;
    return options->fold && options->limits.depth == defaults.depth &&
           options->limits.elements == defaults.elements &&
           options->limits.string_length == defaults.string_length;
}

static void write_wrapped(const struct writer *writer, const char *line, size_t column,
                          unsigned indent, unsigned most_lines)
{
    unsigned lines = 1;
    for (const char *piece = line;;) {
        size_t length = strchrnul(piece, VALUE_LINE_BREAK) - piece;
        if (piece != line && column + 1 + length <= TEXT_WIDTH) {
            output_char(writer->out, ' ');
            column++;
        } else if (piece != line) {
            text_end_line(writer);
            column = indent + HANGING_INDENT;
            text_indent(writer, column);
            if (++lines > most_lines && keeps_values_short(writer->options)) {
                text_put(writer, STYLE_QUIET, "... (--no-fold shows the rest)");
                break;
            }
        }
        output_bytes(writer->out, piece, length);
        column += length;
        if (!piece[length])
            break;
        piece += length + 1;
    }
    text_end_line(writer);
}

/* A pointer that is passed down through many frames is followed in the first alone. */
static const char *line_of(const struct writer *writer, const struct source_frame *frame,
                           struct map *shown_targets, const struct value *value)
{
    enum { LONGEST_REPEATED = 48 };
    const char *line = value_line(value, writer->scratch);
    if (!writer->options->fold || value->shape != SHAPE_POINTER || !value->child_count ||
        !value->value || strlen(line) <= LONGEST_REPEATED)
        return line;
    uintptr_t first = (uintptr_t)map_get_bytes(shown_targets, line, strlen(line));
    if (!first)
        map_put_bytes(shown_targets, writer->arena, line, strlen(line),
                      (void *)((uintptr_t)frame->index + 1));
    const char *brief = first ? arena_printf(writer->scratch, "%s -> (as in #%u)", value->value,
                                             (unsigned)first - 1)
                              : NULL;
    return brief ? brief : line;
}

void text_variables_write(const struct writer *writer, const struct source_frame *frame,
                          struct map *shown_targets, unsigned indent)
{
    const struct report *report = writer->report;
    struct variable_list variables;
    if (!report->reader->variables(report, frame, &variables))
        return;
    struct output optimized_out = output_to_string(writer->scratch);
    for (size_t i = 0; i < variables.count; i++) {
        const struct variable *variable = &variables.items[i];
        struct value value;
        if (frame->interest == SHOW_ARGUMENTS && variable->role != ROLE_ARGUMENT &&
            writer->options->fold)
            continue;
        if (!report->reader->value(report, frame, variable, writer->scratch, &value))
            return;
        if (value.status == VALUE_OPTIMIZED_OUT && !value.value && !value.child_count &&
            !value.at_entry) {
            output_text(&optimized_out, optimized_out.size ? ", " : "optimized out: ");
            output_text(&optimized_out, variable->name);
            continue;
        }
        /* __PRETTY_FUNCTION__ and its kin repeat the frame's own line. */
        if (strcmp(variable->name, "__func__") == 0 || strstr(variable->name, "FUNCTION__"))
            continue;
        text_indent(writer, indent);
        text_put(writer, STYLE_NAME, variable->name);
        text_put(writer, STYLE_PLAIN, " = ");
        write_wrapped(writer, line_of(writer, frame, shown_targets, &value),
                      indent + strlen(variable->name) + 3, indent, MOST_LINES);
    }
    if (variables.is_cut) {
        text_indent(writer, indent);
        text_paragraph(writer, STYLE_CAUTION, indent, "... more variables than corewalk's limit",
                       false);
    }
    if (optimized_out.size) {
        text_indent(writer, indent);
        text_paragraph(writer, STYLE_QUIET, indent, output_string(&optimized_out), true);
    }
}

/* The message already has what the standard library's bases hold. */
static bool is_own_member(const struct value *member)
{
    const char *name = value_name(member);
    return member->status != VALUE_UNSUPPORTED && !text_starts_with(name, "_M_") &&
           !text_starts_with(name, "__") && !strstr(name, "_vptr");
}

void text_thrown_write(const struct writer *writer)
{
    const struct report *report = writer->report;
    struct value thrown;
    if (!report->reader || !report->reader->thrown(report, writer->scratch, &thrown))
        return;
    uint32_t count = thrown.child_count;
    thrown.child_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (is_own_member(&thrown.children[i]))
            thrown.children[thrown.child_count++] = thrown.children[i];
    if (!thrown.child_count)
        return;
    text_start_fact(writer, "Thrown");
    write_wrapped(writer, value_line(&thrown, writer->scratch), TEXT_LABEL_WIDTH,
                  TEXT_LABEL_WIDTH - HANGING_INDENT, MOST_THROWN_LINES);
}

void text_value_write(const struct writer *writer, const struct value *value)
{
    text_put(writer, STYLE_NAME, value_name(value));
    text_put(writer, STYLE_PLAIN, " = ");
    write_wrapped(writer, value_line(value, writer->scratch), strlen(value_name(value)) + 3, 0,
                  UINT_MAX);
}
