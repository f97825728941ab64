#include "cmd/handler/worker/sandbox.h"

#include "base/array.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { REPORT_SIZE_LIMIT = 256 << 20, NICENESS = 10 };

static bool lower_limit(int resource, uint64_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return false;
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, most);
    return setrlimit(resource, &limit) == 0;
}

/* RLIMIT_CORE stays as the kernel set it: its value of 1 stops a crashing handler from looping. */
static bool limit_resources(const struct sandbox *sandbox, struct error *error)
{
    CLOSED_AT_EXIT int badness = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    file_write(badness, "1000", 4);
    setpriority(PRIO_PROCESS, 0, NICENESS);
    return (lower_limit(RLIMIT_AS, sandbox->memory_limit) &&
            lower_limit(RLIMIT_CPU, sandbox->seconds) &&
            lower_limit(RLIMIT_FSIZE, REPORT_SIZE_LIMIT)) ||
           error_set_errno(error, "cannot set resource limits");
}

static void allow_reading(int rules, const char *folder)
{
    CLOSED_AT_EXIT int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {
        LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR, fd};
    if (fd >= 0)
        syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

static bool confine_paths(struct sandbox *sandbox, struct error *error)
{
    /* Every right of Landlock's first version. What later ones add, seccomp forbids anyway. */
    struct landlock_ruleset_attr handled = {.handled_access_fs =
                                                (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1};
    CLOSED_AT_EXIT int rules =
        (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    sandbox->has_landlock = rules >= 0;
    if (rules < 0)
        return errno == ENOSYS || errno == EOPNOTSUPP ||
               error_set_errno(error, "cannot use Landlock");
    allow_reading(rules, "/usr/lib/debug");
    for (size_t i = 0; i < sandbox->readable_count; i++)
        allow_reading(rules, sandbox->readable[i]);
    return syscall(SYS_landlock_restrict_self, rules, 0) == 0 ||
           error_set_errno(error, "cannot use Landlock");
}

/* These return 0, or a negative errno. */
static int allow_plain_calls(scmp_filter_ctx filter)
{
    static const int calls[] = {
        SCMP_SYS(read),
        SCMP_SYS(pread64),
        SCMP_SYS(write),
        SCMP_SYS(pwrite64),
        SCMP_SYS(writev),
        SCMP_SYS(recvmsg), /* from the opener, which is its only socket */
        SCMP_SYS(lseek),
        SCMP_SYS(close),
        SCMP_SYS(dup),
        SCMP_SYS(fstat),
        SCMP_SYS(newfstatat),
        SCMP_SYS(statx),
        SCMP_SYS(stat),
        SCMP_SYS(lstat),
        SCMP_SYS(access),
        SCMP_SYS(faccessat),
        SCMP_SYS(faccessat2),
        SCMP_SYS(readlink),
        SCMP_SYS(readlinkat),
        SCMP_SYS(getdents64),
        SCMP_SYS(mmap),
        SCMP_SYS(munmap),
        SCMP_SYS(mremap),
        SCMP_SYS(mprotect),
        SCMP_SYS(madvise),
        SCMP_SYS(brk),
        SCMP_SYS(futex),
        SCMP_SYS(getrandom),
        SCMP_SYS(clock_gettime),
        SCMP_SYS(gettimeofday),
        SCMP_SYS(sysinfo),
        SCMP_SYS(getpid),
        SCMP_SYS(gettid),
        SCMP_SYS(sigaltstack),
        SCMP_SYS(rt_sigaction),
        SCMP_SYS(rt_sigprocmask),
        SCMP_SYS(rt_sigreturn),
        SCMP_SYS(sigreturn), /* how the watchdog's handler returns on s390, i386 and arm */
        SCMP_SYS(exit),
        SCMP_SYS(exit_group),
        SCMP_SYS(restart_syscall),
        SCMP_SYS(memfd_create),
        SCMP_SYS(ftruncate), /* for repacking split DWARF */
        /* The same calls as 32-bit hosts make them. */
        SCMP_SYS(_llseek),
        SCMP_SYS(mmap2),
        SCMP_SYS(fstat64),
        SCMP_SYS(fstatat64),
        SCMP_SYS(ftruncate64),
        SCMP_SYS(futex_time64),
        SCMP_SYS(clock_gettime64),
    };
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(calls) && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
    return result;
}

static int allow_checked_calls(scmp_filter_ctx filter)
{
    const struct {
        int call;
        struct scmp_arg_cmp condition;
    } rules[] = {
        {SCMP_SYS(openat), SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY)},
        {SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_LE, F_GETFL, 0)},
        {SCMP_SYS(fcntl), SCMP_A1(SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0)},
        {SCMP_SYS(fcntl64), SCMP_A1(SCMP_CMP_LE, F_GETFL, 0)},
        {SCMP_SYS(fcntl64), SCMP_A1(SCMP_CMP_EQ, F_DUPFD_CLOEXEC, 0)},
        {SCMP_SYS(tgkill), SCMP_A0(SCMP_CMP_EQ, getpid(), 0)}, /* for abort */
    };
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(rules) && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, rules[i].call, 1, rules[i].condition);
    return result;
}

/* Any other call fails instead of killing, so that a libc that tries a new one still works. */
bool sandbox_seal(struct error *error)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? allow_plain_calls(filter) : -ENOMEM;
    if (result == 0)
        result = allow_checked_calls(filter);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result == 0 || error_set_errno(error, "cannot load the seccomp filter");
}

bool sandbox_prepare(struct sandbox *sandbox, struct error *error)
{
    return limit_resources(sandbox, error) && account_become(&sandbox->account, error) &&
           confine_paths(sandbox, error);
}

bool sandbox_enter(struct sandbox *sandbox, struct error *error)
{
    return sandbox_prepare(sandbox, error) && sandbox_seal(error);
}
