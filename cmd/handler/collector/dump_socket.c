/* A dump that arrives on a socket, as from Linux 6.16 on. The kernel then passes no arguments, and
 * tells of the process through the pidfd of the socket's peer. */
#include "cmd/handler/collector/dump.h"

#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* From linux/pidfd.h and asm-generic/socket.h, which older systems lack these in. */
struct process_info {
    uint64_t mask, cgroup;
    uint32_t pid, tgid, parent, uid, gid, other_ids[6];
    int32_t exit_code;
    uint32_t dump_mask, spare;
};
#define GET_PROCESS_INFO _IOWR(0xff, 11, struct process_info)
enum { PEER_PIDFD = 77, ASK_OF_DUMP = 1 << 4, HAS_DUMPED = 1 << 0, DUMPED_AS_USER = 1 << 2 };

/* For a pipe, the kernel gives the handler this limit, and dumps no process that has it. That keeps
 * a crash of the handler or its command from starting it again. For a socket we do both. */
enum { LIMIT_OF_HANDLERS = 1 };

bool dump_ask_socket(struct dump *dump)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){LIMIT_OF_HANDLERS, LIMIT_OF_HANDLERS});
    struct process_info info = {.mask = ASK_OF_DUMP};
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    if (getsockopt(dump->stream, SOL_SOCKET, PEER_PIDFD, &dump->pidfd, &(socklen_t){sizeof(int)}) !=
            0 ||
        ioctl(dump->pidfd, GET_PROCESS_INFO, &info) != 0 || !(info.mask & ASK_OF_DUMP) ||
        !(info.dump_mask & HAS_DUMPED))
        return false;
    prlimit((pid_t)info.tgid, RLIMIT_CORE, NULL, &limit);
    dump->pid = dump->tid = (int32_t)info.tgid;
    dump->uid = info.uid;
    dump->gid = info.gid;
    dump->size_limit = limit.rlim_cur;
    dump->mode = info.dump_mask & DUMPED_AS_USER ? DUMP_ORDINARY : DUMP_FOR_ROOT;
    return limit.rlim_cur != LIMIT_OF_HANDLERS;
}
