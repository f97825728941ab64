/* The settings file's lines, through inih. */
#include "base/file.h"
#include "base/library.h"
#include "cmd/handler/settings.h"

#include <errno.h>
#include <ini.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_SIZE_LIMIT = 1 << 20, PROBLEM_LIMIT = 32 };

struct reading {
    struct settings *settings;
    struct arena *arena;
    const char *name;
    const char *next, *end;
    unsigned number;
    const char *line;   /* whole, without its indentation */
    const char *buffer; /* inih's copy of it, which may be cut short */
    bool understood;
};

static void add_problem(struct settings *settings, struct arena *arena, const char *problem)
{
    if (problem && settings->problems.count < PROBLEM_LIMIT)
        (void)ARRAY_PUSH(arena, &settings->problems, problem);
}

static void reject_line(struct reading *reading, const char *reason)
{
    add_problem(reading->settings, reading->arena,
                arena_printf(reading->arena, "%s:%u: %s", reading->name, reading->number, reason));
}

/* inih's reader. It is given no indentation, which to it would continue the line before. It names
 * only a file's first bad line, so a line that it asks nothing about is rejected here. */
static char *next_line(char *buffer, int capacity, void *context)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    struct reading *reading = context;
    if (reading->line && !reading->understood)
        reject_line(reading, "expected 'key = value'");
    if (reading->next == reading->end)
        return NULL;
    const char *start = reading->next, *end = start;
    while (end < reading->end && *end != '\n' && *end != '\r')
        end++;
    reading->next = end + (end < reading->end);
    reading->next += reading->next < reading->end && end[0] == '\r' && end[1] == '\n';
    reading->number++;

    char *line = arena_copy(reading->arena, start, end - start);
    if (!line)
        return NULL;
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    /* Text copied from a web page has no-break spaces. Within quotes they may be meant. */
    for (char *at = line, *quote = line + strcspn(line, "\"'");
         (at = strstr(at, "\xc2\xa0")) && at < quote;)
        at[0] = at[1] = ' ';
    reading->line = line + strspn(line, " \t\f");
    reading->buffer = buffer;
    reading->understood = strchr("#;[", *reading->line) != NULL;
    snprintf(buffer, capacity, "%.*s\n", capacity - 3, reading->line);
    return buffer;
}

/* Without a comment after it, spaces around it, or one pair of quotes around all of it. */
static const char *bare_value(const char *value, struct arena *arena)
{
    value += strspn(value, " \t");
    size_t length = 0;
    char quote = 0;
    for (size_t i = 0; value[i]; i++) {
        if (!quote && strchr("#;", value[i]) && (i == 0 || i > length))
            break;
        if (quote ? value[i] == quote : strchr("\"'", value[i]) != NULL)
            quote = quote ? 0 : value[i];
        if (!strchr(" \t", value[i]))
            length = i + 1;
    }
    bool quoted =
        length && strchr("\"'", *value) && strchr(value + 1, *value) == value + length - 1;
    return arena_copy(arena, value + quoted, length - 2 * quoted);
}

static int take_setting(void *context, const char *section, const char *key, const char *cut_value)
{
    (void)section;
    struct reading *reading = context;
    reading->understood = true;
    /* inih's lines hold 200 bytes, so the value is taken from the same place in the whole line. */
    const char *value = bare_value(reading->line + (cut_value - reading->buffer), reading->arena);
    struct error error;
    if (value && !settings_set(reading->settings, key, value, reading->arena, &error))
        reject_line(reading, error.message);
    return true;
}

void settings_parse(const char *bytes, size_t size, const char *name, struct arena *arena,
                    struct settings *out)
{
    settings_set_defaults(out);
    /* Not linked, for the sake of the many corewalk commands that read no settings. */
    struct {
        LIBRARY_MEMBER(ini_parse_stream);
    } inih;
    const struct library_function function = LIBRARY_FUNCTION(&inih, ini_parse_stream);
    struct reading reading = {
        .settings = out, .arena = arena, .name = name, .next = bytes, .end = bytes + size};
    struct error error;
    if (memchr(bytes, '\0', size))
        add_problem(out, arena,
                    arena_printf(arena, "%s is UTF-16 or not text; save it as UTF-8", name));
    else if (!library_load("libinih.so.1", &function, 1, &error))
        add_problem(out, arena, arena_printf(arena, "%s: %s", name, error.message));
    else
        inih.ini_parse_stream(next_line, &reading, take_setting, &reading);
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
