/* Passing a stored report on: to a JSON Lines file, and to the administrator's command. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/child.h"
#include "cmd/handler/collector/collection.h"
#include "cmd/handler/collector/log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opened anew for each report, so that rotating it needs no signal. */
static int open_lines_file(const char *path, struct error *error)
{
    char folder_path[PATH_MAX];
    const char *name = text_file_name(path);
    snprintf(folder_path, sizeof folder_path, "%.*s", (int)(name - path), path);
    CLOSED_AT_EXIT int folder = open(folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    int fd = folder >= 0 ? openat(folder, name, flags, 0600) : -1;
    struct stat file, parent;
    if (fd < 0 || fstat(fd, &file) != 0 || fstat(folder, &parent) != 0)
        error_set_errno(error, "cannot open %s", path);
    else if (!S_ISREG(file.st_mode) || file.st_nlink > 1)
        error_set(error, ERROR_IO, "%s is not a regular file with one name", path);
    else if (parent.st_mode & S_IWOTH && file.st_uid != geteuid())
        error_set(error, ERROR_IO, "%s was made by another user, in a folder open to all", path);
    else
        return fd;
    file_close(&fd);
    return -1;
}

/* The line goes out in one write, and is taken back if only part of it fitted. */
static bool append_line(int fd, const char *line, size_t size)
{
    char last;
    off_t end = lseek(fd, 0, SEEK_END);
    if (end > 0 && pread(fd, &last, 1, end - 1) == 1 && last != '\n' && !file_write(fd, "\n", 1))
        return false;
    ssize_t written = write(fd, line, size);
    if (written > 0 && (size_t)written < size &&
        ftruncate(fd, lseek(fd, 0, SEEK_CUR) - written) == 0)
        errno = ENOSPC;
    return (size_t)written == size;
}

static bool append_report(const char *path, int report, struct error *error)
{
    CLOSED_AT_EXIT int fd = open_lines_file(path, error);
    if (fd < 0)
        return false;
    off_t size = lseek(report, 0, SEEK_END);
    void *line = mmap(NULL, size, PROT_READ, MAP_PRIVATE, report, 0);
    if (line == MAP_FAILED)
        return error_set_errno(error, "cannot read the report");
    bool appended = append_line(fd, line, size) || error_set_errno(error, "cannot write %s", path);
    munmap(line, size);
    return appended;
}

void deliver_to_file(const struct collection *self)
{
    if (!self->settings.json_lines)
        return;
    /* The store's lock, and not one on the file, which any of its readers could hold for ever. */
    locks_enter(&self->locks, MUTEX_JSON_LINES);
    struct error error;
    if (!append_report(self->settings.json_lines, self->reports[FORMAT_JSON], &error))
        log_line(&self->dump, "json_lines did not get %s: %s", self->record.id, error.message);
    locks_leave(&self->locks, MUTEX_JSON_LINES);
}

static bool drop_privileges(const void *account, struct error *error)
{
    /* The collector raised this limit, and programs that use select cannot bear that. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MIN(files.rlim_cur, FD_SETSIZE);
    setrlimit(RLIMIT_NOFILE, &files);
    return account_become(account, error);
}

void deliver_to_command(struct collection *self)
{
    const struct settings *settings = &self->settings;
    if (!settings->command.count)
        return;
    const struct record *record = &self->record;
    const char *environment[] = {
        "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        arena_printf(&self->arena, "COREWALK_ID=%s", record->id),
        arena_printf(&self->arena, "COREWALK_SIGNATURE=%s",
                     text_printable(&self->arena, record->signature)),
        NULL};
    const struct account account = account_find(self->dump.uid);
    struct child child = {.name = settings->command.items[0],
                          .arguments = settings->command.items,
                          .environment = environment,
                          .input = self->reports[settings->command_input],
                          .seconds = settings->command_timeout,
                          .prepare = drop_privileges,
                          .context = &account};
    lseek(child.input, 0, SEEK_SET);
    locks_enter_queue(&self->locks, QUEUE_COMMAND, settings->max_workers);
    struct error error;
    if (!child_run(&child, &error))
        log_line(&self->dump, "the command failed for %s: %s", record->id, error.message);
    locks_leave_queue(&self->locks, QUEUE_COMMAND);
}
