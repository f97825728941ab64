#include "cmd/handler/hook_socket.h"

#include "base/file.h"
#include "cmd/handler/child.h"
#include "cmd/handler/hook.h"
#include "cmd/handler/locks.h"
#include "cmd/handler/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define HEADER "# Written by 'corewalk install --socket'. 'corewalk uninstall' removes it.\n"

/* It listens before the pattern is set, so that no crash during a boot finds nobody there. */
#define SOCKET_UNIT                                                                                \
    HEADER "[Unit]\nDescription=corewalk's socket for core dumps\nDefaultDependencies=no\n"        \
           "Before=systemd-sysctl.service sockets.target\n\n"                                      \
           "[Socket]\nListenStream=" HOOK_SOCKET_PATH "\nSocketMode=0600\nRemoveOnStop=yes\n"      \
           "Accept=yes\nMaxConnections=%d\nTriggerLimitBurst=0\n\n"                                \
           "[Install]\nWantedBy=sockets.target\n"

#define SERVICE_UNIT                                                                               \
    HEADER "[Unit]\nDescription=corewalk's collector\nDefaultDependencies=no\n"                    \
           "RequiresMountsFor=" STORE_DEFAULT_PATH "\nCollectMode=inactive-or-failed\n\n"          \
           "[Service]\nExecStart=%s from=socket\nStandardInput=socket\nStandardOutput=null\n"      \
           "OOMPolicy=continue\n"

bool hook_socket_is_possible(struct error *error)
{
    struct utsname system = {0};
    uname(&system);
    if (strverscmp(system.release, "6.16") < 0)
        return error_set(error, ERROR_UNSUPPORTED,
                         "Linux %s cannot send cores to a socket, which takes 6.16; install "
                         "without --socket",
                         system.release);
    return access("/run/systemd/system", F_OK) == 0 ||
           error_set(error, ERROR_UNSUPPORTED,
                     "the socket needs systemd to listen on it; install without --socket");
}

static bool switch_socket(const char *verb, struct error *error)
{
    CLOSED_AT_EXIT int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    struct child child = {
        .name = "systemctl",
        .arguments = (const char *[]){"/bin/systemctl", verb, "--now", "corewalk.socket", NULL},
        .environment = (const char *[]){NULL},
        .input = nothing,
        .seconds = 120};
    return child_run(&child, error);
}

bool hook_socket_install(const char *collector, struct arena *arena, struct error *error)
{
    return hook_replace_file(HOOK_SERVICE_UNIT, arena_printf(arena, SERVICE_UNIT, collector),
                             error) &&
           hook_replace_file(HOOK_SOCKET_UNIT, arena_printf(arena, SOCKET_UNIT, COLLECTOR_LIMIT),
                             error) &&
           switch_socket("enable", error);
}

bool hook_socket_remove(struct error *error)
{
    if (access(HOOK_SOCKET_UNIT, F_OK) != 0)
        return true;
    return switch_socket("disable", error) &&
           ((unlink(HOOK_SERVICE_UNIT) == 0 && unlink(HOOK_SOCKET_UNIT) == 0) ||
            error_set_errno(error, "cannot remove corewalk's units from /etc/systemd/system"));
}
