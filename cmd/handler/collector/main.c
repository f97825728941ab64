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
 *   core. Paths are left to a child that has become the process's user: see opener.h.
 * - It makes files under directory descriptors, with O_EXCL and O_NOFOLLOW, and renames them into
 *   place. A user cannot change, delete or lock anything that it waits for.
 * - It takes the worker's output for text from the core, and checks that the JSON is one line
 *   without control characters.
 *
 * A slim core is made in memory from /proc. If that is all that is wanted, the process goes before
 * the store is touched. A full core is read from the pipe only once the record has been written.
 */
#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/collector/collection.h"
#include "cmd/handler/collector/log.h"
#include "cmd/handler/collector/tasks.h"
#include "cmd/handler/folder.h"
#include "cmd/handler/retention.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DESCRIPTOR_LIMIT = 65536 };
#define CRASH_MESSAGE_ID "7c5c82e13a3c465ca97fd3a4ee6e368b"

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
    if (core && self->dump.is_from_socket) {
        tasks_find_dumper(crasher, &self->dump, core, &self->arena);
        self->dump.signal = core->signal.number;
        self->record.tid = self->dump.tid;
        self->record.signal = signal_name(self->dump.signal);
    }
    crasher_confirm(crasher, &self->dump, core);
    /* /proc can only take access away. */
    self->record.root_only = (crasher->proc >= 0 && !crasher->ids_are_real) ||
                             !dump_is_for_its_user(&self->dump, core, crasher->ids_are_real);
    if (core) {
        crasher_take_files(crasher, core, &self->arena);
        crasher_describe(crasher, core, &self->arena, &self->record);
        tasks_take_names(crasher, &self->dump, core, &self->arena);
    }
}

/* The kernel holds the process until the pipe is closed, however much of it has been read. A socket
 * must be shut down, since whoever accepted it may keep a copy. */
static void let_go(struct collection *self)
{
    crasher_close_proc(&self->crasher);
    shutdown(self->dump.stream, SHUT_RDWR);
    close(self->dump.stream);
    open_placeholder();
    file_close(&self->stream.head);
}

static void log_crash(struct collection *self)
{
    const struct record *record = &self->record;
    /* Logs have more readers than root, and a summary can quote the process's memory. */
    const char *outcome = self->failure       ? self->failure
                          : record->root_only ? record->cause
                                              : record->summary;
    struct arena *arena = &self->arena;
    /* Only root names the groups in this slice, so no user can put words into a service's log. */
    bool is_service = record->cgroup && text_starts_with(record->cgroup, "/system.slice/") &&
                      record->unit && !strchr(record->cgroup + strlen("/system.slice/"), '/');
    const struct log_field fields[] = {
        {"MESSAGE_ID", CRASH_MESSAGE_ID},
        {"COREWALK_ID", record->id},
        {"COREWALK_PID", arena_printf(arena, "%d", record->pid)},
        {"COREWALK_UID", arena_printf(arena, "%u", record->uid)},
        {"COREWALK_EXE", record->executable},
        {"COREWALK_SIGNAL", record->signal},
        {"COREWALK_CAUSE", record->cause},
        {"COREWALK_SUMMARY", record->root_only ? NULL : record->summary},
        {"COREWALK_SIGNATURE", record->signature},
        {"COREWALK_UNIT", record->unit},
        {"COREWALK_CONTAINER_ID", record->container_id},
        {"COREWALK_CORE", core_kind_name(self->kept)},
        {"OBJECT_SYSTEMD_UNIT", is_service ? record->unit : NULL},
        {0}};
    log_with_fields(&self->dump, fields,
                    "crash %s%s%s%s: %.200s, pid %d, uid %u, %s, core %s: %s%s", record->id,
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
    if (self->settings.redact)
        self->record.command_line = report_program_of(self->record.command_line, &self->arena);
    if (self->stream.core && capture_slim_first(self))
        let_go(self);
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
    if (self.dump.is_from_socket && !dump_ask_socket(&self.dump)) {
        log_line(&self.dump,
                 "a connection was refused: it is no crash, or one of the handler's own");
        return 1;
    }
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
