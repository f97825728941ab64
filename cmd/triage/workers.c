#include "cmd/triage/workers.h"

#include "base/file.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COPY_SIZE = 1 << 16 };

/* A worker's results go to files, so that it never waits for the parent and half a result is easy
 * to drop. */
struct worker {
    pid_t pid; /* 0 while idle */
    const struct triage_input *input;
    int sightings, reports;
};

static _Noreturn void work(const struct workers *workers, const struct worker *worker)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGALRM, SIG_DFL);
    alarm(workers->timeout);
    struct arena arena = {0};
    struct error error;
    struct output sightings = output_to_stream(fdopen(worker->sightings, "w"), &arena);
    FILE *reports = worker->reports < 0 ? NULL : fdopen(worker->reports, "w");
    if (!sightings.stream || (worker->reports >= 0 && !reports))
        _exit(EXIT_FAILURE);
    examine_file(&(struct examination){worker->input->path, worker->input->was_named,
                                       workers->analysis, workers->report, &arena, &sightings,
                                       reports});
    bool written = output_finish(&sightings, &error) && !arena.failed &&
                   (!reports || (fflush(reports) == 0 && !ferror(reports)));
    _exit(written ? EXIT_SUCCESS : EXIT_FAILURE);
}

static bool start(const struct workers *workers, struct worker *worker,
                  const struct triage_input *input, struct error *error)
{
    *worker = (struct worker){0, input, memfd_create("sightings", MFD_CLOEXEC),
                              workers->reports < 0 ? -1 : file_create_temporary()};
    bool ready = worker->sightings >= 0 && (workers->reports < 0 || worker->reports >= 0);
    pid_t pid = ready ? fork() : -1;
    if (pid == 0)
        work(workers, worker);
    worker->pid = MAX(pid, 0);
    return pid > 0 || error_set_errno(error, "cannot start a worker");
}

static void take_failure(const struct workers *workers, const struct worker *worker, int status)
{
    const char *path = worker->input->path;
    struct error why;
    if (!WIFSIGNALED(status))
        error_set(&why, ERROR_IO, "%s: its analysis ran out of memory or temporary space", path);
    else if (WTERMSIG(status) == SIGALRM)
        error_set(&why, ERROR_LIMIT, "%s took more than %u s; raise --timeout", path,
                  workers->timeout);
    else
        error_set(&why, ERROR_FORMAT, "%s ended its analysis (%s); try 'corewalk' on it alone",
                  path, strsignal(WTERMSIG(status)));
    workers->take(workers->context, &(struct sighting){.member = path, .problem = why.message});
}

static bool append_reports(int from, int to, struct error *error)
{
    char bytes[COPY_SIZE];
    ssize_t size;
    for (uint64_t at = 0; (size = file_read_at(from, at, bytes, sizeof bytes)) > 0; at += size)
        if (!file_write(to, bytes, size))
            break;
    return size == 0 || error_set_errno(error, "cannot write the reports");
}

static bool take_results(const struct workers *workers, const struct worker *worker,
                         struct error *error)
{
    off_t size = lseek(worker->sightings, 0, SEEK_END);
    if (size == 0)
        return true;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, worker->sightings, 0);
    if (bytes == MAP_FAILED)
        return error_set_errno(error, "cannot read a worker's results");
    struct cursor cursor = cursor_over(bytes, size, false);
    bool any_crash = false;
    for (struct sighting sighting; sighting_unpack(&cursor, &sighting);) {
        any_crash |= !sighting.problem;
        workers->take(workers->context, &sighting);
    }
    munmap(bytes, size);
    return !any_crash || workers->reports < 0 ||
           append_reports(worker->reports, workers->reports, error);
}

static void retire(struct worker *worker)
{
    file_close(&worker->sightings);
    file_close(&worker->reports);
    worker->pid = 0;
}

/* Waits for any worker, and takes its results. Returns it, idle; NULL on failure. */
static struct worker *finish_one(const struct workers *workers, struct worker *all, size_t count,
                                 struct error *error)
{
    for (int status;;) {
        pid_t pid = TEMP_FAILURE_RETRY(wait(&status));
        if (pid < 0) {
            error_set_errno(error, "cannot wait for a worker");
            return NULL;
        }
        for (struct worker *worker = all; worker < all + count; worker++) {
            if (worker->pid != pid)
                continue;
            if (status != 0)
                take_failure(workers, worker, status);
            bool taken = status != 0 || take_results(workers, worker, error);
            retire(worker);
            return taken ? worker : NULL;
        }
    }
}

bool workers_run(const struct workers *workers, const triage_inputs *inputs, struct arena *arena,
                 struct error *error)
{
    size_t count = MIN(workers->count, inputs->count), started = 0;
    struct worker *all = arena_alloc(arena, count, sizeof *all);
    if (!all)
        return error_set_no_memory(error);
    signal(SIGCHLD, SIG_DFL);
    bool going = true;
    for (; going && started < count; started++)
        going = start(workers, &all[started], &inputs->items[started], error);
    for (size_t done = 0; going && done < inputs->count; done++) {
        progress_report(&workers->analysis->files.progress, "analyzing", done, inputs->count);
        struct worker *idle = finish_one(workers, all, count, error);
        going = idle && (started == inputs->count ||
                         start(workers, idle, &inputs->items[started++], error));
    }
    progress_report(&workers->analysis->files.progress, NULL, 0, 0);
    /* After a failure, those still at work die with this process. */
    return going;
}
