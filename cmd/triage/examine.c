#include "cmd/triage/examine.h"

#include "api/pipeline.h"
#include "base/file.h"
#include "base/text.h"
#include "cmd/isolation/isolation.h"
#include "cmd/triage/report_reader.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void tell_problem(const struct examination *job, const char *problem)
{
    job->found(job->context, &(struct sighting){.problem = problem ? problem : "out of memory"},
               (struct json_view){0});
}

static void take_report(const struct examination *job, const struct found_report *found,
                        struct sighting sighting, struct arena *scratch)
{
    bool is_baseline = job->input->is_baseline;
    const char *problem = found->problem;
    sighting.line = found->line;
    if (!problem && !(is_baseline && sighting_of_group(found->report, scratch, &sighting)))
        problem =
            sighting_of_report(found->report, job->analysis->ignored_frames, scratch, &sighting);
    /* Only a core tells which of a report's words are the program's data. */
    if (!problem && !is_baseline && job->analysis->redact &&
        !json_is_true(json_get(found->report, "redacted")))
        problem = "is not redacted; give its core, or leave out --redact";
    if (problem || scratch->failed) {
        tell_problem(job, arena_printf(scratch, "%s %s",
                                       triage_member_name(job->input, found->line, scratch),
                                       scratch->failed ? "does not fit in memory" : problem));
        return;
    }
    sighting.is_earlier = is_baseline || sighting.time < job->since;
    job->found(job->context, &sighting, found->report);
}

/* `defaults` has what stands in where a report does not say. */
static void take_reports(const struct examination *job, struct report_reader *reader,
                         const struct sighting *defaults)
{
    struct arena scratch = {0};
    for (struct found_report found; report_reader_next(reader, &found); scratch.failed = false) {
        take_report(job, &found, *defaults, &scratch);
        arena_reset(&scratch);
    }
    arena_destroy(&scratch);
}

struct opened_core {
    const struct examination *job;
    struct crash_request request;
    int report; /* a file, since the analysis runs in a child */
};

static bool analyze(void *context, const struct module_guard *guard, struct error *error)
{
    struct opened_core *core = context;
    FILE *stream = file_empty(core->report) ? fdopen(core->report, "w") : NULL;
    if (!stream)
        return error_set_errno(error, "cannot keep the report of %s", core->request.core.name);
    core->request.options.files.guard = guard;
    struct crash crash;
    bool done = crash_open(&crash, &core->request, core->job->report, error) &&
                crash_write(&crash, stream, error);
    crash_close(&crash);
    return done;
}

/* A core goes by way of its report, so that it is grouped exactly as that would be. */
static bool examine_core(const struct examination *job, int fd, struct error *error)
{
    const char *path = job->input->path;
    struct opened_core core = {job, {.options = *job->analysis}, file_create_temporary()};
    CLOSED_AT_EXIT int report = core.report;
    if (report < 0 || lseek(fd, 0, SEEK_SET) != 0)
        return error_set_errno(error, "cannot make a temporary file for %s (set TMPDIR)", path);
    core.request.options.files.progress = (struct progress){0};
    if (!input_open_file(fd, path, &(struct progress){0}, job->arena, &core.request.core, error))
        return false;
    CLOSED_AT_EXIT __attribute__((unused)) int plain = core.request.core.fd;
    if (core.request.core.ending == INPUT_STILL_GROWING)
        return error_set(error, ERROR_IO, "%s is still being written; try again when it is whole",
                         path);
    if (!isolation_run(&(struct isolation){analyze, &core, _exit, NULL}, error))
        return false;
    lseek(report, 0, SEEK_SET);
    struct report_reader *reader = report_reader_open(report, path, error);
    if (reader)
        take_reports(job, reader, &(struct sighting){.time = core.request.core.time});
    report_reader_close(reader);
    return reader != NULL;
}

static bool examine(const struct examination *job, int fd, struct error *error)
{
    const struct triage_input *input = job->input;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_set_errno(error, "cannot read %s", input->path);
    /* Cores are often collected together with their programs and libraries. */
    if (!input->was_named && core_is_program(fd))
        return true;
    struct report_reader *reader = report_reader_open(fd, input->path, error);
    if (!reader)
        return false;
    enum stream_content content = report_reader_content(reader);
    bool is_read = content == CONTENT_REPORTS || (input->is_stream && content == CONTENT_OTHER);
    if (is_read)
        take_reports(job, reader,
                     &(struct sighting){.time = input->is_stream ? time(NULL) : status.st_mtime});
    report_reader_close(reader);
    /* A release without a crash leaves an empty baseline. */
    if (is_read || (content == CONTENT_NOTHING && input->is_baseline))
        return true;
    if (content == CONTENT_NOTHING && !text_starts_with(text_file_name(input->path), "core"))
        return error_set(error, ERROR_FORMAT, "%s is empty", input->path);
    if (input->is_stream)
        return error_set(error, ERROR_FORMAT,
                         "%s is a core; triage takes reports from a pipe, and cores by their paths",
                         input->path);
    return examine_core(job, fd, error);
}

void examine_descriptor(const struct examination *job, int fd)
{
    struct error error;
    if (!examine(job, fd, &error))
        tell_problem(job, error.message);
}

void examine_file(const struct examination *job)
{
    const char *path = job->input->path;
    CLOSED_AT_EXIT int fd =
        job->input->is_stream ? dup(STDIN_FILENO) : file_open_regular(FILE_NO_ROOT, path);
    if (fd >= 0)
        examine_descriptor(job, fd);
    else if (errno == ENODEV)
        tell_problem(job, arena_printf(job->arena, "%s is not a regular file", path));
    else
        tell_problem(job, arena_printf(job->arena, "cannot read %s: %s", path, strerror(errno)));
}
