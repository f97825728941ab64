/* The checks of the worker, the settings and the store. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/account.h"
#include "cmd/handler/checkup.h"
#include "cmd/handler/child.h"
#include "cmd/handler/programs.h"
#include "cmd/handler/store_write.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SELF_TEST_SECONDS = 20 };

static void check_account(struct checkup *checkup)
{
    struct account account = account_find(0);
    if (account.dedicated)
        checkup_add(checkup, "account", FINDING_OK, "the worker runs as " ACCOUNT_NAME);
    else
        checkup_add(checkup, "account", FINDING_NOTE,
                    "the worker runs as nobody, like other services perhaps; run 'sudo useradd "
                    "--system " ACCOUNT_NAME "' to give it a user of its own");
}

void checkup_worker(struct checkup *checkup, const char *collector, const struct settings *settings)
{
    check_account(checkup);
    const string_list *folders = &settings->debug_directories;
    const char **arguments = arena_alloc(checkup->arena, folders->count + 3, sizeof *arguments);
    if (!arguments || !(arguments[0] = programs_worker_beside(collector, checkup->arena)))
        return;
    arguments[1] = WORKER_CHECK_OPTION;
    for (size_t i = 0; i < folders->count; i++)
        arguments[i + 2] = folders->items[i];
    struct child child = {.name = "the worker",
                          .arguments = arguments,
                          .environment = (const char *[]){NULL},
                          .input = STDIN_FILENO,
                          .seconds = SELF_TEST_SECONDS};
    struct error error;
    if (!child_run(&child, &error))
        checkup_add(checkup, "worker", FINDING_PROBLEM, "%s", error.message);
    else if (strcmp(child.output, COREWALK_VERSION WORKER_HAS_LANDLOCK) == 0)
        checkup_add(checkup, "worker", FINDING_OK, "runs under seccomp and Landlock");
    else if (strcmp(child.output, COREWALK_VERSION) == 0)
        checkup_add(checkup, "worker", FINDING_NOTE,
                    "runs under seccomp, but this kernel has no Landlock to hide files from it");
    else
        checkup_add(checkup, "worker", FINDING_PROBLEM,
                    "%s is version %s, and this is " COREWALK_VERSION
                    "; run 'sudo corewalk install'",
                    arguments[0], child.output);
}

static void check_json_lines(struct checkup *checkup, const char *path)
{
    const char *folder = arena_copy(checkup->arena, path, text_file_name(path) - path);
    struct stat status;
    if (!folder || stat(folder, &status) != 0)
        checkup_add(checkup, "json_lines", FINDING_PROBLEM, "cannot use the folder of %s: %s", path,
                    strerror(errno));
    else if (lstat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_nlink > 1))
        checkup_add(checkup, "json_lines", FINDING_PROBLEM,
                    "%s must be a regular file with one name, and no symbolic link", path);
    else if (lstat(path, &status) == 0 && status.st_mode & S_IROTH)
        checkup_add(checkup, "json_lines", FINDING_PROBLEM,
                    "every user can read the reports in %s; run 'sudo chmod o= %s'", path, path);
    else
        checkup_add(checkup, "json_lines", FINDING_OK, "reports are appended to %s", path);
}

static void check_command(struct checkup *checkup, const char *path)
{
    struct account account = account_find(0);
    struct stat status;
    if (stat(path, &status) != 0) {
        checkup_add(checkup, "command", FINDING_PROBLEM, "cannot run %s: %s", path,
                    strerror(errno));
        return;
    }
    mode_t right = status.st_uid == account.uid   ? S_IXUSR
                   : status.st_gid == account.gid ? S_IXGRP
                                                  : S_IXOTH;
    if (S_ISREG(status.st_mode) && status.st_mode & right)
        checkup_add(checkup, "command", FINDING_OK, "%s runs on each report", path);
    else
        checkup_add(checkup, "command", FINDING_PROBLEM,
                    "user %u may not run %s; it must be a program with mode 755", account.uid,
                    path);
}

void checkup_settings(struct checkup *checkup, const char *path, const struct settings *settings)
{
    for (size_t i = 0; i < settings->problems.count; i++)
        checkup_add(checkup, "settings", FINDING_PROBLEM, "%s", settings->problems.items[i]);
    if (!settings->problems.count)
        checkup_add(checkup, "settings", FINDING_OK,
                    access(path, F_OK) == 0 ? "%s is valid" : "there is no %s; the defaults apply",
                    path);
    if (settings->json_lines)
        check_json_lines(checkup, settings->json_lines);
    if (settings->command.count)
        check_command(checkup, settings->command.items[0]);
}

static void check_open_store(struct checkup *checkup, const struct store *store,
                             const struct settings *settings)
{
    struct disk_space disk = store_disk_space(store);
    uint64_t floor = disk_share_bytes(settings->keep_free, disk.size);
    struct error error;
    if (!store_check_owner(store, &error))
        checkup_add(checkup, "store", FINDING_PROBLEM, "%s", error.message);
    else if (geteuid() == 0 && faccessat(store->fd, ".", W_OK, 0) != 0)
        checkup_add(checkup, "store", FINDING_PROBLEM, "cannot write to %s: %s", store->path,
                    strerror(errno));
    else if (disk.free <= floor)
        checkup_add(checkup, "store", FINDING_PROBLEM,
                    "%s has %s free and keep_free is %s, so no core is kept; make room",
                    store->path, text_size(checkup->arena, disk.free),
                    text_size(checkup->arena, floor));
    else
        checkup_add(checkup, "store", FINDING_OK, "%s has %s free", store->path,
                    text_size(checkup->arena, disk.free));
    if (!store_has_access_lists(store))
        checkup_add(checkup, "store", FINDING_NOTE,
                    "its file system has no POSIX ACLs, so only root can see crashes");
    uint64_t unrecorded = store_read_counter(store->fd, STORE_UNRECORDED);
    if (unrecorded)
        checkup_add(checkup, "store", FINDING_NOTE,
                    "crashes with no entry, for want of room or over a limit: %" PRIu64
                    "; the system log names them",
                    unrecorded);
}

void checkup_store(struct checkup *checkup, const char *path, const struct settings *settings)
{
    struct store store;
    struct error error;
    if (store_is_unmade(path)) {
        checkup_add(checkup, "store", FINDING_NOTE, "%s will be made at the first crash", path);
    } else if (store_open(path, &store, &error)) {
        check_open_store(checkup, &store, settings);
        file_close(&store.fd);
    } else {
        checkup_add(checkup, "store", FINDING_PROBLEM, "%s", error.message);
    }
}
