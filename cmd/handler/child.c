#include "cmd/handler/child.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_START = 127, SECONDS_TO_DIE = 5, LONGEST_POLL_MS = 60000 };

static _Noreturn void start(const struct child *child, int output, const sigset_t *mask)
{
    struct error error;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (dup2(child->input, STDIN_FILENO) < 0 || dup2(output, STDOUT_FILENO) < 0 ||
        dup2(output, STDERR_FILENO) < 0) {
        error_set_errno(&error, "cannot pass descriptors");
    } else if (!child->prepare || child->prepare(child->context, &error)) {
        execve(child->arguments[0], (char **)child->arguments, (char **)child->environment);
        error_set_errno(&error, "cannot run %s", child->arguments[0]);
    }
    dprintf(output, "%s", error.message);
    _exit(CANNOT_START);
}

/* It is left a zombie, so that its pid still names its process group. */
static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == pid;
}

/* False once nothing more can come. */
static bool take_output(struct child *child, int pipe)
{
    char bytes[16384];
    ssize_t count = read(pipe, bytes, sizeof bytes);
    size_t used = strlen(child->output);
    for (ssize_t i = 0; i < count && used < sizeof child->output - 1; i++)
        child->output[used++] = bytes[i] && bytes[i] != '\n' ? bytes[i] : ' ';
    return count > 0 || (count < 0 && errno == EAGAIN);
}

static bool await_exit(struct child *child, pid_t pid, int signals, int output, uint64_t seconds)
{
    struct pollfd sources[] = {{signals, POLLIN, 0}, {output, POLLIN, 0}};
    int64_t deadline = clock_monotonic_ms() + (int64_t)MIN(seconds, INT32_MAX) * 1000;
    for (;;) {
        bool exited = has_exited(pid);
        if (sources[1].fd >= 0 && !take_output(child, output))
            sources[1].fd = -1;
        int64_t left = deadline - clock_monotonic_ms();
        if (exited || left <= 0)
            return exited;
        struct signalfd_siginfo taken;
        if (poll(sources, COUNT_OF(sources), MIN(left, LONGEST_POLL_MS)) > 0 && sources[0].revents)
            file_read(signals, &taken, sizeof taken);
    }
}

static bool supervise(struct child *child, pid_t pid, int signals, int output, struct error *error)
{
    bool in_time = await_exit(child, pid, signals, output, child->seconds);
    kill(pid, SIGKILL);
    kill(-pid, SIGKILL);
    /* One that is stuck in a dead file system cannot die, and is left behind. */
    int status = 0;
    if (in_time || await_exit(child, pid, signals, output, SECONDS_TO_DIE))
        waitpid(pid, &status, 0);
    for (size_t end = strlen(child->output); end && child->output[end - 1] == ' ';)
        child->output[--end] = '\0';

    const char *separator = *child->output ? ": " : "";
    if (!in_time)
        return error_set(error, ERROR_LIMIT, "%s was stopped at its time limit of %" PRIu64 " s",
                         child->name, child->seconds);
    if (WIFSIGNALED(status))
        return error_set(error, ERROR_IO, "%s was ended by signal %d (%s)%s%s", child->name,
                         WTERMSIG(status), strsignal(WTERMSIG(status)), separator, child->output);
    return status == 0 || error_set(error, ERROR_IO, "%s exited with status %d%s%s", child->name,
                                    WEXITSTATUS(status), separator, child->output);
}

bool child_run(struct child *child, struct error *error)
{
    memset(child->output, 0, sizeof child->output);
    sigset_t exits, mask;
    sigemptyset(&exits);
    sigaddset(&exits, SIGCHLD);
    sigprocmask(SIG_BLOCK, &exits, &mask);
    CLOSED_AT_EXIT int signals = signalfd(-1, &exits, SFD_CLOEXEC | SFD_NONBLOCK);
    int output[2] = {-1, -1};
    bool ready =
        signals >= 0 && pipe2(output, O_CLOEXEC) == 0 && fcntl(output[0], F_SETFL, O_NONBLOCK) == 0;
    pid_t pid = ready ? fork() : -1;
    if (pid == 0)
        start(child, output[1], &mask);
    file_close(&output[1]);
    bool succeeded = pid > 0 ? supervise(child, pid, signals, output[0], error)
                             : error_set_errno(error, "cannot start %s", child->name);
    file_close(&output[0]);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return succeeded;
}
