/* corewalk-collector: what the kernel runs, as root, with a core on standard input. It saves the
 * core and lets the process go, and leaves the analysis to the worker.
 *
 * Any local user can start it by crashing, and chooses the process's memory, name, paths, mounts
 * and files. Only the kernel's arguments and the layout of the core's headers and notes are
 * trusted. So:
 * - It links neither libdw nor libelf. It parses the headers and notes, and follows pointers to
 *   make a slim core, reading only memory that the headers mark as dumped.
 * - It repairs descriptors 0 to 2 and sets its umask before anything else. It never waits for a
 *   logger or a name service, since either may be what crashed.
 * - The pattern passes only numbers. Nothing that the process chose, such as %e, is an argument
 *   or part of a file name.
 * - It never enters the process's namespaces or root, runs its programs, or opens a path from its
 *   core.
 * - It makes files under directory descriptors, with O_EXCL and O_NOFOLLOW, and renames them into
 *   place. A user cannot change, delete or lock anything that it waits for.
 * - It takes the worker's output for text from the core, and checks that the JSON is one line
 *   without control characters.
 *
 * The record is written first. Then a slim core is made in memory from /proc, and only then is
 * the full one read from the pipe.
 */
#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/collector/collection.h"
#include "cmd/handler/collector/log.h"
#include "cmd/handler/folder.h"
#include "cmd/handler/retention.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DESCRIPTOR_LIMIT = 65536 };

/* Takes the lowest free descriptor with something that cannot be written to, and needs no /dev. */
static int open_placeholder(void)
{
    return open("/", O_PATH);
}

static void prepare_process(void)
{
    /* The kernel leaves 1 and 2 closed, so the first files opened would get stray messages. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open_placeholder() != fd)
            _exit(1);
    umask(077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTOR_LIMIT, DESCRIPTOR_LIMIT});
}

static void start_record(struct collection *self)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    self->time = now.tv_sec;
    static char host[HOST_NAME_MAX + 1];
    self->record = (struct record){
        .id = store_make_id(&self->arena, now, self->dump.pid),
        .time = text_time(&self->arena, now.tv_sec),
        .host = gethostname(host, sizeof host) == 0 ? host : NULL,
        .pid = self->dump.pid,
        .tid = self->dump.tid,
        .uid = self->dump.uid,
        .gid = self->dump.gid,
        .signal = signal_name(self->dump.signal),
        .collector_pid = getpid(),
    };
}

static void examine(struct collection *self)
{
    struct error error;
    if (!stream_read_head(self->dump.stream, &self->arena, &self->stream, &error))
        self->failure = text_printable(&self->arena, arena_strdup(&self->arena, error.message));
    const struct core *core = self->stream.core;
    struct crasher *crasher = &self->crasher;
    crasher_confirm(crasher, &self->dump, core);
    /* /proc can only take access away. */
    self->record.root_only = (crasher->proc >= 0 && !crasher->ids_are_real) ||
                             !dump_is_for_its_user(&self->dump, core, crasher->ids_are_real);
    if (core) {
        crasher_take_files(crasher, core, &self->arena);
        crasher_describe(crasher, core, &self->arena, &self->record);
    }
}

/* The kernel holds the process until the pipe is closed, however much of it has been read. */
static void let_go(struct collection *self)
{
    crasher_close_proc(&self->crasher);
    close(self->dump.stream);
    open_placeholder();
    file_close(&self->stream.head);
}

static void log_crash(const struct collection *self)
{
    const struct record *record = &self->record;
    /* Logs have more readers than root, and a summary can quote the process's memory. */
    const char *outcome = self->failure       ? self->failure
                          : record->root_only ? record->cause
                                              : record->summary;
    log_line(&self->dump, "crash %s%s%s%s: %.200s, pid %d, uid %u, %s, core %s: %s%s", record->id,
             self->store_failure ? " (not stored: " : "",
             self->store_failure ? self->store_failure : "", self->store_failure ? ")" : "",
             record->executable ? record->executable : "a process", record->pid, record->uid,
             record->signal ? record->signal : "no signal", core_kind_name(self->kept),
             self->failure ? "not analyzed: " : "", outcome ? outcome : "unknown");
}

/* Rates that are older than the interval would be started afresh anyway. */
static void forget_old_rates(struct collection *self)
{
    CLOSED_AT_EXIT int rates = folder_open(self->store.fd, STORE_RATES);
    folder_names names = {0};
    folder_list(rates, ".", &self->arena, &names);
    struct stat status;
    for (size_t i = 0; i < names.count; i++)
        if (fstatat(rates, names.items[i], &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            self->time - status.st_mtime > (int64_t)self->settings.rate_interval)
            unlinkat(rates, names.items[i], 0);
}

static void tidy_store(struct collection *self)
{
    removals removed;
    struct error error;
    if (!retention_apply(&self->store, &self->locks, &self->settings, false, &self->arena, &removed,
                         &error))
        log_line(&self->dump, "%s", error.message);
    forget_old_rates(self);
    store_make_reserve(&self->store);
}

static void handle(struct collection *self)
{
    examine(self);
    settings_load(self->dump.settings_path, &self->arena, &self->settings);
    if (!admit_crash(self))
        return;
    if (self->stream.core)
        capture_core(self);
    let_go(self);

    for (size_t i = 0; i < self->settings.problems.count; i++)
        log_line(&self->dump, "%s", self->settings.problems.items[i]);
    analyze_core(self);
    log_crash(self);
    deliver_to_file(self);
    deliver_to_command(self);
    compress_core(self);
    locks_release_entry(&self->locks, self->record.id);
    if (self->store.fd >= 0)
        tidy_store(self);
}

int main(int argc, char **argv)
{
    prepare_process();
    struct collection self = {.entry.fd = -1, .core = -1, .reports = {-1, -1, -1}};
    dump_parse_arguments(argv + (argc > 0), &self.dump);
    if (self.dump.pid <= 0) {
        fputs("corewalk-collector is for the kernel to run; see 'corewalk install --help'\n",
              stderr);
        return 2;
    }
    crasher_pin(&self.crasher, &self.dump);
    start_record(&self);
    if (self.record.id && self.record.time)
        handle(&self);
    arena_destroy(&self.arena);
    return 0;
}
