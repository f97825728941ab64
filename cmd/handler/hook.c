#include "cmd/handler/hook.h"

#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/folder.h"
#include "cmd/handler/hook_socket.h"
#include "cmd/handler/programs.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATTERN_PATH "/proc/sys/kernel/core_pattern"
#define LIMIT_PATH "/proc/sys/kernel/core_pipe_limit"
#define REPLACED "#replaced:"

/* The kernel cuts a longer pattern short without a word. */
enum { PATTERN_LIMIT = 127 };

const char *hook_pattern_for(const char *collector, struct arena *arena, struct error *error)
{
    static const char ARGUMENTS[] = " P=%P I=%I u=%u g=%g s=%s c=%c d=%d F=%F";
    const char *pattern = arena_printf(arena, "|%s%s", collector, ARGUMENTS);
    if (!pattern)
        error_set_no_memory(error);
    else if (strpbrk(collector, " \t\n\v\f\r%"))
        error_set(error, ERROR_UNSUPPORTED,
                  "the kernel cannot run %s: its path has a space or a %%; install it elsewhere",
                  collector);
    else if (strlen(pattern) > PATTERN_LIMIT)
        error_set(error, ERROR_LIMIT,
                  "the path %s is %zu characters too long for the kernel; install it elsewhere",
                  collector, strlen(pattern) - PATTERN_LIMIT);
    else
        return pattern;
    return NULL;
}

static const char *read_value(const char *path, struct arena *arena, struct error *error)
{
    char text[256];
    const char *value = folder_read_text(AT_FDCWD, path, text, sizeof text)
                            ? arena_copy(arena, text, strcspn(text, "\n"))
                            : NULL;
    if (!value)
        error_set_errno(error, "cannot read %s", path);
    return value;
}

bool hook_read_kernel(struct arena *arena, struct hook *out, struct error *error)
{
    return (out->pattern = read_value(PATTERN_PATH, arena, error)) &&
           (out->pipe_limit = read_value(LIMIT_PATH, arena, error));
}

static bool write_value(const char *path, const char *value, struct error *error)
{
    CLOSED_AT_EXIT int fd = open(path, O_WRONLY | O_CLOEXEC);
    return (fd >= 0 && dprintf(fd, "%s\n", value) > 0) ||
           error_set_errno(error, "cannot write %s", path);
}

bool hook_write_kernel(const struct hook *hook, struct error *error)
{
    return write_value(LIMIT_PATH, hook->pipe_limit, error) &&
           write_value(PATTERN_PATH, hook->pattern, error);
}

bool hook_replace_file(const char *path, const char *text, struct error *error)
{
    if (!text)
        return error_set_no_memory(error);
    char unfinished[PATH_MAX];
    snprintf(unfinished, sizeof unfinished, "%s.partial", path);
    CLOSED_AT_EXIT int fd =
        open(unfinished, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0644);
    if (fd >= 0 && fchmod(fd, 0644) == 0 && file_write(fd, text, strlen(text)) && fsync(fd) == 0 &&
        rename(unfinished, path) == 0)
        return true;
    error_set_errno(error, "cannot write %s", path);
    unlink(unfinished);
    return false;
}

bool hook_write_file(const struct hook *ours, const struct hook *replaced, struct arena *arena,
                     struct error *error)
{
    mkdir("/etc/sysctl.d", 0755);
    const char *text = arena_printf(
        arena,
        "# Written by 'corewalk install', format 1. 'corewalk uninstall' puts these back:\n"
        "%s%s = %s\n%s%s = %s\n\n%s = %s\n%s = %s\n",
        REPLACED, HOOK_PATTERN_KEY, replaced->pattern, REPLACED, HOOK_LIMIT_KEY,
        replaced->pipe_limit, HOOK_PATTERN_KEY, ours->pattern, HOOK_LIMIT_KEY, ours->pipe_limit);
    return hook_replace_file(HOOK_FILE, text, error);
}

/* sysctl takes "kernel/name" for "kernel.name", and a "-" before either. */
static const char *value_in_line(char *line, const char *key)
{
    line += strspn(line, " \t-");
    for (; *key; key++, line++)
        if (*line != *key && !(*key == '.' && *line == '/'))
            return NULL;
    line += strspn(line, " \t");
    if (*line++ != '=')
        return NULL;
    for (char *end = strchr(line, '\0'); end > line && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return line + strspn(line, " \t");
}

static const char *value_in_file(const char *path, const char *key, struct arena *arena)
{
    FILE *file = fopen(path, "re");
    const char *last = NULL;
    for (char line[1024]; file && fgets(line, sizeof line, file);) {
        const char *value = value_in_line(line, key);
        last = value ? arena_strdup(arena, value) : last;
    }
    if (file)
        fclose(file);
    return last;
}

const char *hook_collector_in(const char *pattern, struct arena *arena)
{
    const char *command = *pattern == '|' ? pattern + 1 : NULL;
    /* The pattern is ours even if someone has removed the unit. */
    if (strcmp(pattern, HOOK_SOCKET_PATTERN) == 0 &&
        !(command = value_in_file(HOOK_SERVICE_UNIT, "ExecStart", arena)))
        command = "/" COLLECTOR_NAME;
    const char *path = command ? arena_copy(arena, command, strcspn(command, " ")) : NULL;
    return path && text_ends_with(path, "/" COLLECTOR_NAME) ? path : NULL;
}

bool hook_read_replaced(struct arena *arena, struct hook *out)
{
    const char *pattern = value_in_file(HOOK_FILE, REPLACED HOOK_PATTERN_KEY, arena);
    const char *limit = value_in_file(HOOK_FILE, REPLACED HOOK_LIMIT_KEY, arena);
    *out = pattern && limit ? (struct hook){pattern, limit} : HOOK_KERNEL_DEFAULT;
    return access(HOOK_FILE, F_OK) == 0;
}

/* A file hides those of the same name in the folders that follow its own. */
static bool is_hidden(const glob_t *files, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(text_file_name(files->gl_pathv[i]), text_file_name(files->gl_pathv[index])) == 0)
            return true;
    return false;
}

struct boot_value hook_boot_value(const char *key, bool after_ours, struct arena *arena)
{
    /* procps applies this file last of all. */
    struct boot_value winner = {value_in_file("/etc/sysctl.conf", key, arena), "/etc/sysctl.conf"};
    if (winner.value)
        return winner;
    winner.file = NULL;
    const char *latest = after_ours ? text_file_name(HOOK_FILE) : "";
    glob_t files = {0};
    glob("{/etc,/run,/usr/local/lib,/usr/lib,/lib}/sysctl.d/*.conf", GLOB_BRACE, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *path = files.gl_pathv[i], *name = text_file_name(path);
        const char *value = strcmp(name, latest) > 0 && !is_hidden(&files, i)
                                ? value_in_file(path, key, arena)
                                : NULL;
        if (value) {
            winner = (struct boot_value){value, text_printable(arena, arena_strdup(arena, path))};
            latest = name;
        }
    }
    globfree(&files);
    return winner;
}

const char *hook_rival_service(void)
{
    static const char *const names[] = {"apport", "abrt-ccpp", "corekeeper"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char links[256];
        snprintf(links, sizeof links, "/etc/{systemd/system/*.wants/%s.service,rc[2-5].d/S??%s}",
                 names[i], names[i]);
        glob_t found = {0};
        bool enabled = glob(links, GLOB_BRACE, NULL, &found) == 0;
        globfree(&found);
        if (enabled)
            return names[i];
    }
    return NULL;
}
