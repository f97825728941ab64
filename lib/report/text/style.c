#include "report/text/style.h"

#include "base/text.h"

/* Only the eight basic colours, which every theme makes readable on its own background. */
static const char *const STYLE_CODES[] = {
    [STYLE_ALARM] = "\033[1;31m", [STYLE_HEADING] = "\033[1m", [STYLE_FUNCTION] = "\033[1m",
    [STYLE_FILE] = "\033[32m",    [STYLE_NAME] = "\033[36m",   [STYLE_CAUTION] = "\033[33m",
    [STYLE_QUIET] = "\033[2m",
};

static void put_bytes(const struct writer *writer, enum style style, const char *bytes, size_t size)
{
    const char *text = text_escape(writer->scratch, bytes, size, false);
    bool styled = writer->options->color && style != STYLE_PLAIN;
    if (styled)
        output_text(writer->out, STYLE_CODES[style]);
    output_text(writer->out, text ? text : "");
    if (styled)
        output_text(writer->out, "\033[0m");
}

void text_put(const struct writer *writer, enum style style, const char *text)
{
    if (text)
        put_bytes(writer, style, text, strlen(text));
}

void text_putf(const struct writer *writer, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_put(writer, style, arena_vprintf(writer->scratch, format, arguments));
    va_end(arguments);
}

/* A word longer than a line stays whole: paths and build IDs get copied from the report. */
static size_t wrapped_length(const char *text, size_t length, size_t room)
{
    if (length <= room)
        return length;
    const char *space = memrchr(text, ' ', room + 1);
    if (!space || space == text)
        space = memchr(text + room, ' ', length - room);
    return space ? (size_t)(space - text) : length;
}

void text_paragraph(const struct writer *writer, enum style style, unsigned column,
                    const char *text, bool wrap)
{
    const char *line_end = text = text ? text : "";
    for (bool first = true; first || *text; first = false) {
        if (line_end <= text)
            line_end = strchrnul(text, '\n');
        size_t length = line_end - text;
        if (wrap)
            length = wrapped_length(text, length, TEXT_WIDTH - column);
        if (!first && length)
            text_indent(writer, column);
        put_bytes(writer, style, text, length);
        text_end_line(writer);
        text += length + (text[length] != '\0');
    }
}

void text_start_fact(const struct writer *writer, const char *label)
{
    text_putf(writer, STYLE_QUIET, "%-*s", TEXT_LABEL_WIDTH, label);
}

void text_indent(const struct writer *writer, unsigned columns)
{
    while (columns--)
        output_char(writer->out, ' ');
}

void text_end_line(const struct writer *writer)
{
    output_char(writer->out, '\n');
}
