#include "report/text/source.h"

#include "model/excerpt.h"
#include "report/text/style.h"

enum { LINES_AROUND = 2 };

void text_source_write(const struct writer *writer, const struct source_frame *frame,
                       unsigned indent)
{
    struct excerpt excerpt;
    if (!excerpt_read(writer->report, frame, LINES_AROUND, writer->scratch, &excerpt))
        return;
    uint32_t wanted = frame->at->line, number = excerpt.first_line;
    int width = snprintf(NULL, 0, "%u", wanted + LINES_AROUND);
    for (size_t i = 0; i < excerpt.lines.count; i++, number++) {
        const char *line = excerpt.lines.items[i];
        text_indent(writer, indent);
        text_putf(writer, number == wanted ? STYLE_HEADING : STYLE_QUIET, "%c %*u |%s%s",
                  number == wanted ? '>' : ' ', width, number, *line ? " " : "", line);
        text_end_line(writer);
    }
    if (excerpt.newer_than_program) {
        text_indent(writer, indent);
        text_put(writer, STYLE_CAUTION,
                 "(this file is newer than the program, so the lines may have changed)");
        text_end_line(writer);
    }
}
