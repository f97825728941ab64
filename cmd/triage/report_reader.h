/* Finding the reports in a stream, as people save them: one in any layout, JSON Lines or an array;
 * plain or compressed; UTF-8 or UTF-16. One report is in memory at a time. */
#pragma once

#include "report/json_view.h"

struct found_report {
    size_t line; /* on which it starts */
    struct json_view report;
    const char *problem; /* if set, there is no report, and this follows the file's name */
};

struct report_reader *report_reader_open(int fd, const char *name, struct error *error);
void report_reader_close(struct report_reader *reader);

enum stream_content { CONTENT_NOTHING, CONTENT_ELF, CONTENT_REPORTS, CONTENT_OTHER };

/* Judged by the start, before the first report is taken. */
enum stream_content report_reader_content(struct report_reader *reader);
/* The result lasts until the next call. A damaged report costs only itself. False at the end. */
bool report_reader_next(struct report_reader *reader, struct found_report *out);
