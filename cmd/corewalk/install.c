/* corewalk install: have the kernel send every core to the collector, now and after a boot. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/corewalk/hook_changes.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/handler/checkup.h"
#include "cmd/handler/hook_socket.h"
#include "cmd/handler/locks.h"
#include "cmd/handler/programs.h"
#include "cmd/handler/store_write.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool warn_of_dangers(const char *collector, struct arena *arena, struct error *error)
{
    struct checkup checkup = {.arena = arena};
    bool safe = checkup_programs(&checkup, collector);
    checkup_rivals(&checkup);
    for (size_t i = 0; i < checkup.findings.count; i++)
        if (checkup.findings.items[i].level == FINDING_PROBLEM)
            terminal_say("warning: %s", checkup.findings.items[i].message);
    return safe || error_set(error, ERROR_IO, "will not have the kernel run %s", collector);
}

static bool plan(const struct hook *now, const char *collector, bool by_socket, struct arena *arena,
                 struct hook *ours, struct error *error)
{
    if (!(ours->pattern = hook_pattern_for(collector, arena, error)) ||
        (by_socket && !hook_socket_is_possible(error)) || !warn_of_dangers(collector, arena, error))
        return false;
    if (by_socket)
        ours->pattern = HOOK_SOCKET_PATTERN;
    ours->pipe_limit =
        arena_printf(arena, "%ld", MAX(strtol(now->pipe_limit, NULL, 10), COLLECTOR_LIMIT));
    return !arena->failed || error_set_no_memory(error);
}

static bool make_store(struct error *error)
{
    struct store store;
    if (!store_create(STORE_DEFAULT_PATH, &store, error))
        return false;
    store_make_reserve(&store);
    file_close(&store.fd);
    return true;
}

static bool apply(const struct hook *now, const struct hook *ours, struct arena *arena,
                  struct error *error)
{
    /* A second install must not take the first one's values for those to go back to. */
    struct hook replaced;
    bool had_file = hook_read_replaced(arena, &replaced);
    if (!hook_collector_in(now->pattern, arena)) {
        replaced.pattern = now->pattern;
        if (!had_file || strcmp(now->pipe_limit, ours->pipe_limit) != 0)
            replaced.pipe_limit = now->pipe_limit;
    }
    /* The file comes first, so that the old values are never only in this process's memory. */
    if (!make_store(error) || !hook_write_file(ours, &replaced, arena, error))
        return false;
    if (hook_write_kernel(ours, error))
        return true;
    if (!had_file)
        unlink(HOOK_FILE);
    return false;
}

static enum exit_status run(const struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    struct error error;
    struct hook now, ours;
    bool by_socket = invocation_option(invocation, "socket");
    const char *collector;
    if (!hook_changes_are_allowed(invocation, &error) || !hook_read_kernel(arena, &now, &error) ||
        !(collector = programs_find_collector(arena, &error)) ||
        !plan(&now, collector, by_socket, arena, &ours, &error))
        return terminal_fail(&error);
    /* The socket is there for as long as the kernel sends cores to it. */
    if (!invocation_option(invocation, "dry-run") &&
        ((by_socket && !hook_socket_install(collector, arena, &error)) ||
         !apply(&now, &ours, arena, &error) || (!by_socket && !hook_socket_remove(&error))))
        return terminal_fail(&error);
    return hook_changes_print(invocation, &now, &ours, "write");
}

static const struct command_option OPTIONS[] = {
    {"socket", 0, NULL, "take cores from a socket of systemd's, not a pipe (Linux 6.16)"},
    DRY_RUN_OPTION,
    {0}};

static const struct command install = {
    .name = "install",
    .summary = "become the kernel's core_pattern handler, now and after a boot",
    .examples = "  corewalk install --dry-run\n"
                "  sudo corewalk install && sudo corewalk doctor\n",
    .rank = 70,
    .option_groups = OPTIONS_JSON,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(install);
