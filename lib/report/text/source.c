#include "report/text/source.h"

#include "model/source_file.h"
#include "report/text/style.h"

enum { LINES_AROUND = 2, LONGEST_LINE = 160, TAB_WIDTH = 4 };

static const char *expand_tabs(const char *line, size_t length, struct arena *arena)
{
    struct output out = output_to_string(arena);
    length -= length && line[length - 1] == '\r';
    for (size_t i = 0; i < MIN(length, LONGEST_LINE); i++) {
        if (line[i] == '\t')
            output_printf(&out, "%*s", (int)(TAB_WIDTH - out.size % TAB_WIDTH), "");
        else
            output_char(&out, line[i]);
    }
    output_text(&out, length > LONGEST_LINE ? "..." : "");
    return output_string(&out);
}

static const char *after_line(const char *line, const char *end)
{
    const char *newline = memchr(line, '\n', end - line);
    return newline ? newline + 1 : end;
}

static bool write_lines(const struct writer *writer, const char *text, const char *end,
                        uint32_t wanted, unsigned indent)
{
    const char *first = text, *line = text;
    uint32_t number = 1;
    for (uint32_t at = 1; at < wanted && line < end; at++) {
        line = after_line(line, end);
        if (at + LINES_AROUND < wanted) {
            first = line;
            number++;
        }
    }
    if (line == end)
        return false;
    int width = snprintf(NULL, 0, "%u", wanted + LINES_AROUND);
    for (const char *next; first < end && number <= wanted + LINES_AROUND; first = next, number++) {
        next = after_line(first, end);
        const char *shown = expand_tabs(first, next - first - (next[-1] == '\n'), writer->scratch);
        text_indent(writer, indent);
        text_putf(writer, number == wanted ? STYLE_HEADING : STYLE_QUIET, "%c %*u |%s%s",
                  number == wanted ? '>' : ' ', width, number, shown && *shown ? " " : "",
                  shown ? shown : "");
        text_end_line(writer);
    }
    return true;
}

void text_source_write(const struct writer *writer, const struct source_frame *frame,
                       unsigned indent)
{
    struct source_file file;
    if (writer->report->reader->source(writer->report, frame, writer->scratch, &file) &&
        write_lines(writer, file.text, file.text + file.size, frame->at->line, indent) &&
        file.newer_than_program) {
        text_indent(writer, indent);
        text_put(writer, STYLE_CAUTION,
                 "(this file is newer than the program, so the lines may have changed)");
        text_end_line(writer);
    }
}
