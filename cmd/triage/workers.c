#include "cmd/triage/workers.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH_SIZE = 64 << 10 };

/* What comes before each sighting on a worker's pipe. With no sighting, it ends a file. */
struct header {
    size_t input, sighting_size, report_size;
};

/* Shared between the processes. */
struct queue {
    atomic_size_t next;
    size_t current[]; /* each worker's input, or SIZE_MAX */
};

struct pool {
    const struct workers *workers;
    const triage_inputs *inputs;
    struct queue *queue;
    struct pollfd *pipes; /* -1 for a worker that has ended */
    struct worker {
        pid_t pid;
        struct output received;
    } * all;
    size_t running, done;
    struct error *error;
};

struct sender {
    const struct workers *workers;
    int pipe;
    size_t input;
    unsigned timeout;
    struct output batch;
};

/* The time in which the parent is busy does not count. */
static void send_batch(struct sender *sender)
{
    alarm(0);
    if (sender->batch.failure || !file_write(sender->pipe, sender->batch.bytes, sender->batch.size))
        _exit(EXIT_FAILURE);
    sender->batch.size = 0;
    alarm(sender->timeout);
}

static void send_sighting(void *context, const struct sighting *sighting, struct json_view report)
{
    struct sender *sender = context;
    struct output *batch = &sender->batch;
    struct header header = {sender->input, 0, 0};
    size_t start = batch->size;
    output_bytes(batch, &header, sizeof header);
    sighting_pack(sighting, batch);
    header.sighting_size = batch->size - start - sizeof header;
    if (report.at && sender->workers->wants_reports && !sighting->is_earlier) {
        json_write_compact(report, batch);
        output_char(batch, '\n');
    }
    header.report_size = batch->size - start - sizeof header - header.sighting_size;
    if (!batch->failure)
        memcpy(batch->bytes + start, &header, sizeof header);
    if (batch->size >= BATCH_SIZE || batch->failure)
        send_batch(sender);
}

static _Noreturn void work(const struct pool *pool, size_t number, int pipe)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGALRM, SIG_DFL);
    struct arena lasting = {0};
    struct sender sender = {pool->workers, pipe, .batch = output_to_string(&lasting)};
    while ((sender.input = atomic_fetch_add(&pool->queue->next, 1)) < pool->inputs->count) {
        struct arena arena = {0};
        struct examination job = pool->workers->job;
        job.input = &pool->inputs->items[sender.input];
        job.arena = &arena;
        job.found = send_sighting;
        job.context = &sender;
        pool->queue->current[number] = sender.input;
        sender.timeout = job.input->is_stream ? 0 : pool->workers->timeout;
        alarm(sender.timeout);
        examine_file(&job);
        output_bytes(&sender.batch, &(struct header){0}, sizeof(struct header));
        sender.timeout = 0;
        send_batch(&sender);
        pool->queue->current[number] = SIZE_MAX;
        arena_destroy(&arena);
    }
    _exit(EXIT_SUCCESS);
}

static bool start(struct pool *pool, size_t number)
{
    int ends[2];
    pool->queue->current[number] = SIZE_MAX;
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid == 0)
        work(pool, number, ends[1]);
    if (pid < 0)
        return error_set_errno(pool->error, "cannot start a worker");
    close(ends[1]);
    pool->pipes[number] = (struct pollfd){ends[0], POLLIN, 0};
    pool->all[number].pid = pid;
    pool->all[number].received.size = 0;
    pool->running++;
    return true;
}

static bool take_failure(struct pool *pool, const struct triage_input *input, int status)
{
    const struct workers *workers = pool->workers;
    struct error why;
    if (!WIFSIGNALED(status))
        error_set(&why, ERROR_IO, "%s: its analysis ran out of memory", input->path);
    else if (WTERMSIG(status) == SIGALRM)
        error_set(&why, ERROR_LIMIT, "%s took more than %u s; raise --timeout", input->path,
                  workers->timeout);
    else
        error_set(&why, ERROR_FORMAT, "%s ended its analysis (%s); try 'corewalk' on it alone",
                  input->path, strsignal(WTERMSIG(status)));
    pool->done++;
    return workers->take(workers->context,
                         &(struct finding){input, .sighting.problem = why.message}, pool->error);
}

/* Replaces a worker that has died of its file. */
static bool retire(struct pool *pool, size_t number)
{
    int status;
    file_close(&pool->pipes[number].fd);
    pool->running--;
    if (TEMP_FAILURE_RETRY(waitpid(pool->all[number].pid, &status, 0)) < 0)
        return error_set_errno(pool->error, "cannot wait for a worker");
    size_t input = pool->queue->current[number];
    return status == 0 ||
           ((input == SIZE_MAX || take_failure(pool, &pool->inputs->items[input], status)) &&
            (pool->queue->next >= pool->inputs->count || start(pool, number)));
}

/* Takes the whole messages, and keeps the rest. */
static bool take_messages(struct pool *pool, struct output *received)
{
    size_t used = 0;
    for (struct header header; received->size - used >= sizeof header;) {
        const char *body = received->bytes + used + sizeof header;
        memcpy(&header, received->bytes + used, sizeof header);
        size_t size = sizeof header + header.sighting_size + header.report_size;
        if (size > received->size - used)
            break;
        used += size;
        struct cursor cursor = cursor_over(body, header.sighting_size, false);
        struct finding finding = {&pool->inputs->items[header.input],
                                  .report = body + header.sighting_size, header.report_size};
        if (!sighting_unpack(&cursor, &finding.sighting))
            pool->done++;
        else if (!pool->workers->take(pool->workers->context, &finding, pool->error))
            return false;
    }
    if (used)
        memmove(received->bytes, received->bytes + used, received->size - used);
    received->size -= used;
    return true;
}

static bool receive(struct pool *pool, size_t number)
{
    struct output *received = &pool->all[number].received;
    char *room = output_extend(received, BATCH_SIZE);
    if (!room)
        return error_set_no_memory(pool->error);
    ssize_t size = TEMP_FAILURE_RETRY(read(pool->pipes[number].fd, room, BATCH_SIZE));
    received->size -= BATCH_SIZE - MAX(size, 0);
    return size > 0 ? take_messages(pool, received) : retire(pool, number);
}

static bool run(struct pool *pool, size_t count, struct arena *arena)
{
    const struct progress *progress = &pool->workers->job.analysis->files.progress;
    bool going = true;
    for (size_t i = 0; going && i < count; i++) {
        pool->all[i].received = output_to_string(arena);
        going = start(pool, i);
    }
    while (going && pool->running) {
        progress_report(progress, "analyzing", pool->done, pool->inputs->count);
        going = TEMP_FAILURE_RETRY(poll(pool->pipes, count, -1)) > 0 ||
                error_set_errno(pool->error, "cannot wait for a worker");
        for (size_t i = 0; going && i < count; i++)
            going = !pool->pipes[i].revents || receive(pool, i);
    }
    progress_report(progress, NULL, 0, 0);
    /* After a failure, those still at work die with this process. */
    return going;
}

bool workers_run(const struct workers *workers, const triage_inputs *inputs, struct arena *arena,
                 struct error *error)
{
    size_t count = MIN(workers->count, inputs->count);
    size_t queue_size = sizeof(struct queue) + count * sizeof(size_t);
    struct pool pool = {
        workers,
        inputs,
        mmap(NULL, queue_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
        arena_alloc(arena, count, sizeof *pool.pipes),
        arena_alloc(arena, count, sizeof *pool.all),
        .error = error};
    if (pool.queue == MAP_FAILED || !pool.pipes || !pool.all)
        return error_set_no_memory(error);
    signal(SIGCHLD, SIG_DFL);
    bool done = run(&pool, count, arena);
    munmap(pool.queue, queue_size);
    return done;
}
