#include "cmd/triage/examine.h"

#include "api/pipeline.h"
#include "base/file.h"
#include "base/text.h"
#include "cmd/isolation/isolation.h"
#include "model/frames.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

static struct kin kin_of(const struct report *report, struct arena *arena)
{
    const struct diagnosis *diagnosis = report->diagnosis;
    const struct signature *signature = &diagnosis->signature;
    struct output frames = output_to_string(arena);
    for (size_t i = 0; i < signature->frame_count; i++)
        output_printf(&frames, "%s\n", signature->frames[i]);
    struct source_frame blamed;
    return (struct kin){
        .signature = signature->hash,
        .previous = diagnosis->previous_signature.hash,
        .site = signature->site,
        .kind = signature->kind,
        .variety = signature->variety,
        .frames = output_string(&frames),
        .possible_callee = signature->possible_callee,
        .lacks = signature->lacks,
        .has_lines = source_frame_at(report, report->stacks, diagnosis->blamed_frame, &blamed) &&
                     blamed.at->line};
}

static void add_sighting(const struct examination *job, const struct crash *crash)
{
    const struct module *program = module_set_executable(crash->postmortem->modules);
    struct sighting sighting = {.member = job->path,
                                .kin = kin_of(&crash->report, job->arena),
                                .summary = crash->diagnosis.summary,
                                .cause = cause_name(crash->diagnosis.cause),
                                .time = crash->report.time};
    if (program) {
        sighting.executable = program->path;
        sighting.kin.build_id =
            text_hex_bytes(job->arena, program->build_id, program->build_id_size);
    }
    sighting_pack(&sighting, job->sightings);
}

struct opened_core {
    const struct examination *job;
    struct crash_request request;
};

/* Drops what a failed attempt has written. */
static void start_afresh(const struct examination *job)
{
    file_empty(fileno(job->sightings->stream));
    if (job->reports)
        file_empty(fileno(job->reports));
}

static bool analyze(void *context, const struct module_guard *guard, struct error *error)
{
    struct opened_core *core = context;
    const struct examination *job = core->job;
    start_afresh(job);
    core->request.options.files.guard = guard;
    struct crash crash;
    bool done =
        crash_open(&crash, &core->request, job->report, error) &&
        (job->reports ? crash_write(&crash, job->reports, error) : crash_check(&crash, error));
    if (done)
        add_sighting(job, &crash);
    crash_close(&crash);
    return done && output_finish(job->sightings, error);
}

static bool examine_core(const struct examination *job, int fd, int64_t time, struct error *error)
{
    const char *directory = dirname(arena_strdup(job->arena, job->path));
    struct opened_core core = {
        job, {.core = {fd, job->path, directory, time}, .options = *job->analysis}};
    core.request.options.files.progress = (struct progress){0};
    if (isolation_run(&(struct isolation){analyze, &core, _exit, NULL}, error))
        return true;
    start_afresh(job);
    return false;
}

static bool examine(const struct examination *job, struct error *error)
{
    struct stat status;
    CLOSED_AT_EXIT int fd = file_open_regular(FILE_NO_ROOT, job->path);
    if (fd < 0 && errno == ENODEV)
        return error_set(error, ERROR_FORMAT, "%s is not a regular file", job->path);
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_set_errno(error, "cannot read %s", job->path);
    /* Cores are often collected together with their programs and libraries. */
    if (!job->was_named && core_is_program(fd))
        return true;
    /* Of a compressed file that is no core, this has only the start. */
    CLOSED_AT_EXIT int plain = input_open(fd, job->path, &(struct progress){0}, error);
    if (plain < 0)
        return false;
    if (!examine_is_json(plain) && !examine_has_later_report(plain, job->arena))
        return examine_core(job, plain, status.st_mtime, error);
    examine_reports(job, fd, status.st_mtime);
    return true;
}

void examine_file(const struct examination *job)
{
    struct error error;
    if (!examine(job, &error))
        sighting_pack(&(struct sighting){.member = job->path, .problem = error.message},
                      job->sightings);
}
