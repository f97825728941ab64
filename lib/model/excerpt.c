#include "model/excerpt.h"

#include "base/output.h"
#include "model/source_file.h"

enum { LONGEST_LINE = 160, TAB_WIDTH = 4 };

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

bool excerpt_read(const struct report *report, const struct source_frame *frame,
                  uint32_t lines_around, struct arena *scratch, struct excerpt *out)
{
    struct source_file file;
    if (!report->reader->source(report, frame, scratch, &file))
        return false;
    uint64_t wanted = frame->at->line, number = 1;
    *out = (struct excerpt){wanted > lines_around ? wanted - lines_around : 1,
                            .newer_than_program = file.newer_than_program};
    const char *end = file.text + file.size;
    for (const char *line = file.text, *next; line < end && number <= wanted + lines_around;
         line = next, number++) {
        next = after_line(line, end);
        if (number >= out->first_line)
            (void)ARRAY_PUSH(scratch, &out->lines,
                             expand_tabs(line, next - line - (next[-1] == '\n'), scratch));
    }
    return number > wanted && !scratch->failed;
}
