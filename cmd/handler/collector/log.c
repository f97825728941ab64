#include "cmd/handler/collector/log.h"

#include "base/file.h"
#include "base/output.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

enum { LINE_LIMIT = 900 };

/* syslog(3) and sd_journal_send would wait for a logger that has stopped reading. */
static bool send_datagram(struct sockaddr_un address, const char *bytes, size_t size)
{
    CLOSED_AT_EXIT int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd >= 0 && sendto(fd, bytes, size, MSG_NOSIGNAL, (const struct sockaddr *)&address,
                             sizeof address) >= 0;
}

/* The journal's native protocol: a line NAME=VALUE for each field. Escaped text has no newline. */
static bool send_to_journal(const char *message, const struct log_field *fields,
                            struct arena *scratch)
{
    struct output entry = output_to_string(scratch);
    output_printf(&entry,
                  "MESSAGE=%.*s\nPRIORITY=%d\nSYSLOG_FACILITY=%d\nSYSLOG_IDENTIFIER=corewalk\n",
                  LINE_LIMIT, message, LOG_WARNING, LOG_FAC(LOG_DAEMON));
    for (; fields->name; fields++)
        if (fields->value)
            output_printf(&entry, "%s=%.*s\n", fields->name, LINE_LIMIT,
                          text_printable(scratch, fields->value));
    return !entry.failure &&
           send_datagram((struct sockaddr_un){AF_UNIX, "/run/systemd/journal/socket"}, entry.bytes,
                         entry.size);
}

void log_with_fields(const struct dump *dump, const struct log_field *fields, const char *format,
                     ...)
{
    char raw[LINE_LIMIT], line[LINE_LIMIT + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    struct arena scratch = {0};
    const char *message = text_printable(&scratch, raw);
    int size = snprintf(line, sizeof line, "<%d>corewalk[%d]: %.*s\n", LOG_DAEMON | LOG_WARNING,
                        getpid(), LINE_LIMIT, message);
    if (dump->log_to_stderr) {
        file_write(STDERR_FILENO, line, size);
    } else if (!send_to_journal(message, fields, &scratch) &&
               !send_datagram((struct sockaddr_un){AF_UNIX, _PATH_LOG}, line, size - 1)) {
        CLOSED_AT_EXIT int fd = open("/dev/kmsg", O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        file_write(fd, line, size);
    }
    arena_destroy(&scratch);
}
