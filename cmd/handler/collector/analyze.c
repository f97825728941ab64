/* Having the worker analyze the core, and storing what comes of it. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/child.h"
#include "cmd/handler/collector/collection.h"
#include "cmd/handler/collector/memory_file.h"
#include "cmd/handler/collector/stub.h"
#include "cmd/handler/opener.h"
#include "cmd/handler/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Reports up to this size are stored even below the floor of free space. */
enum { SMALL_REPORT = 1 << 20 };

struct handover {
    const struct job *job;
    const struct crasher *crasher;
};

static bool is_wanted(const struct settings *settings, enum report_format format)
{
    return format != FORMAT_SENTRY ||
           (settings->command.count && settings->command_input == FORMAT_SENTRY);
}

/* The mapped files are really opened only here, in the child, where the time limit applies. */
static bool hand_over(const void *context, struct error *error)
{
    (void)error;
    const struct handover *handover = context;
    for (size_t i = 0; i < handover->crasher->descriptors.count; i++) {
        int pinned = handover->crasher->descriptors.items[i];
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", pinned);
        CLOSED_AT_EXIT int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        /* The number stays taken in any case, so that it cannot come to mean another file. */
        dup2(fd >= 0 ? fd : STDIN_FILENO, pinned);
    }
    const struct job *job = handover->job;
    const int inherited[] = {job->core, job->record, job->verdict, job->perf_map, job->opener};
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        fcntl(inherited[i], F_SETFD, 0);
    for (size_t i = 0; i < JOB_FORMATS; i++)
        fcntl(job->reports[i], F_SETFD, 0);
    return true;
}

static bool run_worker(struct collection *self, const struct job *job, struct error *error)
{
    struct arena *arena = &self->arena;
    const string_list *folders = &self->settings.debug_directories;
    const string_list *ignored = &self->settings.ignore_frames;
    const char **arguments =
        arena_alloc(arena, folders->count + ignored->count + 2, sizeof *arguments);
    /* The path that the kernel ran, which needs no /proc and outlives an upgrade. */
    const char *worker = programs_worker_beside((const char *)getauxval(AT_EXECFN), arena);
    if (!arguments || !worker)
        return error_set_no_memory(error);
    arguments[0] = worker;
    for (size_t i = 0; i < folders->count; i++)
        arguments[i + 1] = folders->items[i];
    for (size_t i = 0; i < ignored->count; i++)
        arguments[folders->count + i + 1] = ignored->items[i];

    CLOSED_AT_EXIT int input = memory_file_create(job, sizeof *job);
    if (input < 0 || job->record < 0 || job->verdict < 0 ||
        !file_write(input, self->crasher.files.items, job->file_count * sizeof(struct job_file)) ||
        !file_write(input, self->crasher.thread_names.items,
                    job->thread_name_count * sizeof(struct thread_name)))
        return error_set_errno(error, "cannot start the worker");
    struct child child = {.name = "the worker",
                          .arguments = arguments,
                          .environment = (const char *[]){NULL},
                          .input = input,
                          .seconds = job->seconds,
                          .prepare = hand_over,
                          .context = &(struct handover){job, &self->crasher}};
    return child_run(&child, error);
}

/* A second line would forge an event in the JSON Lines file, and other control characters, which
 * JSON never has, would reach root's terminal. */
static bool is_one_plain_line(int fd)
{
    struct stat status;
    const char *bytes = fstat(fd, &status) == 0
                            ? mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
                            : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return false;
    off_t length = 0;
    while (length < status.st_size && (unsigned char)bytes[length] >= ' ')
        length++;
    bool one = length == status.st_size - 1 && bytes[length] == '\n';
    munmap((void *)bytes, status.st_size);
    return one;
}

static const char *take_string(const char *field, size_t size, struct arena *arena)
{
    return *field ? arena_copy(arena, field, strnlen(field, size)) : NULL;
}

static bool take_results(struct collection *self, int verdict_file, struct error *error)
{
    struct job_verdict verdict;
    bool whole = file_read_at(verdict_file, 0, &verdict, sizeof verdict) == sizeof verdict;
    for (int format = 0; format < JOB_FORMATS; format++)
        whole &= !is_wanted(&self->settings, format) || memory_file_seal(self->reports[format]);
    if (!whole || !is_one_plain_line(self->reports[FORMAT_JSON]))
        return error_set(error, ERROR_FORMAT, "the worker wrote no proper report");
    struct record *record = &self->record;
    record->cause = take_string(verdict.cause, sizeof verdict.cause, &self->arena);
    record->summary = take_string(verdict.summary, sizeof verdict.summary, &self->arena);
    record->signature = take_string(verdict.signature, sizeof verdict.signature, &self->arena);
    return true;
}

/* Under the name by which a later analysis of the stored core finds it. */
static void store_perf_map(struct collection *self, int map)
{
    struct stat status;
    const char *name = arena_printf(&self->arena, ENTRY_PERF_MAP, self->stream.core->process.pid);
    if (self->kept && name && fstat(map, &status) == 0 &&
        (uint64_t)status.st_size <= collection_room(self))
        entry_put_copy(&self->entry, name, map, WITHOUT_WAITING);
}

static bool make_reports(struct collection *self, struct error *error)
{
    const struct settings *settings = &self->settings;
    CLOSED_AT_EXIT int record = memory_file_of_text(record_to_json(&self->record, &self->arena));
    CLOSED_AT_EXIT int verdict = memory_file_create(NULL, 0);
    struct opener opener;
    CLOSED_AT_EXIT int perf_map =
        opener_start(&opener, &(struct opener_job){self->crasher.root,
                                                   {self->dump.uid, self->dump.gid, false},
                                                   self->stream.core->process.pid,
                                                   self->crasher.started});
    store_perf_map(self, perf_map);
    struct job job = {.version = COREWALK_VERSION,
                      .account = account_find(self->dump.uid),
                      .memory_limit = settings->worker_memory,
                      .seconds = settings->worker_timeout,
                      .locals = settings->locals,
                      .redact = settings->redact,
                      .time = self->time,
                      .environment_start = self->crasher.environment_start,
                      .environment_end = self->crasher.environment_end,
                      .core = self->core,
                      .record = record,
                      .perf_map = perf_map,
                      .opener = opener.socket,
                      .verdict = verdict,
                      .file_count = self->crasher.files.count,
                      .thread_name_count = self->crasher.thread_names.count,
                      .folder_count = settings->debug_directories.count};
    for (int format = 0; format < JOB_FORMATS; format++)
        job.reports[format] = self->reports[format] =
            is_wanted(settings, format) ? memory_file_create(NULL, 0) : -1;
    locks_enter_queue(&self->locks, QUEUE_ANALYSIS, settings->max_workers);
    bool made = run_worker(self, &job, error) && take_results(self, verdict, error);
    locks_leave_queue(&self->locks, QUEUE_ANALYSIS);
    opener_stop(&opener);
    return made;
}

static const char *stub_for(struct collection *self, enum report_format format, const char *cause)
{
    const char *advice =
        self->kept ? "; 'corewalk export' gives the core, for 'corewalk report' or gdb" : "";
    const char *reason = arena_printf(&self->arena, "%s%s", cause, advice);
    return reason ? stub_report(self, format, reason) : NULL;
}

static void store_report(struct collection *self, enum report_format format, const char *name)
{
    struct stat status;
    if (fstat(self->reports[format], &status) == 0 &&
        (uint64_t)status.st_size <= MAX(SMALL_REPORT, collection_room(self)) &&
        entry_put_copy(&self->entry, name, self->reports[format], DURABLY))
        return;
    self->record.state = RECORD_FAILED;
    entry_put_text(&self->entry, name,
                   stub_for(self, format, "there was no room on the disk for the report"), DURABLY);
}

void analyze_core(struct collection *self)
{
    struct error error;
    if (self->core >= 0 && !make_reports(self, &error))
        self->failure = text_printable(&self->arena, arena_strdup(&self->arena, error.message));
    crasher_close_files(&self->crasher);
    self->record.state = self->failure ? RECORD_FAILED : RECORD_ANALYZED;
    if (self->failure)
        self->record.summary = stub_summary(&self->record, &self->arena);
    for (int format = 0; format < JOB_FORMATS && self->failure; format++) {
        file_close(&self->reports[format]);
        self->reports[format] = memory_file_of_text(stub_for(self, format, self->failure));
    }
    if (self->kept)
        fsync(self->core);
    file_close(&self->core);
    store_report(self, FORMAT_JSON, ENTRY_REPORT_JSON);
    store_report(self, FORMAT_TEXT, ENTRY_REPORT_TEXT);
    entry_put_text(&self->entry, ENTRY_RECORD, record_to_json(&self->record, &self->arena),
                   DURABLY);
}
