#include "module/download.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/output.h"
#include "base/text.h"

#include <dirent.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The library calls back once a second, and so sees a cancellation within the grace. But 0.192 does
 * not call back until a server sends the file, and has to be killed. */
enum { POLL_MS = 100, GRACE_MS = 2000, LOG_LIMIT = 1 << 20 };

struct download_library {
    LIBRARY_MEMBER(debuginfod_begin);
    LIBRARY_MEMBER(debuginfod_find_executable);
    LIBRARY_MEMBER(debuginfod_find_debuginfo);
    LIBRARY_MEMBER(debuginfod_find_source);
    LIBRARY_MEMBER(debuginfod_get_url);
    LIBRARY_MEMBER(debuginfod_set_progressfn);
    LIBRARY_MEMBER(debuginfod_set_verbose_fd);
};

/* In memory that both processes see. */
struct exchange {
    atomic_long done, total; /* bytes */
    atomic_bool cancel;
    int failure;
    char path[PATH_MAX];
};

/* Set only in the child, whose callback has no argument but the client. */
static struct {
    const struct download_library *library;
    struct exchange *exchange;
} child;

struct download_library *download_library_load(struct arena *arena, struct error *error)
{
    struct download_library *library = ARENA_NEW(arena, struct download_library);
    if (!library) {
        error_set_no_memory(error);
        return NULL;
    }
    const struct library_function functions[] = {
        LIBRARY_FUNCTION(library, debuginfod_begin),
        LIBRARY_FUNCTION(library, debuginfod_find_executable),
        LIBRARY_FUNCTION(library, debuginfod_find_debuginfo),
        LIBRARY_FUNCTION(library, debuginfod_find_source),
        LIBRARY_FUNCTION(library, debuginfod_get_url),
        LIBRARY_FUNCTION(library, debuginfod_set_progressfn),
        LIBRARY_FUNCTION(library, debuginfod_set_verbose_fd),
    };
    return library_load("libdebuginfod.so.1", functions, COUNT_OF(functions), error) ? library
                                                                                     : NULL;
}

/* Of two entries with one name, getenv takes the first. The library's own time limits are off: its
 * "timeout" ends any download that is slower than 100 KiB a second. */
static char **make_environment(const struct download *download, struct arena *arena)
{
    struct output urls = output_to_string(arena);
    output_text(&urls, DEBUGINFOD_URLS_ENV_VAR "=");
    for (size_t i = 0; i < download->server_count; i++) {
        const struct download_server *server = &download->servers[i];
        if (server->is_setting || (download->only ? server == download->only : !server->is_dropped))
            output_printf(&urls, "%s ", server->url);
    }
    ARRAY(const char *) entries = {0};
    (void)ARRAY_PUSH(arena, &entries, output_string(&urls));
    (void)ARRAY_PUSH(arena, &entries, DEBUGINFOD_TIMEOUT_ENV_VAR "=0");
    (void)ARRAY_PUSH(arena, &entries, DEBUGINFOD_MAXTIME_ENV_VAR "=0");
    for (char **entry = environ; entry && *entry; entry++)
        (void)ARRAY_PUSH(arena, &entries, *entry);
    (void)ARRAY_PUSH(arena, &entries, DEBUGINFOD_RETRY_LIMIT_ENV_VAR "=0");
    (void)ARRAY_PUSH(arena, &entries, NULL);
    return arena->failed ? NULL : (char **)entries.items;
}

/* Until a server sends the file, which sets the client's URL, `done` counts something else. */
static int on_progress(debuginfod_client *client, long done, long total)
{
    if (child.library->debuginfod_get_url(client)) {
        child.exchange->done = MAX(done, 0);
        child.exchange->total = MAX(total, 0);
    }
    return child.exchange->cancel;
}

static int request(const struct download *download, int log)
{
    const struct download_library *library = child.library;
    debuginfod_client *client = library->debuginfod_begin();
    if (!client)
        return ENOSYS;
    library->debuginfod_set_progressfn(client, on_progress);
    library->debuginfod_set_verbose_fd(client, log);
    const uint8_t *id = download->id.bytes;
    int size = (int)download->id.size, result;
    char *path = NULL;
    if (download->kind == DOWNLOAD_SOURCE)
        result = library->debuginfod_find_source(client, id, size, download->source_path, &path);
    else if (download->kind == DOWNLOAD_DEBUG_FILE)
        result = library->debuginfod_find_debuginfo(client, id, size, &path);
    else
        result = library->debuginfod_find_executable(client, id, size, &path);
    snprintf(child.exchange->path, PATH_MAX, "%s", path ? path : "");
    return result < 0 ? -result : 0;
}

static pid_t start_child(const struct download_library *library, const struct download *download,
                         char **environment, struct exchange *exchange, int log)
{
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    /* None of the caller's signal handlers may run here. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    environ = environment;
    child.library = library;
    child.exchange = exchange;
    exchange->failure = request(download, log);
    _exit(0);
}

/* False at the end of the log, which comes when the child ends. */
static bool collect_log(int fd, struct output *log)
{
    struct pollfd wanted = {.fd = fd, .events = POLLIN};
    char bytes[4096];
    if (poll(&wanted, 1, POLL_MS) <= 0)
        return true;
    ssize_t size = read(fd, bytes, sizeof bytes);
    if (size > 0 && log->size < LOG_LIMIT)
        output_bytes(log, bytes, size);
    return size != 0;
}

static bool has_passed(int64_t since_ms, long seconds)
{
    return seconds > 0 && (clock_monotonic_ms() - since_ms) / 1000 >= seconds;
}

/* Keeps the time limits until the child ends. False if it does not end when told to. */
static bool watch(struct module_set *set, struct download *download, struct exchange *exchange,
                  int fd, struct output *log)
{
    int64_t started = clock_monotonic_ms(), changed = started;
    for (long done = 0; collect_log(fd, log);) {
        module_set_step(set, 0);
        progress_report(&set->options.progress, download->task, done, exchange->total);
        if (download->stop) {
            if (clock_monotonic_ms() - changed > GRACE_MS)
                return false;
            continue;
        }
        if (exchange->done != done) {
            done = exchange->done;
            changed = clock_monotonic_ms();
        }
        download->stop = has_passed(changed, download->patience)     ? STOP_SILENCE
                         : has_passed(started, download->time_limit) ? STOP_TIME_LIMIT
                                                                     : STOP_NONE;
        if (download->stop) {
            exchange->cancel = true;
            changed = clock_monotonic_ms();
        }
    }
    return true;
}

static const char *text_after(const char *text, const char *start)
{
    return text_starts_with(text, start) ? text + strlen(start) : NULL;
}

/* "url 1 TEXT" is first the address that a server is asked for, and later what went wrong there. */
static void read_server_line(struct download_server *server, int number, const char *text)
{
    const char *rest = text_after(text, server->url), *status = strstr(text, "returned error: ");
    if (rest && text_starts_with(rest + (*rest == '/'), "buildid/")) {
        server->state = SERVER_WAITED_FOR;
        server->log_number = number;
    } else if (server->state != SERVER_NOT_ASKED && server->log_number == number) {
        server->state = SERVER_FAILED;
        server->failure = text;
        server->http_status = status ? (int)strtol(strchr(status, ':') + 1, NULL, 10) : 0;
    }
}

static void read_log_line(struct download *download, const char *line)
{
    const char *cache = text_after(line, "checking cache dir "), *about = text_after(line, "url ");
    const char *sender = text_after(line, "committed to url ");
    if (cache)
        download->cache_directory = cache;
    if (!about && !sender)
        return;
    char *text;
    int number = (int)strtol(about ? about : sender, &text, 10);
    for (size_t i = 0; i < download->server_count; i++) {
        struct download_server *server = &download->servers[i];
        if (about)
            read_server_line(server, number, text + (*text == ' '));
        else if (server->state == SERVER_WAITED_FOR)
            server->state = server->log_number == number ? SERVER_SENDING : SERVER_NOT_ASKED;
    }
}

static void read_log(struct download *download, struct output *log)
{
    char *text = output_string(log);
    if (text && getenv(DEBUGINFOD_VERBOSE_ENV_VAR))
        file_write(STDERR_FILENO, text, log->size);
    for (const char *line; (line = strsep(&text, "\n"));)
        read_log_line(download, line);
}

static int run_child(const struct download_library *library, struct module_set *set,
                     struct download *download, struct exchange *exchange)
{
    char **environment = make_environment(download, set->arena);
    int ends[2];
    if (!environment || pipe2(ends, O_CLOEXEC) != 0)
        return environment ? errno : ENOMEM;
    CLOSED_AT_EXIT int reader = ends[0];
    exchange->failure = ECANCELED; /* stays if the child dies */
    pid_t pid = start_child(library, download, environment, exchange, ends[1]);
    int cause = errno;
    close(ends[1]);
    if (pid < 0)
        return cause;
    struct output log = output_to_string(set->arena);
    download->was_killed = !watch(set, download, exchange, reader, &log);
    if (download->was_killed)
        kill(pid, SIGKILL);
    while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    progress_report(&set->options.progress, NULL, 0, 0);
    read_log(download, &log);
    download->path = arena_strdup(set->arena, exchange->path);
    return download->path ? exchange->failure : ENOMEM;
}

int download_run(const struct download_library *library, struct module_set *set,
                 struct download *download)
{
    download->stop = STOP_NONE;
    download->was_killed = false;
    for (size_t i = 0; i < download->server_count; i++)
        download->servers[i].state = SERVER_NOT_ASKED;
    struct exchange *exchange =
        mmap(NULL, sizeof *exchange, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (exchange == MAP_FAILED)
        return errno;
    int failure = run_child(library, set, download, exchange);
    munmap(exchange, sizeof *exchange);
    return failure;
}

/* The cache's record of a failure is an empty file, where the download would have been. */
void download_forget_failure(const struct download *download, struct arena *arena)
{
    static const char *const NAMES[] = {"executable", "debuginfo", "source"};
    const char *folder = download->cache_directory
                             ? arena_printf(arena, "%s/%s", download->cache_directory,
                                            build_id_text(arena, download->id))
                             : NULL;
    DIR *entries = folder ? opendir(folder) : NULL;
    if (!entries)
        return;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        /* How a source's path follows in the name depends on the library's version. */
        const char *rest = text_after(entry->d_name, NAMES[download->kind]);
        if (rest && (!*rest || download->kind == DOWNLOAD_SOURCE) &&
            fstatat(dirfd(entries), entry->d_name, &status, 0) == 0 && status.st_size == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
    closedir(entries);
}
