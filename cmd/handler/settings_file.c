/* The settings file's lines. inih is not used: it cuts lines at 200 bytes, takes an indented one
 * to continue the last, and names only the first bad one. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/settings.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_SIZE_LIMIT = 1 << 20, PROBLEM_LIMIT = 32 };

static void add_problem(struct settings *settings, struct arena *arena, const char *problem)
{
    if (problem && settings->problems.count < PROBLEM_LIMIT)
        (void)ARRAY_PUSH(arena, &settings->problems, problem);
}

/* Removes what editors and web pages add. Within quotes, a no-break space may be meant. */
static char *clean_line(char *line)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf", NO_BREAK_SPACE[] = "\xc2\xa0";
    while (text_starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    for (char *at = line, *quote = line + strcspn(line, "\"'");
         (at = strstr(at, NO_BREAK_SPACE)) && at < quote;)
        at[0] = at[1] = ' ';
    return line + strspn(line, " \t\f\v");
}

static bool parse_line(char *line, struct settings *settings, struct arena *arena,
                       struct error *error)
{
    if (!*line || strchr("#;[", *line))
        return true;
    char *end = line + strcspn(line, "=:");
    if (!*end)
        return error_set(error, ERROR_FORMAT, "expected 'key = value'");
    const char *rest = end + 1;
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return settings_set(settings, line, rest, arena, error);
}

void settings_parse(const char *bytes, size_t size, const char *name, struct arena *arena,
                    struct settings *out)
{
    settings_set_defaults(out);
    if (memchr(bytes, '\0', size)) {
        add_problem(out, arena,
                    arena_printf(arena, "%s is UTF-16 or not text; save it as UTF-8", name));
        return;
    }
    char *next = arena_copy(arena, bytes, size);
    for (unsigned number = 1; next && *next; number++) {
        char *line = next, *end = line + strcspn(line, "\r\n");
        next = end + (text_starts_with(end, "\r\n") ? 2 : *end != '\0');
        *end = '\0';
        struct error error;
        if (!parse_line(clean_line(line), out, arena, &error))
            add_problem(out, arena, arena_printf(arena, "%s:%u: %s", name, number, error.message));
    }
}

static bool load(const char *path, struct arena *arena, struct settings *out, struct error *error)
{
    CLOSED_AT_EXIT int fd = file_open_regular(FILE_NO_ROOT, path);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return errno == ENOENT || error_set_errno(error, "cannot read %s", path);
    if (status.st_size > FILE_SIZE_LIMIT)
        return error_set(error, ERROR_LIMIT, "%s is over 1 MiB long, and is ignored", path);
    char *bytes = arena_alloc(arena, status.st_size + 1, 1);
    ssize_t size = bytes ? file_read(fd, bytes, status.st_size) : -1;
    if (size < 0)
        return error_set_errno(error, "cannot read %s", path);
    settings_parse(bytes, size, path, arena, out);

    /* Whoever chooses the deliveries gets everybody's reports, and has root write to a file. */
    bool shared = status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && status.st_gid != 0);
    bool trusted = !shared && (status.st_uid == 0 || status.st_uid == geteuid());
    if (trusted || (!out->json_lines && !out->command.count))
        return true;
    out->json_lines = NULL;
    out->command.count = 0;
    return error_set(error, ERROR_IO,
                     "others than root can write %s, so json_lines and command are ignored; make "
                     "it root's, with mode 644",
                     path);
}

void settings_load(const char *path, struct arena *arena, struct settings *out)
{
    settings_set_defaults(out);
    struct error error;
    if (!load(path, arena, out, &error))
        add_problem(out, arena, arena_strdup(arena, error.message));
}
