/* The look of the text report. Everything written through here is escaped. */
#pragma once

#include "report/writer.h"

enum { TEXT_WIDTH = 100, TEXT_LABEL_WIDTH = 11 };

enum style {
    STYLE_PLAIN,
    STYLE_ALARM,
    STYLE_HEADING,
    STYLE_FUNCTION,
    STYLE_FILE,
    STYLE_NAME,
    STYLE_CAUTION,
    STYLE_QUIET,
};

/* Writes untrusted text on the current line. */
void text_put(const struct writer *writer, enum style style, const char *text);
void text_putf(const struct writer *writer, enum style style, const char *format, ...)
    PRINTF_LIKE(3);

/* Ends the current line, at `column`, with text that may have lines of its own. They and any
 * lines broken at a space for being too long are indented to that column. */
void text_paragraph(const struct writer *writer, enum style style, unsigned column,
                    const char *text, bool wrap);

/* Starts a line with a label, which may be "". */
void text_start_fact(const struct writer *writer, const char *label);
void text_indent(const struct writer *writer, unsigned columns);
void text_end_line(const struct writer *writer);
