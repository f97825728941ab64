#include "cmd/corewalk/terminal.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROGRESS_DELAY_MS = 500, PROGRESS_INTERVAL_MS = 100, MESSAGE_SIZE = 4096 };

static const char ERASE_LINE[] = "\r\033[K";

static void say(const char *message)
{
    struct arena scratch = {0};
    const char *printable = text_printable(&scratch, message);
    fprintf(stderr, "corewalk: %s\n", scratch.failed ? "out of memory" : printable);
    arena_destroy(&scratch);
}

void terminal_say(const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    say(message);
}

void terminal_say_warnings(const struct warnings *warnings)
{
    for (size_t i = 0; i < warnings->list.count; i++)
        terminal_say("warning: %s", warnings->list.items[i].message);
}

enum exit_status terminal_fail(const struct error *error)
{
    say(error->message);
    return EXIT_FAILED;
}

enum exit_status terminal_usage(const struct command *command, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    terminal_say("%s; see 'corewalk %s%s--help'", message, command ? command->name : "",
                 command ? " " : "");
    return EXIT_USAGE;
}

struct progress_line {
    int64_t next_ms; /* when it may next be drawn; 0 between tasks */
    bool drawn;
};

static void draw_progress(void *context, const char *task, uint64_t done, uint64_t total)
{
    struct progress_line *line = context;
    if (!task) {
        if (line->drawn)
            fputs(ERASE_LINE, stderr);
        *line = (struct progress_line){0};
        return;
    }
    int64_t now_ms = clock_monotonic_ms();
    if (!line->next_ms)
        line->next_ms = now_ms + PROGRESS_DELAY_MS;
    if (now_ms < line->next_ms)
        return;
    *line = (struct progress_line){now_ms + PROGRESS_INTERVAL_MS, true};
    struct arena scratch = {0};
    fprintf(stderr, "%scorewalk: %.56s", ERASE_LINE, text_printable(&scratch, task));
    if (total)
        fprintf(stderr, ": %.0f%%", 100.0 * (double)done / (double)total);
    else if (done)
        fprintf(stderr, ": %s", text_size(&scratch, done));
    arena_destroy(&scratch);
}

static bool is_capable_terminal(int fd)
{
    const char *term = getenv("TERM");
    return isatty(fd) && !(term && strcmp(term, "dumb") == 0);
}

struct progress terminal_progress(void)
{
    static struct progress_line line;
    return (struct progress){is_capable_terminal(STDERR_FILENO) ? draw_progress : NULL, &line};
}

bool terminal_wants_color(void)
{
    const char *no_color = getenv("NO_COLOR");
    return is_capable_terminal(STDOUT_FILENO) && !(no_color && *no_color);
}
