#include "module/cache.h"

#include "base/file.h"
#include "base/text.h"
#include "module/second_thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum {
    /* Also covers which sections sections.c keeps, and how it arranges them. */
    FORMAT_VERSION = 1,
    SMALLEST_CHARGE = 256 << 10, /* so that the size limit bounds the number of entries too */
    TRIM_INTERVAL = 64 << 20,
    ABANDONED_AFTER_SECONDS = 3600,
    CHUNK_SIZE = 64 << 10,
};
static const uint64_t SIZE_LIMIT = 2ULL << 30;
static const char SECTIONS_SUFFIX[] = ".sections", FINDINGS_SUFFIX[] = ".findings";
static const char DRAFT_PREFIX[] = ".corewalk-draft-";

/* What an entry is to hold. */
struct subject {
    const struct elf_file *file; /* that it is made from */
    const char *topic;           /* of findings; NULL for sections */
    uint64_t version, size;
};

/* Follows the data. A build ID alone is not enough: stripping, dwz and damage all leave it be. */
struct trailer {
    char magic[8];
    uint64_t version, data_size;
    uint64_t source_size, source_inode, source_times[4];
    uint64_t checksum;
};

static struct trailer trailer_for(const struct subject *subject, uint64_t checksum)
{
    const struct stat *source = &subject->file->status;
    return (struct trailer){
        .magic = {'c', 'o', 'r', 'e', 'w', 'a', 'l', 'k'},
        .version = subject->version,
        .data_size = subject->size,
        .source_size = source->st_size,
        .source_inode = source->st_ino,
        .source_times = {source->st_mtim.tv_sec, source->st_mtim.tv_nsec, source->st_ctim.tv_sec,
                         source->st_ctim.tv_nsec},
        .checksum = checksum,
    };
}

static bool entry_path(const struct cache *cache, const struct subject *subject,
                       char path[PATH_MAX])
{
    struct build_id id = subject->file->layout.build_id;
    if (!cache->directory || !id.size || !subject->file->status.st_size)
        return false;
    char name[2 * BUILD_ID_MAX_SIZE + 1];
    for (size_t i = 0; i < id.size; i++)
        snprintf(name + 2 * i, 3, "%02x", id.bytes[i]);
    return (subject->topic ? snprintf(path, PATH_MAX, "%s/%s.%s%s", cache->directory, name,
                                      subject->topic, FINDINGS_SUFFIX)
                           : snprintf(path, PATH_MAX, "%s/%s%s", cache->directory, name,
                                      SECTIONS_SUFFIX)) < PATH_MAX;
}

/* The checksum is a sum over chunks, each seeded with its number, so that threads can share it. */
static uint64_t chunk_checksum(uint64_t offset, const uint8_t *bytes, size_t size)
{
    return libdeflate_crc32(offset / CHUNK_SIZE, bytes, size) * (2 * (offset / CHUNK_SIZE) + 1);
}

static uint64_t checksum_of(const uint8_t *bytes, uint64_t size)
{
    uint64_t sum = 0;
    for (uint64_t at = 0; at < size; at += CHUNK_SIZE)
        sum += chunk_checksum(at, bytes + at, MIN(size - at, CHUNK_SIZE));
    return sum;
}

struct check {
    int fd;
    uint64_t size;
    _Atomic uint64_t next, done, sum;
};

/* Read rather than mapped, so that checking an entry does not make it resident. */
static void *check_chunks(void *context)
{
    struct check *check = context;
    uint8_t chunk[CHUNK_SIZE];
    for (uint64_t at; (at = atomic_fetch_add(&check->next, CHUNK_SIZE)) < check->size;) {
        ssize_t count = file_read_at(check->fd, at, chunk, MIN(check->size - at, CHUNK_SIZE));
        if (count <= 0)
            break;
        check->sum += chunk_checksum(at, chunk, count);
        check->done += count;
    }
    return NULL;
}

static bool has_checksum(int fd, uint64_t size, uint64_t expected)
{
    struct check check = {.fd = fd, .size = size};
    struct second_thread thread = second_thread_start(check_chunks, &check, size);
    check_chunks(&check);
    second_thread_join(thread);
    return check.done == size && check.sum == expected;
}

/* Reading a large entry whole takes longer than the rest of a report. So one that is known to be
 * whole is sealed: the nanoseconds of its modification time are set to this number. A write breaks
 * the seal, and so do a copy and a new boot, as after a power cut. 0 if the boot has no name. */
static long seal_of(const struct stat *entry, uint64_t checksum, time_t second)
{
    enum { BOOT_ID_SIZE = 36, LARGEST_SEAL = 999999999 };
    char boot[BOOT_ID_SIZE];
    CLOSED_AT_EXIT int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read(fd, boot, sizeof boot) != sizeof boot)
        return 0;
    const uint64_t facts[] = {entry->st_dev, entry->st_ino, checksum, second};
    uint32_t hash = libdeflate_crc32(libdeflate_crc32(0, boot, sizeof boot), facts, sizeof facts);
    return (long)(hash % LARGEST_SEAL + 1);
}

static bool is_sealed(const struct stat *entry, uint64_t checksum)
{
    /* A tool that puts the old time back after writing cannot put back the time of the change. */
    return entry->st_mtim.tv_nsec && entry->st_ctime - 1 <= entry->st_mtime &&
           entry->st_mtim.tv_nsec == seal_of(entry, checksum, entry->st_mtime);
}

/* Also marks it as used: the least recently used entries go first. */
static void seal(int fd, const struct stat *entry, uint64_t checksum)
{
    time_t now = time(NULL);
    futimens(fd,
             (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {now, seal_of(entry, checksum, now)}});
}

/* Sets the subject's size to the entry's. */
static bool is_intact(int fd, struct subject *subject)
{
    struct stat status;
    struct trailer found;
    if (fstat(fd, &status) != 0 || status.st_uid != geteuid() ||
        status.st_mode & (S_IWGRP | S_IWOTH) || (uint64_t)status.st_size <= sizeof found ||
        (uint64_t)status.st_size > SIZE_LIMIT)
        return false;
    subject->size = status.st_size - sizeof found;
    if (file_read_at(fd, subject->size, &found, sizeof found) != sizeof found)
        return false;
    struct trailer wanted = trailer_for(subject, found.checksum);
    if (memcmp(&found, &wanted, sizeof found) != 0 ||
        !(is_sealed(&status, found.checksum) || has_checksum(fd, subject->size, found.checksum)))
        return false;
    seal(fd, &status, found.checksum);
    return true;
}

/* -1 unless it is intact. */
static int open_entry(const struct cache *cache, struct subject *subject)
{
    char path[PATH_MAX];
    int fd = entry_path(cache, subject, path) ? file_open_regular(FILE_NO_ROOT, path) : -1;
    if (fd >= 0 && !is_intact(fd, subject))
        file_close(&fd);
    return fd;
}

bool cache_load(const struct cache *cache, struct elf_file *file)
{
    struct subject subject = {file, .version = FORMAT_VERSION};
    CLOSED_AT_EXIT int fd = open_entry(cache, &subject);
    return fd >= 0 && subject.size == file->room_size &&
           mmap(file->room, file->room_size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, 0) != MAP_FAILED;
}

struct cached_findings cache_load_findings(const struct cache *cache, const struct elf_file *file,
                                           const char *topic, uint64_t version)
{
    struct subject subject = {file, topic, .version = version};
    CLOSED_AT_EXIT int fd = open_entry(cache, &subject);
    size_t count = subject.size / sizeof(uint64_t);
    const uint64_t *words =
        fd < 0 ? MAP_FAILED : mmap(NULL, count * sizeof *words, PROT_READ, MAP_PRIVATE, fd, 0);
    return words == MAP_FAILED ? (struct cached_findings){0}
                               : (struct cached_findings){words, count};
}

void cache_release_findings(struct cached_findings findings)
{
    if (findings.count)
        munmap((void *)findings.words, findings.count * sizeof *findings.words);
}

struct entry {
    uint64_t last_used, charge;
    const char *name;
};

/* The directory may be the user's own, with other files in it. */
static bool is_entry_name(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdef");
    return digits && (strcmp(name + digits, SECTIONS_SUFFIX) == 0 ||
                      (name[digits] == '.' && text_ends_with(name, FINDINGS_SUFFIX)));
}

/* Makes space for `needed` bytes, and removes what killed runs have left. */
static void trim(const char *path, uint64_t needed)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    struct arena arena = {0};
    ARRAY(struct entry) entries = {0};
    uint64_t total = needed;
    struct stat status;
    for (const struct dirent *item; (item = readdir(directory));) {
        bool is_draft = text_starts_with(item->d_name, DRAFT_PREFIX);
        if ((!is_draft && !is_entry_name(item->d_name)) ||
            fstatat(dirfd(directory), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        struct entry entry = {status.st_mtime, MAX(status.st_size, SMALLEST_CHARGE),
                              arena_strdup(&arena, item->d_name)};
        if (is_draft && status.st_mtime < time(NULL) - ABANDONED_AFTER_SECONDS)
            unlinkat(dirfd(directory), item->d_name, 0);
        else if (entry.name && ARRAY_PUSH(&arena, &entries, entry))
            total += entry.charge;
    }
    array_sort_by_key(entries.items, entries.count, sizeof *entries.items);
    for (size_t i = 0; i < entries.count && total > SIZE_LIMIT; i++) {
        unlinkat(dirfd(directory), entries.items[i].name, 0);
        total -= entries.items[i].charge;
    }
    arena_destroy(&arena);
    closedir(directory);
}

static void make_directories_of(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

/* A cache must not fill the disk, and going past RLIMIT_FSIZE is a fatal signal. */
static bool can_afford(const char *directory, uint64_t size)
{
    struct statvfs disk;
    struct rlimit limit;
    return size <= SIZE_LIMIT - TRIM_INTERVAL && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           size <= limit.rlim_cur && statvfs(directory, &disk) == 0 &&
           size <= (uint64_t)disk.f_bavail * disk.f_frsize / 4;
}

static void store(struct cache *cache, const struct subject *subject, const uint8_t *bytes)
{
    char path[PATH_MAX], draft[PATH_MAX];
    if (!subject->size || !entry_path(cache, subject, path) ||
        snprintf(draft, sizeof draft, "%s/%sXXXXXX", cache->directory, DRAFT_PREFIX) >= PATH_MAX)
        return;
    make_directories_of(path);
    uint64_t size = subject->size + sizeof(struct trailer);
    if (!can_afford(cache->directory, size))
        return;
    cache->added_since_trim += MAX(size, SMALLEST_CHARGE);
    if (!cache->trimmed || cache->added_since_trim > TRIM_INTERVAL) {
        trim(cache->directory, size + TRIM_INTERVAL);
        *cache = (struct cache){.directory = cache->directory, .trimmed = true};
    }
    /* Entries appear whole and never change. After a power cut the checksum stands in for fsync. */
    CLOSED_AT_EXIT int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return;
    struct trailer trailer = trailer_for(subject, checksum_of(bytes, subject->size));
    struct stat status;
    if (file_write(fd, bytes, subject->size) && file_write(fd, &trailer, sizeof trailer) &&
        fstat(fd, &status) == 0 && rename(draft, path) == 0)
        seal(fd, &status, trailer.checksum);
    else
        unlink(draft);
}

void cache_store(struct cache *cache, const struct elf_file *file)
{
    store(cache, &(struct subject){file, NULL, FORMAT_VERSION, file->room_size}, file->room);
}

void cache_store_findings(struct cache *cache, const struct elf_file *file, const char *topic,
                          uint64_t version, struct cached_findings findings)
{
    store(cache, &(struct subject){file, topic, version, findings.count * sizeof *findings.words},
          (const uint8_t *)findings.words);
}
