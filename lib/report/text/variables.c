#include "report/text/variables.h"

#include "report/text/style.h"
#include "report/value_line.h"

enum { HANGING_INDENT = 4, MOST_LINES = 6 };

/* Someone who set a limit wants to see up to it. */
static bool keeps_values_short(const struct report_options *options)
{
    struct value_limits defaults = VALUE_DEFAULT_LIMITS;
    return options->fold && options->limits.depth == defaults.depth &&
           options->limits.elements == defaults.elements &&
           options->limits.string_length == defaults.string_length;
}

static void write_wrapped(const struct writer *writer, const char *line, size_t column,
                          unsigned indent)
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
            if (++lines > MOST_LINES && keeps_values_short(writer->options)) {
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

void text_variables_write(const struct writer *writer, const struct source_frame *frame,
                          unsigned indent)
{
    const struct report *report = writer->report;
    struct variable_list variables;
    if (!report->reader->variables(report, frame, &variables))
        return;
    struct output optimized_out = output_to_string(writer->scratch);
    for (size_t i = 0; i < variables.count; i++) {
        const struct variable *variable = &variables.items[i];
        struct value value;
        if (!report->reader->value(report, frame, variable, writer->scratch, &value))
            return;
        if (value.status == VALUE_OPTIMIZED_OUT && !value.value && !value.child_count) {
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
        write_wrapped(writer, value_line(&value, writer->scratch),
                      indent + strlen(variable->name) + 3, indent);
    }
    if (optimized_out.size) {
        text_indent(writer, indent);
        text_paragraph(writer, STYLE_QUIET, indent, output_string(&optimized_out), true);
    }
}
