#include "cmd/triage/report_reader.h"

#include "base/text.h"
#include "core/input_stream.h"

#include <elf.h>
#include <iconv.h>
#include <stdlib.h>

/* Twice the handler's largest report. A small compressed file can hold one of any length. */
enum { REPORT_LIMIT = 512 << 20 };
enum { FIRST_LINE_REACH = 1 << 20 };

struct report_reader {
    struct input_stream *stream;
    const void *piece; /* read, but not yet in `text` */
    ssize_t piece_size;
    bool at_end, has_failed, has_read;
    struct error error;

    bool is_utf16;
    iconv_t to_utf8;
    struct output unconverted;

    struct arena buffers, extents;
    struct output text;
    size_t used, line;
};

struct report_reader *report_reader_open(int fd, const char *name, struct error *error)
{
    struct report_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        error_set_no_memory(error);
        return NULL;
    }
    reader->text = reader->unconverted = output_to_string(&reader->buffers);
    reader->line = 1;
    reader->stream = input_stream_open(fd, name, &reader->error);
    if (reader->stream && (output_string(&reader->text) || error_set_no_memory(&reader->error)))
        return reader;
    *error = reader->error;
    report_reader_close(reader);
    return NULL;
}

void report_reader_close(struct report_reader *reader)
{
    if (!reader)
        return;
    if (reader->is_utf16)
        iconv_close(reader->to_utf8);
    input_stream_close(reader->stream);
    arena_destroy(&reader->buffers);
    arena_destroy(&reader->extents);
    free(reader);
}

/* PowerShell's `>` writes UTF-16. */
static void recognise_utf16(struct report_reader *reader, const uint8_t *start)
{
    for (int is_big = 0; is_big < 2 && !reader->is_utf16; is_big++) {
        unsigned first = start[!is_big] << 8 | start[is_big];
        if (first == 0xfeff || first == '{' || first == '[') {
            reader->to_utf8 = iconv_open("UTF-8", is_big ? "UTF-16BE" : "UTF-16LE");
            reader->is_utf16 = (intptr_t)reader->to_utf8 != -1;
        }
    }
}

static void append_converted(struct report_reader *reader)
{
    enum { LONGEST_CHARACTER = 4 };
    struct output *input = &reader->unconverted;
    size_t left = input->size + reader->piece_size, room = 2 * left;
    char *out = output_extend(&reader->text, room);
    if (!out)
        return;
    output_bytes(input, reader->piece, reader->piece_size);
    char *in = input->bytes;
    left = input->size;
    /* A piece may end inside a character. Anywhere else, half of a pair is damage. */
    while (iconv(reader->to_utf8, &in, &left, &out, &room) == (size_t)-1 &&
           left >= LONGEST_CHARACTER)
        in += 2, left -= 2;
    reader->text.size -= room;
    memmove(input->bytes, in, left);
    input->size = left;
}

static size_t unread_size(const struct report_reader *reader)
{
    return reader->text.size - reader->used;
}

static const char *unread(const struct report_reader *reader)
{
    return reader->text.bytes + reader->used;
}

/* Reads until `wanted` bytes are unread, or the stream ends. False if they do not fit in memory. */
static bool fill(struct report_reader *reader, size_t wanted)
{
    struct output *text = &reader->text;
    if (unread_size(reader) >= wanted || reader->at_end)
        return true;
    memmove(text->bytes, unread(reader), unread_size(reader));
    text->size -= reader->used;
    text->failure = 0;
    reader->used = 0;
    while (text->size < wanted && !reader->at_end && !text->failure) {
        if (!reader->piece_size)
            reader->piece_size = input_stream_next(reader->stream, &reader->piece);
        reader->at_end = reader->piece_size <= 0;
        reader->has_failed = reader->piece_size < 0;
        if (!reader->has_read && reader->piece_size >= 2)
            recognise_utf16(reader, reader->piece);
        reader->has_read = true;
        if (!reader->at_end && reader->is_utf16)
            append_converted(reader);
        else if (!reader->at_end)
            output_bytes(text, reader->piece, reader->piece_size);
        reader->piece_size = text->failure ? reader->piece_size : 0;
    }
    text->bytes[text->size] = '\0';
    return !text->failure;
}

static void use(struct report_reader *reader, size_t size)
{
    const char *end = unread(reader) + size;
    for (const char *at = unread(reader); (at = memchr(at, '\n', end - at)); at++)
        reader->line++;
    reader->used += size;
}

/* Between reports lie space, an array's punctuation, byte order marks where files were joined, and
 * the zeros that a power failure leaves in a growing file. */
static size_t count_separators(const struct report_reader *reader)
{
    size_t count = 0;
    while (count < unread_size(reader) && strchr(" \t\r\n[,]\xef\xbb\xbf", unread(reader)[count]))
        count++;
    return count;
}

enum stream_content report_reader_content(struct report_reader *reader)
{
    static const char later_report[] = "\n{\"schema_version\":";
    fill(reader, SELFMAG);
    if (text_starts_with(unread(reader), ELFMAG))
        return CONTENT_ELF;
    fill(reader, FIRST_LINE_REACH);
    const char *text = unread(reader);
    size_t size = unread_size(reader), first = count_separators(reader);
    if (first == size && reader->at_end && !reader->has_failed && strlen(text) == size)
        return CONTENT_NOTHING;
    return text[first] == '{' || memmem(text, size, later_report, strlen(later_report))
               ? CONTENT_REPORTS
               : CONTENT_OTHER;
}

/* A report starts with a brace in the first column, and nothing inside one does. So a line that was
 * cut, as by a full disk, costs that one report and no more. */
static void skip_damage(struct report_reader *reader)
{
    while (fill(reader, 2) && unread_size(reader) >= 2) {
        const char *text = unread(reader);
        size_t size = unread_size(reader), at = 1;
        while (at < size &&
               ((text[at - 1] != '\n' && text[at - 1]) || (text[at] != '{' && text[at] != '\xef')))
            at++;
        use(reader, at < size ? at : size - 1);
        if (at < size)
            return;
    }
    use(reader, unread_size(reader));
}

/* Returns what is wrong with it, or NULL. */
static const char *read_report(struct report_reader *reader, struct json_view *out)
{
    static const char too_large[] = "does not fit in the memory that there is";
    for (;;) {
        arena_reset(&reader->extents);
        reader->extents.failed = false;
        size_t size = unread_size(reader);
        enum json_verdict verdict =
            *unread(reader) == '{'
                ? json_view_open(unread(reader), unread(reader) + size, &reader->extents, out)
                : JSON_INVALID;
        if (reader->extents.failed)
            return too_large;
        if (verdict != JSON_UNFINISHED)
            return verdict == JSON_WHOLE     ? NULL
                   : verdict == JSON_INVALID ? "is cut short, or is not valid JSON"
                                             : "is nested too deeply to be a report";
        if (reader->at_end)
            return "is cut short";
        if (size >= REPORT_LIMIT)
            return "is over 512 MiB, the limit for a report";
        if (!fill(reader, MIN(size + size / 2 + 1, REPORT_LIMIT)) && unread_size(reader) == size)
            return too_large;
    }
}

bool report_reader_next(struct report_reader *reader, struct found_report *out)
{
    do
        use(reader, count_separators(reader));
    while (!unread_size(reader) && fill(reader, 1) && unread_size(reader));
    *out = (struct found_report){.line = reader->line};
    if (!unread_size(reader)) {
        bool is_unfinished = reader->has_failed || !reader->at_end;
        out->problem = arena_printf(&reader->buffers, "could not be read to its end: %s",
                                    reader->has_failed ? reader->error.message : "out of memory");
        reader->at_end = true;
        reader->has_failed = false;
        return is_unfinished && out->problem;
    }
    out->problem = read_report(reader, &out->report);
    if (out->problem)
        skip_damage(reader);
    else
        use(reader, json_size(out->report));
    return true;
}
