#include "cmd/corewalk/isolated.h"

#include "base/file.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/isolation/isolation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { HELD_SIZE = 2 << 20, ROOMY_PIPE_SIZE = 1 << 20 };

struct held_output {
    char *bytes; /* NULL once they have been released */
    size_t size;
};

static bool release(struct held_output *held)
{
    if (!isolation_commit())
        return errno = ENOMEM, false;
    bool written = file_write(STDOUT_FILENO, held->bytes, held->size);
    free(held->bytes);
    *held = (struct held_output){0};
    return written;
}

static ssize_t hold_or_write(void *context, const char *bytes, size_t size)
{
    struct held_output *held = context;
    isolation_step();
    if (held->bytes && size <= HELD_SIZE - held->size) {
        memcpy(held->bytes + held->size, bytes, size);
        held->size += size;
        return (ssize_t)size;
    }
    if (held->bytes) /* a long report: should it go to a pipe, take fewer turns with the reader */
        fcntl(STDOUT_FILENO, F_SETPIPE_SZ, ROOMY_PIPE_SIZE);
    return release(held) && file_write(STDOUT_FILENO, bytes, size) ? (ssize_t)size : 0;
}

struct task {
    struct isolated_job job;
    isolated_work *work;
    struct input core; /* its descriptor is -1 for an ELF file */
};

static bool do_work(struct task *task, struct error *error)
{
    if (task->core.fd < 0)
        return task->work(&task->job, error);
    const struct invocation *invocation = task->job.invocation;
    struct crash_request request = {.core = task->core, .options = invocation->analysis};
    request.options.files = task->job.files;
    struct crash crash;
    task->job.crash = &crash;
    bool done = crash_open(&crash, &request, &invocation->report, error) &&
                task->work(&task->job, error) && crash_check(&crash, error);
    crash_close(&crash);
    task->job.crash = NULL;
    return done;
}

static bool attempt(void *context, const struct module_guard *guard, struct error *error)
{
    struct task *task = context;
    struct held_output held = {malloc(HELD_SIZE), 0};
    FILE *out = fopencookie(&held, "w", (cookie_io_functions_t){.write = hold_or_write});
    bool fell_short = false;
    task->job.fell_short = &fell_short;
    task->job.out = out;
    task->job.files.guard = guard;
    bool done = held.bytes && out && setvbuf(out, NULL, _IONBF, 0) == 0
                    ? do_work(task, error) &&
                          (release(&held) || error_set_errno(error, "cannot write the output"))
                    : error_set_no_memory(error);
    if (out)
        fclose(out);
    free(held.bytes);
    task->job.fell_short = NULL;
    return done && (!fell_short || error_set(error, ERROR_FORMAT, "%s", ""));
}

static enum exit_status run(struct task *task, const char *sole_file)
{
    struct error error;
    const struct isolation isolation = {attempt, task, exit, sole_file};
    if (isolation_run(&isolation, &error))
        return EXIT_DONE;
    return *error.message ? terminal_fail(&error) : EXIT_FAILED;
}

enum exit_status isolated_run_on_core(const struct invocation *invocation, const char *path,
                                      isolated_work *work)
{
    struct error error;
    struct task task = {
        {invocation, path, invocation->analysis.files, NULL, NULL, NULL}, work, {0}};
    /* Were it closed, the core's temporary copy could take its number, and swallow the report. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0) {
        error_set_errno(&error, "cannot write the output");
        return terminal_fail(&error);
    }
    if (!operand_core(invocation, path, &task.core, &error))
        return terminal_fail(&error);
    enum exit_status status = run(&task, NULL);
    file_close(&task.core.fd);
    return status;
}

enum exit_status isolated_run_on_file(const struct invocation *invocation, const char *path,
                                      isolated_work *work)
{
    return run(&(struct task){{invocation, path, invocation->analysis.files, NULL, NULL, NULL},
                              work,
                              {.fd = -1}},
               path);
}
