/* corewalk uninstall: put back the kernel settings that install replaced. The store stays. */
#include "cmd/corewalk/hook_changes.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/handler/hook_socket.h"

#include <unistd.h>

static bool apply(const struct hook *restored, bool has_file, struct error *error)
{
    return (!restored || hook_write_kernel(restored, error)) &&
           (!has_file || unlink(HOOK_FILE) == 0 ||
            error_set_errno(error, "cannot remove " HOOK_FILE)) &&
           hook_socket_remove(error);
}

static enum exit_status run(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct error error;
    struct hook now, replaced;
    /* Without /proc, as in a chroot, there is no running handler, but there may be a file. */
    if (!hook_read_kernel(arena, &now, &error))
        now = (struct hook){"unknown", "unknown"};
    bool has_file = hook_read_replaced(arena, &replaced);
    /* Another handler that has taken over since then stays. */
    const struct hook *restored = hook_collector_in(now.pattern, arena) ? &replaced : NULL;
    if (!restored && !has_file)
        terminal_say("corewalk is not the handler, so there is nothing to undo");
    else if (!hook_changes_are_allowed(invocation, &error) ||
             (!invocation_option(invocation, "dry-run") && !apply(restored, has_file, &error)))
        return terminal_fail(&error);
    return hook_changes_print(invocation, &now, restored ? restored : &now,
                              has_file ? "remove" : NULL);
}

static const struct command_option OPTIONS[] = {DRY_RUN_OPTION, {0}};

static const struct command uninstall = {
    .name = "uninstall",
    .summary = "put back what install replaced; stored crashes stay",
    .rank = 80,
    .option_groups = OPTIONS_JSON,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(uninstall);
