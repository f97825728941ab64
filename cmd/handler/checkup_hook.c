/* The checks of what the kernel runs, now and after a boot. */
#include "cmd/handler/checkup.h"
#include "cmd/handler/hook.h"
#include "cmd/handler/hook_socket.h"
#include "cmd/handler/locks.h"
#include "cmd/handler/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define INSTALL "run 'sudo corewalk install'"

void checkup_add(struct checkup *checkup, const char *check, enum finding_level level,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct finding finding = {check, level, arena_vprintf(checkup->arena, format, arguments)};
    va_end(arguments);
    if (finding.message)
        (void)ARRAY_PUSH(checkup->arena, &checkup->findings, finding);
}

void checkup_rivals(struct checkup *checkup)
{
    static const char *const keys[] = {HOOK_PATTERN_KEY, HOOK_LIMIT_KEY};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct boot_value later = hook_boot_value(keys[i], true, checkup->arena);
        if (later.value && !hook_collector_in(later.value, checkup->arena) &&
            strtol(later.value, NULL, 10) < COLLECTOR_LIMIT)
            checkup_add(checkup, "boot", FINDING_PROBLEM,
                        "%s sets %s to '%s' at boot, after corewalk has set it; remove that line",
                        later.file, keys[i], later.value);
    }
    const char *service = hook_rival_service();
    if (service)
        checkup_add(checkup, "boot", FINDING_PROBLEM,
                    "the %s service takes " HOOK_PATTERN_KEY " at every boot; run 'sudo systemctl "
                    "disable --now %s', then install again",
                    service, service);
}

static void check_boot(struct checkup *checkup, const struct hook *now)
{
    size_t before = checkup->findings.count;
    checkup_rivals(checkup);
    if (checkup->findings.count > before)
        return;
    struct boot_value boot = hook_boot_value(HOOK_PATTERN_KEY, false, checkup->arena);
    if (!boot.value)
        checkup_add(checkup, "boot", FINDING_PROBLEM, "nothing sets the pattern at boot; " INSTALL);
    else if (!hook_collector_in(boot.value, checkup->arena) ||
             (hook_collector_in(now->pattern, checkup->arena) &&
              strcmp(boot.value, now->pattern) != 0))
        checkup_add(checkup, "boot", FINDING_PROBLEM,
                    "%s sets the pattern to '%s' at boot; " INSTALL, boot.file, boot.value);
    else
        checkup_add(checkup, "boot", FINDING_OK, "%s sets the pattern at boot", boot.file);
}

static void check_pipe_limit(struct checkup *checkup, const struct hook *now)
{
    long limit = strtol(now->pipe_limit, NULL, 10);
    if (limit == 0)
        checkup_add(checkup, "pipe_limit", FINDING_PROBLEM,
                    HOOK_LIMIT_KEY " is 0, so a small process is gone before its files can be "
                                   "opened; " INSTALL);
    else if (limit < COLLECTOR_LIMIT)
        checkup_add(checkup, "pipe_limit", FINDING_NOTE,
                    "the kernel drops crashes beyond %ld at once; to raise that, " INSTALL, limit);
    else
        checkup_add(checkup, "pipe_limit", FINDING_OK, "up to %ld crashes at once", limit);
}

static void check_socket(struct checkup *checkup)
{
    struct error error;
    if (!hook_socket_is_possible(&error))
        checkup_add(checkup, "pattern", FINDING_PROBLEM, "%s", error.message);
    else if (access(HOOK_SOCKET_PATH, F_OK) != 0)
        checkup_add(checkup, "pattern", FINDING_PROBLEM,
                    "nothing listens on " HOOK_SOCKET_PATH
                    "; run 'sudo corewalk install --socket'");
    else
        checkup_add(checkup, "pattern", FINDING_OK, "the kernel sends cores to " HOOK_SOCKET_PATH);
}

const char *checkup_kernel(struct checkup *checkup)
{
    struct arena *arena = checkup->arena;
    struct error error;
    struct hook now;
    if (!hook_read_kernel(arena, &now, &error)) {
        checkup_add(checkup, "pattern", FINDING_PROBLEM, "%s", error.message);
        return NULL;
    }
    const char *collector = hook_collector_in(now.pattern, arena);
    const char *expected = collector ? hook_pattern_for(collector, arena, &error) : NULL;
    if (strcmp(now.pattern, HOOK_SOCKET_PATTERN) == 0)
        check_socket(checkup);
    else if (expected && strcmp(now.pattern, expected) == 0)
        checkup_add(checkup, "pattern", FINDING_OK, "the kernel runs %s", collector);
    else
        checkup_add(checkup, "pattern", FINDING_PROBLEM, HOOK_PATTERN_KEY " is '%s'; " INSTALL,
                    now.pattern);
    check_pipe_limit(checkup, &now);
    check_boot(checkup, &now);
    if (store_read_counter(AT_FDCWD, "/proc/sys/fs/suid_dumpable") == 0)
        checkup_add(checkup, "set_uid", FINDING_NOTE,
                    "the kernel dumps no process that is set-uid or has changed its user; for "
                    "reports of those, readable by root only, set fs.suid_dumpable to 2");
    if (!collector && !(collector = programs_find_collector(arena, &error)))
        checkup_add(checkup, "programs", FINDING_PROBLEM, "%s", error.message);
    return collector;
}

static enum exposure check_program(struct checkup *checkup, const char *path, enum exposure known)
{
    if (access(path, X_OK) != 0) {
        checkup_add(checkup, "programs", FINDING_PROBLEM,
                    "cannot run %s: %s; run 'make install', then " INSTALL, path, strerror(errno));
        return EXPOSED_TO_ALL;
    }
    const char *part;
    enum exposure exposure = programs_exposure(path, checkup->arena, &part);
    if (exposure > known)
        checkup_add(checkup, "programs", FINDING_PROBLEM,
                    "%s can write %s, and so replace %s, which runs as root; use a copy from 'sudo "
                    "make install', or correct the owner and mode",
                    exposure == EXPOSED_TO_ALL ? "every user" : "a user other than root", part,
                    path);
    return MAX(exposure, known);
}

bool checkup_programs(struct checkup *checkup, const char *collector)
{
    const char *worker = programs_worker_beside(collector, checkup->arena);
    enum exposure exposure = check_program(checkup, collector, EXPOSED_TO_NONE);
    exposure = worker ? check_program(checkup, worker, exposure) : EXPOSED_TO_ALL;
    if (exposure == EXPOSED_TO_NONE)
        checkup_add(checkup, "programs", FINDING_OK,
                    "only root can change the collector and worker");
    return exposure != EXPOSED_TO_ALL;
}
