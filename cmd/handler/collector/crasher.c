#include "cmd/handler/collector/crasher.h"

#include "base/file.h"
#include "base/text.h"
#include "cmd/handler/collector/cgroup.h"
#include "cmd/handler/folder.h"
#include "cmd/handler/name_hash.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    TEXT_LIMIT = 16384,
    FILE_LIMIT = 32768,
    STAT_START_FIELD = 22,
    STAT_ENVIRONMENT_FIELD = 50,
    AT_RANDOM_SIZE = 16,
};

void crasher_pin(struct crasher *crasher, struct dump *dump)
{
    /* The thread's folder, since the process's own is empty once its first thread has exited. */
    char path[32];
    snprintf(path, sizeof path, "/proc/%d", dump->tid);
    *crasher = (struct crasher){
        .proc = folder_open(AT_FDCWD, path), .memory = -1, .root = -1, .mounts = -1};
    /* If the process outlived the opening, its pid cannot have been given to another. */
    if (dump->pidfd >= 0 && syscall(SYS_pidfd_send_signal, dump->pidfd, 0, NULL, 0) != 0)
        file_close(&crasher->proc);
    file_close(&dump->pidfd);
}

static ssize_t read_proc(const struct crasher *crasher, const char *name, char *out, size_t size)
{
    CLOSED_AT_EXIT int fd = folder_open_file(crasher->proc, name);
    return fd >= 0 ? file_read(fd, out, size) : -1;
}

/* The process's name is escaped in `status`, and so cannot forge a line. */
static bool has_line(const char *status, const char *format, ...) PRINTF_LIKE(2);
static bool has_line(const char *status, const char *format, ...)
{
    char line[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    return strstr(status, line) != NULL;
}

/* With its randomised addresses, the auxiliary vector is particular to one exec. */
static bool has_auxv_of(const struct crasher *crasher, const struct core *core)
{
    char auxv[4096];
    ssize_t size = read_proc(crasher, "auxv", auxv, sizeof auxv);
    return core->auxv.size && size >= (int64_t)core->auxv.size &&
           memcmp(auxv, core->auxv.bytes, core->auxv.size) == 0;
}

void crasher_confirm(struct crasher *crasher, const struct dump *dump, const struct core *core)
{
    static char status[CRASHER_STATUS_LIMIT];
    uint32_t uid = dump->uid, gid = dump->gid;
    if (!core || !folder_read_text(crasher->proc, "status", status, sizeof status) ||
        !has_line(status, "\nTgid:\t%d\n", dump->pid) || !has_line(status, "\nUid:\t%u\t", uid) ||
        !has_line(status, "\nCoreDumping:\t1\n") || !has_auxv_of(crasher, core)) {
        file_close(&crasher->proc);
        return;
    }
    crasher->ids_are_real = has_line(status, "\nUid:\t%u\t%u\t%u\t%u\n", uid, uid, uid, uid) &&
                            has_line(status, "\nGid:\t%u\t%u\t%u\t%u\n", gid, gid, gid, gid);
    crasher->memory = folder_open_file(crasher->proc, "mem");
    crasher->address_mask = core->arch->address_mask;
}

static const char *executable_of(const struct crasher *crasher, const struct core *core,
                                 struct arena *arena)
{
    uint64_t entry;
    const struct mapping *mapping = core_auxv(core, AT_ENTRY, &entry)
                                        ? core_mapping_at(core, entry & core->arch->address_mask)
                                        : NULL;
    if (mapping)
        return mapping->path;
    char path[PATH_MAX];
    ssize_t size = readlinkat(crasher->proc, "exe", path, sizeof path);
    return size > 0 ? arena_copy(arena, path, size) : core->process.name;
}

static const char *command_line_of(const struct crasher *crasher, const struct core *core,
                                   struct arena *arena)
{
    char line[TEXT_LIMIT];
    ssize_t size = read_proc(crasher, "cmdline", line, sizeof line);
    while (size > 0 && line[size - 1] == '\0')
        size--;
    for (ssize_t i = 0; i < size; i++)
        line[i] = line[i] ? line[i] : ' ';
    return size > 0 ? arena_copy(arena, line, size) : core->process.command_line;
}

/* Returns the space before that field of a process's stat file, or NULL. */
static char *stat_field(char *stat, int wanted)
{
    char *field = strrchr(stat, ')'); /* ends the second field, the name */
    for (int number = 2; field && number < wanted; number++)
        field = strchr(field + 1, ' ');
    return field;
}

static void find_start(struct crasher *crasher, char *stat)
{
    const char *ticks = stat_field(stat, STAT_START_FIELD);
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    /* Each of the three is rounded, so this errs towards an earlier time. */
    if (ticks)
        crasher->started =
            time(NULL) - uptime.tv_sec + strtoll(ticks, NULL, 10) / sysconf(_SC_CLK_TCK) - 2;
}

static void find_environment(struct crasher *crasher, const struct core *core, char *stat)
{
    char *field = stat_field(stat, STAT_ENVIRONMENT_FIELD);
    if (field) {
        crasher->environment_start = strtoull(field, &field, 10);
        crasher->environment_end = strtoull(field, NULL, 10);
    }
    /* Between these two lie the arguments and the environment. */
    if (!crasher->environment_end && core_auxv(core, AT_RANDOM, &crasher->environment_start) &&
        core_auxv(core, AT_EXECFN, &crasher->environment_end))
        crasher->environment_start += AT_RANDOM_SIZE;
}

void crasher_describe(struct crasher *crasher, const struct core *core, struct arena *arena,
                      struct record *record)
{
    record->arch = core->arch->name;
    record->executable = executable_of(crasher, core, arena);
    record->command_line = command_line_of(crasher, core, arena);
    char groups[TEXT_LIMIT];
    if (folder_read_text(crasher->proc, "cgroup", groups, sizeof groups))
        cgroup_describe(groups, arena, record);
    char stat[2048];
    folder_read_text(crasher->proc, "stat", stat, sizeof stat);
    find_start(crasher, stat);
    find_environment(crasher, core, stat);
}

/* O_PATH and cached attributes only: a device must not be opened, and a file system that hangs
 * must not keep the process waiting. */
static int pin_file(const struct crasher *crasher, const struct segment *segment,
                    struct statx *status)
{
    char name[64];
    snprintf(name, sizeof name, "map_files/%" PRIx64 "-%" PRIx64, segment->start, segment->end);
    int fd = openat(crasher->proc, name, O_PATH | O_CLOEXEC);
    if (fd >= 0 &&
        (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, status) != 0 ||
         !S_ISREG(status->stx_mode)))
        file_close(&fd);
    return fd;
}

/* Returns a descriptor that `known` shares among the file's mappings, or -1. */
static int take_file(struct crasher *crasher, const struct segment *segment, struct map *known,
                     struct arena *arena)
{
    struct statx status;
    int fd = pin_file(crasher, segment, &status);
    if (fd < 0)
        return -1;
    const uint64_t identity[] = {status.stx_dev_major, status.stx_dev_minor, status.stx_ino};
    intptr_t shared = (intptr_t)map_get_bytes(known, identity, sizeof identity);
    if (shared || crasher->descriptors.count == FILE_LIMIT ||
        !ARRAY_PUSH(arena, &crasher->descriptors, fd)) {
        close(fd);
        return shared ? (int)shared : -1;
    }
    map_put_bytes(known, arena, identity, sizeof identity, (void *)(intptr_t)fd);
    return fd;
}

/* Only files that were mapped as code: a database's data files are none of the worker's business.
 */
void crasher_take_files(struct crasher *crasher, const struct core *core, struct arena *arena)
{
    crasher->root = openat(crasher->proc, "root", O_PATH | O_CLOEXEC);
    crasher->mounts = openat(crasher->proc, "ns/mnt", O_RDONLY | O_CLOEXEC);
    struct map known = {0};
    for (size_t i = 0; i < core->segments.count && crasher->proc >= 0; i++) {
        const struct segment *segment = &core->segments.items[i];
        const struct mapping *mapping = core_mapping_at(core, segment->start);
        if (!(segment->flags & PF_X) || (!mapping && core->mappings.count))
            continue;
        struct job_file file = {segment->start, mapping ? name_hash(mapping->path) : 0,
                                take_file(crasher, segment, &known, arena)};
        if (file.fd >= 0)
            (void)ARRAY_PUSH(arena, &crasher->files, file);
    }
}

static size_t read_memory(void *context, uint64_t address, void *out, size_t size)
{
    const struct crasher *crasher = context;
    address &= crasher->address_mask;
    /* One read gives everything up to the first page that cannot be had. */
    ssize_t count = address > INT64_MAX ? 0 : pread(crasher->memory, out, size, (off_t)address);
    return MAX(count, 0);
}

bool crasher_memory(struct crasher *crasher, const struct core *core, struct memory *out)
{
    *out = (struct memory){read_memory, crasher, core->memory.word_size, core->memory.big_endian};
    /* Reading gives the end of the file, and no error, only once the address space is gone. */
    char byte;
    ssize_t count = pread(crasher->memory, &byte, 1, 0);
    return count == 1 || (count < 0 && errno == EIO);
}

/* The kernel sees a closed pipe only when it next writes, and it writes nothing while it walks over
 * pages that were never touched, which takes seconds in a huge mapping. So some of them are
 * touched, by storing a zero on a zero. They lie at doubling distances, since the walk has already
 * begun. */
void crasher_cut_dump_short(const struct crasher *crasher, const struct core *core)
{
    enum { FIRST_DISTANCE = 64 << 20, MOST_TOUCHES = 64 };
    /* Memory that is shared is told by its file's name, so the core must list the files. */
    if (crasher->memory < 0 || !core->mappings.count)
        return;
    CLOSED_AT_EXIT int memory = -1;
    uint64_t walked = 0, next = FIRST_DISTANCE;
    for (size_t i = 0, touches = 0; i < core->segments.count && touches < MOST_TOUCHES; i++) {
        const struct segment *segment = &core->segments.items[i];
        if (segment->dumped < FIRST_DISTANCE || core_mapping_at(core, segment->start))
            continue;
        if (memory < 0)
            memory = openat(crasher->proc, "mem", O_WRONLY | O_CLOEXEC);
        for (; next - walked < segment->dumped; next *= 2, touches++) {
            off_t address = (off_t)(segment->start + next - walked);
            char byte = 1;
            if (pread(crasher->memory, &byte, 1, address) == 1 && !byte)
                file_write_at(memory, address, &byte, 1);
        }
        walked += segment->dumped;
    }
}

void crasher_close_proc(struct crasher *crasher)
{
    file_close(&crasher->memory);
    file_close(&crasher->proc);
}

void crasher_close_files(struct crasher *crasher)
{
    for (size_t i = 0; i < crasher->descriptors.count; i++)
        file_close(&crasher->descriptors.items[i]);
    crasher->descriptors.count = crasher->files.count = 0;
    file_close(&crasher->root);
    file_close(&crasher->mounts);
}
