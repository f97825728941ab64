/* corewalk-worker: analyzes one saved core for the collector, from inside a sandbox. */
#include "analysis/culprit/disassembly.h"
#include "api/pipeline.h"
#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/job.h"
#include "cmd/handler/name_hash.h"
#include "cmd/handler/opener.h"
#include "cmd/handler/programs.h"
#include "cmd/handler/record.h"
#include "cmd/handler/worker/sandbox.h"
#include "cmd/isolation/isolation.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

struct worker {
    struct arena arena;
    struct job job;
    struct job_file *files;
    struct thread_name *thread_names;
    struct text_list ignored_frames;
    struct record record;
    struct sandbox sandbox;
};

static bool read_job(struct worker *worker, struct error *error)
{
    struct job *job = &worker->job;
    if (file_read_at(STDIN_FILENO, 0, job, sizeof *job) != sizeof *job ||
        strncmp(job->version, COREWALK_VERSION, sizeof job->version) != 0)
        return error_set(error, ERROR_FORMAT,
                         WORKER_NAME " is only for " COLLECTOR_NAME " " COREWALK_VERSION " to run");
    worker->files = arena_alloc(&worker->arena, job->file_count + 1, sizeof *worker->files);
    worker->thread_names =
        arena_alloc(&worker->arena, job->thread_name_count + 1, sizeof *worker->thread_names);
    if (!worker->files || !worker->thread_names)
        return error_set_no_memory(error);
    ssize_t size = job->file_count * sizeof *worker->files;
    ssize_t names_size = job->thread_name_count * sizeof *worker->thread_names;
    return (file_read_at(STDIN_FILENO, sizeof *job, worker->files, size) == size &&
            file_read_at(STDIN_FILENO, sizeof *job + size, worker->thread_names, names_size) ==
                names_size) ||
           error_set(error, ERROR_FORMAT, "the lists of files and threads are cut short");
}

static int open_in_process(void *context, const char *path)
{
    struct worker *worker = context;
    return opener_ask(&worker->job.opener, path);
}

/* A module's code is the first executable mapping of its path at or after its start. */
static int open_mapped(void *context, const char *path, uint64_t start)
{
    const struct worker *worker = context;
    const struct job_file *end = worker->files + worker->job.file_count;
    const struct job_file *before =
        array_find_at_or_before(worker->files, worker->job.file_count, sizeof *end, start - 1);
    uint64_t hash = name_hash(path);
    for (const struct job_file *file = before ? before + 1 : worker->files; file < end; file++)
        if (file->path_hash == hash || file->path_hash == 0)
            return fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    return -1;
}

static bool write_reports(const struct job *job, struct crash *crash, struct error *error)
{
    for (int format = 0; format < JOB_FORMATS; format++) {
        if (job->reports[format] < 0)
            continue;
        FILE *stream = fdopen(job->reports[format], "w");
        if (!stream)
            return error_set_errno(error, "cannot write the report");
        crash->options.format = format;
        bool written = crash_write(crash, stream, error);
        fclose(stream);
        if (!written)
            return false;
    }
    return true;
}

static bool write_verdict(int fd, const struct diagnosis *diagnosis, struct error *error)
{
    struct job_verdict verdict = {0};
    snprintf(verdict.cause, sizeof verdict.cause, "%s", cause_name(diagnosis->cause));
    snprintf(verdict.signature, sizeof verdict.signature, "%s", diagnosis->signature.hash);
    snprintf(verdict.summary, sizeof verdict.summary, "%s",
             diagnosis->summary ? diagnosis->summary : "");
    return file_write(fd, &verdict, sizeof verdict) ||
           error_set_errno(error, "cannot write the summary");
}

static bool analyze(struct worker *worker, const struct module_guard *guard, struct error *error)
{
    const struct job *job = &worker->job;
    const struct crash_context context = record_context(&worker->record, job->time);
    struct crash_request request = {
        .core = {.fd = job->core, .name = "the core"},
        .options.files = {.debug_directories = {worker->sandbox.readable,
                                                worker->sandbox.readable_count},
                          .open_mapped = open_mapped,
                          .open_in_process = open_in_process,
                          .open_mapped_context = worker,
                          .guard = guard},
        .options.ignored_frames = worker->ignored_frames,
        .options.perf_map_file = MAX(job->perf_map, 0),
        .options.redact = job->redact,
        .context = &context,
        .thread_names = worker->thread_names,
        .thread_name_count = job->thread_name_count,
        .withheld_start = job->environment_start,
        .withheld_end = job->environment_end,
    };
    if (job->file_count == 0)
        request.known_trouble = (struct warning){
            "process_gone",
            "the handler could not open the process's files through /proc; see 'corewalk "
            "doctor', and give the core from 'corewalk export' to 'corewalk report'"};
    struct report_options options = REPORT_DEFAULT_OPTIONS;
    options.locals = job->locals;
    options.source = false; /* source files were not mapped, and the crasher chose their paths */
    struct crash crash;
    bool done = crash_open(&crash, &request, &options, error) &&
                write_reports(job, &crash, error) &&
                write_verdict(job->verdict, &crash.diagnosis, error);
    crash_close(&crash);
    return done;
}

static bool attempt(void *context, const struct module_guard *guard, struct error *error)
{
    struct worker *worker = context;
    const struct job *job = &worker->job;
    bool emptied = file_empty(job->verdict);
    for (size_t i = 0; i < JOB_FORMATS; i++)
        emptied &= job->reports[i] < 0 || file_empty(job->reports[i]);
    if (!emptied)
        return error_set_errno(error, "cannot write the report");
    return sandbox_seal(error) &&
           record_read(job->record, &worker->arena, &worker->record, error) &&
           analyze(worker, guard, error);
}

static bool work(const char *const *arguments, size_t count, struct error *error)
{
    struct worker worker = {0};
    if (!read_job(&worker, error))
        return false;
    size_t folder_count = MIN(count, worker.job.folder_count);
    worker.ignored_frames = (struct text_list){arguments + folder_count, count - folder_count};
    worker.sandbox = (struct sandbox){.account = worker.job.account,
                                      .memory_limit = worker.job.memory_limit,
                                      .seconds = worker.job.seconds,
                                      .readable = arguments,
                                      .readable_count = folder_count};
    disassembly_preload();
    /* A sealed process cannot fork, so each attempt seals itself. This one reads no core. */
    bool done = sandbox_prepare(&worker.sandbox, error) &&
                isolation_run(&(struct isolation){attempt, &worker, _exit, NULL}, error);
    arena_destroy(&worker.arena);
    return done;
}

static bool check(const char *const *folders, size_t folder_count, struct error *error)
{
    struct sandbox sandbox = {account_find(0), UINT64_MAX,   UINT64_MAX,
                              folders,         folder_count, false};
    if (!sandbox_enter(&sandbox, error))
        return false;
    for (size_t i = 0; i < folder_count; i++) {
        CLOSED_AT_EXIT int fd = open(folders[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0)
            return error_set_errno(error, "its user cannot read debug_dir %s", folders[i]);
    }
    dprintf(STDOUT_FILENO, COREWALK_VERSION "%s\n",
            sandbox.has_landlock ? WORKER_HAS_LANDLOCK : "");
    return true;
}

int main(int argc, char **argv)
{
    tzset(); /* reads a file, which the sandbox would refuse */
    const char *const *arguments = (const char *const *)argv;
    struct error error;
    bool done = argc > 1 && strcmp(argv[1], WORKER_CHECK_OPTION) == 0
                    ? check(arguments + 2, argc - 2, &error)
                    : work(arguments + 1, MAX(argc - 1, 0), &error);
    if (!done)
        dprintf(STDERR_FILENO, "%s\n", error.message);
    /* Exit handlers, such as a sanitizer's, would make calls that the sandbox refuses. */
    _exit(!done);
}
