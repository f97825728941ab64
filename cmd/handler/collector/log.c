#include "cmd/handler/collector/log.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

enum { LINE_LIMIT = 900 };

/* syslog(3) would wait for a logger that has stopped reading. */
static bool send_to_syslog(const char *line, size_t size)
{
    const struct sockaddr_un address = {AF_UNIX, _PATH_LOG};
    CLOSED_AT_EXIT int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd >= 0 && sendto(fd, line, size, MSG_NOSIGNAL, (const struct sockaddr *)&address,
                             sizeof address) >= 0;
}

void log_line(const struct dump *dump, const char *format, ...)
{
    char message[LINE_LIMIT], line[LINE_LIMIT + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    struct arena scratch = {0};
    int size = snprintf(line, sizeof line, "<%d>corewalk[%d]: %.*s\n", LOG_DAEMON | LOG_WARNING,
                        getpid(), LINE_LIMIT, text_printable(&scratch, message));
    arena_destroy(&scratch);
    if (dump->log_to_stderr) {
        file_write(STDERR_FILENO, line, size);
    } else if (!send_to_syslog(line, size - 1)) {
        CLOSED_AT_EXIT int fd = open("/dev/kmsg", O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        file_write(fd, line, size);
    }
}
