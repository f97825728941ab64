/* Reading JSON reports back: one to a file in any layout, or many as JSON Lines. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/triage/examine.h"
#include "core/input_stream.h"
#include "model/names.h"

#include <elf.h>
#include <json.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Each level of a value is an object and an array, and --max-depth goes up to 64. */
enum { JSON_DEPTH_LIMIT = 512 };
/* Twice the handler's largest report. A small compressed file can hold a line of any length. */
enum { LINE_LIMIT = 512 << 20 };
enum { FIRST_LINE_REACH = 1 << 20 };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

struct reader {
    const struct examination *job;
    int64_t file_time;
    json_tokener *tokener;
    size_t first_line; /* of the report being read; 0 between reports */
    bool skipping;     /* the rest of a report that is not valid */
    struct arena scratch;
    struct input_stream *stream;
    const void *unread;
    ssize_t unread_size;
    size_t line_size; /* so far */
    struct error error;
};

static size_t mark_length(const char *text)
{
    return text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
}

bool examine_is_json(int fd)
{
    char start[64] = "";
    file_read_at(fd, 0, start, sizeof start - 1);
    const char *text = start + mark_length(start);
    return text[strspn(text, " \t\r\n")] == '{';
}

bool examine_has_later_report(int fd, struct arena *arena)
{
    static const char start[] = "{\"schema_version\":";
    char *head = arena_alloc(arena, FIRST_LINE_REACH, 1);
    ssize_t size = head ? file_read_at(fd, 0, head, FIRST_LINE_REACH) : 0;
    if (size < SELFMAG || memcmp(head, ELFMAG, SELFMAG) == 0)
        return false;
    const char *found = memmem(head + 1, size - 1, start, strlen(start));
    return found && (found[-1] == '\n' || (!found[-1] && !head[0]));
}

static json_object *member(json_object *object, const char *key)
{
    return json_object_is_type(object, json_type_object) ? json_object_object_get(object, key)
                                                         : NULL;
}

static const char *string_of(json_object *object, const char *key)
{
    json_object *string = member(object, key);
    return json_object_is_type(string, json_type_string) ? json_object_get_string(string) : NULL;
}

static const char *build_id_of(json_object *report, const char *executable)
{
    json_object *modules = member(report, "modules");
    if (!executable || !json_object_is_type(modules, json_type_array))
        return NULL;
    for (size_t i = 0; i < json_object_array_length(modules); i++) {
        json_object *module = json_object_array_get_idx(modules, i);
        const char *path = string_of(module, "path");
        if (path && strcmp(path, executable) == 0)
            return string_of(module, "build_id");
    }
    return NULL;
}

static int64_t time_of(json_object *report, int64_t otherwise)
{
    const char *text = string_of(member(report, "context"), "time");
    struct tm parts = {0};
    return text && strptime(text, "%Y-%m-%dT%H:%M:%SZ", &parts) ? timegm(&parts) : otherwise;
}

static const char *identity_of(json_object *report, struct arena *arena)
{
    json_object *context = member(report, "context");
    const char *id = string_of(context, "id"), *host = string_of(context, "host");
    return id ? arena_printf(arena, "%s %s", id, host ? host : "") : NULL;
}

static json_object *element(json_object *array, size_t index)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_get_idx(array, index)
                                                       : NULL;
}

static struct kin kin_of(json_object *report, struct arena *arena)
{
    json_object *crash = member(report, "crash"), *basis = member(crash, "signature_basis"), *name;
    json_object *frames = member(element(member(report, "threads"), 0), "frames");
    struct output names = output_to_string(arena);
    for (size_t i = 0; (name = element(member(crash, "signature_frames"), i)); i++)
        output_printf(&names, "%s\n", json_object_get_string(name));
    struct kin kin = {
        .signature = string_of(crash, "signature"),
        .previous = string_of(element(member(crash, "previous_signatures"), 0), "signature"),
        .site = string_of(basis, "site"),
        .kind = string_of(basis, "kind"),
        .variety = string_of(basis, "variety"),
        .frames = output_string(&names),
        .possible_callee = string_of(basis, "possible_callee"),
        .has_lines = member(element(frames, json_object_get_int(member(crash, "frame"))), "line")};
    const char *lacks = string_of(basis, "lacks");
    for (enum signature_lack lack = LACKS_FRAMES; lacks && lack <= LACKS_STACK; lack++)
        if (strcmp(lacks, signature_lack_name(lack)) == 0)
            kin.lacks = lack;
    return kin;
}

static const char *member_name(struct reader *reader)
{
    const char *path = reader->job->path;
    return reader->first_line > 1
               ? arena_printf(&reader->scratch, "%s:%zu", path, reader->first_line)
               : path;
}

static void add_problem(struct reader *reader, const char *what, const char *detail)
{
    struct sighting sighting = {.member = member_name(reader)};
    sighting.problem = arena_printf(&reader->scratch, "%s %s%s",
                                    sighting.member ? sighting.member : "", what, detail);
    sighting_pack(&sighting, reader->job->sightings);
}

static void add_report(struct reader *reader, json_object *report)
{
    json_object *version = member(report, "schema_version"), *crash = member(report, "crash");
    struct sighting sighting = {.member = member_name(reader),
                                .kin = kin_of(report, &reader->scratch),
                                .summary = string_of(crash, "summary"),
                                .cause = string_of(crash, "cause"),
                                .executable = string_of(member(report, "process"), "executable"),
                                .time = time_of(report, reader->file_time)};
    sighting.kin.build_id = build_id_of(report, sighting.executable);
    sighting.identity = identity_of(report, &reader->scratch);
    if (!version || !crash) {
        add_problem(reader, "is JSON, but no corewalk report", "");
    } else if (json_object_get_int(version) > REPORT_SCHEMA_VERSION) {
        add_problem(reader, "was written by a later corewalk; upgrade this one", "");
    } else if (!sighting.kin.signature || !*sighting.kin.signature) {
        add_problem(reader, "has no signature: ", sighting.summary ? sighting.summary : "");
    } else {
        sighting_pack(&sighting, reader->job->sightings);
        const char *line =
            reader->job->reports
                ? json_object_to_json_string_ext(report, JSON_C_TO_STRING_NOSLASHESCAPE)
                : NULL;
        if (line)
            fprintf(reader->job->reports, "%s\n", line);
    }
}

static void end_report(struct reader *reader)
{
    json_tokener_reset(reader->tokener);
    arena_reset(&reader->scratch);
    reader->first_line = 0;
}

/* Returns how much of the text it has used. */
static size_t take_text(struct reader *reader, const char *text, size_t length, size_t number)
{
    if (!reader->first_line && strspn(text, " \t\r\n") == length)
        return length;
    if (!reader->first_line)
        reader->first_line = number;
    json_object *report = json_tokener_parse_ex(reader->tokener, text, (int)length);
    enum json_tokener_error status = json_tokener_get_error(reader->tokener);
    if (status == json_tokener_continue)
        return length;
    size_t used = json_tokener_get_parse_end(reader->tokener);
    reader->skipping = status != json_tokener_success;
    if (reader->skipping)
        add_problem(reader, "is not valid JSON: ", json_tokener_error_desc(status));
    else
        add_report(reader, report);
    json_object_put(report);
    end_report(reader);
    return used;
}

/* A report starts with a brace in the first column, and nothing inside one does. So a line that
 * was cut, as by a full disk, costs that one report and no more. */
static void take_line(struct reader *reader, const char *line, size_t length, size_t number)
{
    const char *end = line + length;
    /* A power failure leaves zeros where a file was growing. */
    while (line < end && !*line)
        line++;
    if (*line == '{' && reader->first_line) {
        add_problem(reader, "is cut short", "");
        end_report(reader);
    }
    reader->skipping &= *line != '{';
    /* Files that lack their last newline, once joined, have several reports on a line. */
    while (line < end && !reader->skipping)
        line += take_text(reader, line, end - line, number);
}

static ssize_t read_plain(void *context, char *out, size_t size)
{
    struct reader *reader = context;
    if (reader->unread_size == 0)
        reader->unread_size = input_stream_next(reader->stream, &reader->unread);
    if (reader->unread_size <= 0)
        return reader->unread_size;
    ssize_t taken = MIN((ssize_t)size, reader->unread_size);
    memcpy(out, reader->unread, taken);
    reader->line_size = memchr(out, '\n', taken) ? 0 : reader->line_size + taken;
    if (reader->line_size > LINE_LIMIT) {
        error_set(&reader->error, ERROR_LIMIT, "a line is over 512 MiB");
        return -1;
    }
    reader->unread = (const char *)reader->unread + taken;
    reader->unread_size -= taken;
    return taken;
}

void examine_reports(const struct examination *job, int fd, int64_t time)
{
    lseek(fd, 0, SEEK_SET);
    struct reader reader = {.job = job,
                            .file_time = time,
                            .tokener = json_tokener_new_ex(JSON_DEPTH_LIMIT),
                            .error.message = "out of memory"};
    reader.stream = input_stream_open(fd, job->path, &reader.error);
    FILE *input = reader.tokener && reader.stream
                      ? fopencookie(&reader, "r", (cookie_io_functions_t){.read = read_plain})
                      : NULL;
    char *line = NULL;
    size_t capacity = 0, number = 0;
    for (ssize_t length;
         input && (length = getline(&line, &capacity, input)) > 0 && !ferror(input);)
        take_line(&reader, line + mark_length(line), length - mark_length(line), ++number);
    if (!input || !feof(input))
        add_problem(&reader, "could not be read to its end: ", reader.error.message);
    else if (reader.first_line)
        add_problem(&reader, "is cut short", "");
    free(line);
    if (input)
        fclose(input);
    input_stream_close(reader.stream);
    if (reader.tokener)
        json_tokener_free(reader.tokener);
    arena_destroy(&reader.scratch);
}
