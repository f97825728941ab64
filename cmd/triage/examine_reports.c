/* Reading JSON reports back: one to a file in any layout, or many as JSON Lines. */
#include "cmd/triage/examine.h"
#include "report/report.h"

#include <json.h>
#include <limits.h>
#include <stdlib.h>
#include <time.h>

/* Each level of a value is an object and an array, and --max-depth goes up to 64. */
enum { JSON_DEPTH_LIMIT = 512 };

struct reader {
    const struct examination *job;
    int64_t file_time;
    json_tokener *tokener;
    size_t first_line; /* of the report being read; 0 between reports */
    struct arena scratch;
};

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
                                .signature = string_of(crash, "signature"),
                                .summary = string_of(crash, "summary"),
                                .cause = string_of(crash, "cause"),
                                .executable = string_of(member(report, "process"), "executable"),
                                .time = time_of(report, reader->file_time)};
    sighting.build_id = build_id_of(report, sighting.executable);
    if (!version || !crash) {
        add_problem(reader, "is JSON, but no corewalk report", "");
    } else if (json_object_get_int(version) > REPORT_SCHEMA_VERSION) {
        add_problem(reader, "was written by a later corewalk; upgrade this one", "");
    } else if (!sighting.signature || !*sighting.signature) {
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

/* A report starts with a brace in the first column, and nothing inside one does. So a line that
 * was cut, as by a full disk, costs that one report and no more. */
static void take_line(struct reader *reader, const char *line, size_t length, size_t number,
                      bool *skipping)
{
    if (*line == '{' && reader->first_line) {
        add_problem(reader, "is cut short", "");
        end_report(reader);
    }
    *skipping &= *line != '{';
    if (*skipping || (!reader->first_line && !line[strspn(line, " \t\r\n")]))
        return;
    if (!reader->first_line)
        reader->first_line = number;
    json_object *report = json_tokener_parse_ex(reader->tokener, line, MIN(length, INT_MAX));
    enum json_tokener_error status = json_tokener_get_error(reader->tokener);
    if (status == json_tokener_continue)
        return;
    *skipping = status != json_tokener_success;
    if (*skipping)
        add_problem(reader, "is not valid JSON: ", json_tokener_error_desc(status));
    else
        add_report(reader, report);
    json_object_put(report);
    end_report(reader);
}

void examine_reports(const struct examination *job, FILE *input, int64_t time)
{
    struct reader reader = {job, time, json_tokener_new_ex(JSON_DEPTH_LIMIT), 0, {0}};
    char *line = NULL;
    size_t capacity = 0, number = 0;
    bool skipping = false;
    for (ssize_t length; reader.tokener && (length = getline(&line, &capacity, input)) > 0;)
        take_line(&reader, line, length, ++number, &skipping);
    if (!feof(input))
        add_problem(&reader, "could not be read to its end", "");
    else if (reader.first_line)
        add_problem(&reader, "is cut short", "");
    free(line);
    if (reader.tokener)
        json_tokener_free(reader.tokener);
    arena_destroy(&reader.scratch);
}
