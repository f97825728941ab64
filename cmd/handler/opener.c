#include "cmd/handler/opener.h"

#include "base/file.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOT = 0, SOCKET = 1 }; /* the only descriptors that the opener keeps */
enum { PATIENCE_SECONDS = 10, LARGEST_PERF_MAP = 64 << 20 };

/* It repeats the path, since a worker that died may have left an answer unread. */
struct answer {
    int cause;
    char path[PATH_MAX];
};

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

static void send_answer(struct answer *answer, int fd)
{
    answer->cause = fd < 0 ? errno : 0;
    union control control = {.bytes = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    const struct msghdr message = {.msg_iov = &(struct iovec){answer, sizeof *answer},
                                   .msg_iovlen = 1,
                                   .msg_control = fd < 0 ? NULL : &control,
                                   .msg_controllen = fd < 0 ? 0 : sizeof control};
    sendmsg(SOCKET, &message, MSG_NOSIGNAL);
    file_close(&fd);
}

static int open_elf(const char *path)
{
    int fd = file_open_regular(ROOT, path);
    uint8_t start[EI_NIDENT + sizeof(Elf64_Half)];
    if (fd >= 0 && (file_read_at(fd, 0, start, sizeof start) != sizeof start ||
                    memcmp(start, ELFMAG, SELFMAG) != 0 ||
                    start[EI_NIDENT + (start[EI_DATA] == ELFDATA2MSB)] == ET_CORE)) {
        file_close(&fd);
        errno = ENOEXEC;
    }
    return fd;
}

/* Anyone can make a file of that name in /tmp. A map that is too long is not cut, because its later
 * lines correct its earlier ones. */
static int copy_perf_map(const struct opener_job *job)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", job->inner_pid);
    CLOSED_AT_EXIT int map = file_open_regular(ROOT, path);
    struct stat status;
    if (map < 0 || fstat(map, &status) != 0 || status.st_uid != job->user.uid ||
        status.st_nlink != 1 || status.st_mtime < job->started || status.st_size > LARGEST_PERF_MAP)
        return -1;
    int copy = memfd_create("perf.map", MFD_CLOEXEC);
    if (sendfile(copy, map, NULL, status.st_size) != status.st_size)
        file_close(&copy);
    return copy;
}

static _Noreturn void serve(const struct opener_job *job, int socket)
{
    struct error ignored;
    if (dup2(job->root, ROOT) != ROOT || dup2(socket, SOCKET) != SOCKET)
        _exit(1);
    closefrom(SOCKET + 1);
    if (!account_become(&job->user, &ignored))
        _exit(1);
    send_answer(&(struct answer){0}, copy_perf_map(job));
    for (;;) {
        struct answer answer = {0};
        if (read(SOCKET, answer.path, sizeof answer.path - 1) <= 0)
            _exit(0);
        send_answer(&answer, open_elf(answer.path));
    }
}

static int await_answer(int *socket, const char *path)
{
    for (;;) {
        struct answer answer;
        union control control = {.bytes = {0}};
        struct msghdr message = {.msg_iov = &(struct iovec){&answer, sizeof answer},
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = sizeof control};
        if (TEMP_FAILURE_RETRY(recvmsg(*socket, &message, MSG_CMSG_CLOEXEC)) != sizeof answer) {
            file_close(socket);
            errno = ETIMEDOUT;
            return -1;
        }
        int fd = -1;
        if (CMSG_FIRSTHDR(&message))
            memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
        errno = answer.cause;
        if (strncmp(answer.path, path, sizeof answer.path) == 0)
            return fd;
        file_close(&fd);
    }
}

int opener_start(struct opener *opener, const struct opener_job *job)
{
    int ends[2];
    *opener = (struct opener){.socket = -1};
    if (job->root < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    const struct timeval patience = {PATIENCE_SECONDS, 0};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    pid_t pid = fork();
    if (pid == 0)
        serve(job, ends[1]);
    close(ends[1]);
    *opener = (struct opener){pid > 0 ? pid : 0, ends[0]};
    return await_answer(&opener->socket, "");
}

/* It is not waited for: one that is stuck in a dead file system cannot die. */
void opener_stop(struct opener *opener)
{
    if (opener->pid)
        kill(opener->pid, SIGKILL);
    opener->pid = 0;
    file_close(&opener->socket);
}

int opener_ask(int *socket, const char *path)
{
    size_t size = strlen(path);
    if (*socket >= 0 && size && size < PATH_MAX && write(*socket, path, size) == (ssize_t)size)
        return await_answer(socket, path);
    errno = ENOENT;
    return -1;
}
