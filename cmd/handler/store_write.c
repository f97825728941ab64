#include "cmd/handler/store_write.h"

#include "base/file.h"
#include "cmd/handler/folder.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

enum { RESERVE_SIZE = 256 << 10 };

static const char ACCESS_LIST[] = "system.posix_acl_access";

/* The mode is given in full, whatever the umask. */
static bool make_folder(int directory, const char *name, mode_t mode)
{
    return mkdirat(directory, name, mode) == 0 ? fchmodat(directory, name, mode, 0) == 0
                                               : errno == EEXIST;
}

/* Collectors may race here, and all of them write the same bytes. */
static bool write_format(int directory)
{
    char text[32], name[32];
    int size = snprintf(text, sizeof text, STORE_FORMAT_PREFIX "%d\n", STORE_VERSION);
    snprintf(name, sizeof name, STORE_FORMAT_FILE ".%d", getpid());
    CLOSED_AT_EXIT int fd =
        openat(directory, name, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0644);
    bool done = fd >= 0 && fchmod(fd, 0644) == 0 && file_write(fd, text, size) && fsync(fd) == 0 &&
                renameat(directory, name, directory, STORE_FORMAT_FILE) == 0;
    int cause = errno;
    unlinkat(directory, name, 0);
    errno = cause;
    return done;
}

bool store_check_owner(const struct store *store, struct error *error)
{
    struct stat status;
    if (fstat(store->fd, &status) != 0)
        return error_set_errno(error, "cannot read %s", store->path);
    if (status.st_uid != 0 && status.st_uid != geteuid())
        return error_set(error, ERROR_IO, "the store %s is not root's; run 'chown -R root: %s'",
                         store->path, store->path);
    if (status.st_mode & (S_IWGRP | S_IWOTH))
        return error_set(error, ERROR_IO,
                         "others than root can write to the store %s; check what is in it, then "
                         "run 'chmod 755 %s'",
                         store->path, store->path);
    return true;
}

/* A file system that is open to all, such as a tmpfs newly mounted at the store's own place, can be
 * taken over as long as nobody has planted any of the store's names in it. Any other such folder,
 * such as /var/tmp behind a link, is open because others need it. */
static void close_if_unmade(const char *path, int directory)
{
    struct stat status;
    if (strcmp(path, STORE_DEFAULT_PATH) != 0 || lstat(path, &status) != 0 ||
        S_ISLNK(status.st_mode))
        return;
    if (fstat(directory, &status) == 0 && status.st_mode & (S_IWGRP | S_IWOTH) &&
        store_is_unmade(path) && fchmod(directory, 0755) == 0 && !store_is_unmade(path))
        fchmod(directory, status.st_mode);
}

static bool make_path(const char *path)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", path);
    for (char *slash = parent; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        make_folder(AT_FDCWD, parent, 0755);
    }
    return make_folder(AT_FDCWD, path, 0755);
}

static bool prepare(const char *path, struct error *error)
{
    CLOSED_AT_EXIT int fd = make_path(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return error_set_errno(error, "cannot make the store %s", path);
    close_if_unmade(path, fd);
    if (!store_check_owner(&(struct store){path, fd}, error))
        return false;
    return faccessat(fd, STORE_FORMAT_FILE, F_OK, 0) == 0 || write_format(fd) ||
           error_set_errno(error, "cannot make the store %s", path);
}

bool store_create(const char *path, struct store *out, struct error *error)
{
    *out = (struct store){path, -1};
    if (!prepare(path, error) || !store_open(path, out, error))
        return false;
    if (make_folder(out->fd, STORE_CRASHES, 0711) && make_folder(out->fd, STORE_STATE, 0700) &&
        make_folder(out->fd, STORE_RATES, 0700))
        return true;
    file_close(&out->fd);
    return error_set_errno(error, "cannot make the store %s", path);
}

struct disk_space store_disk_space(const struct store *store)
{
    struct statvfs status;
    if (fstatvfs(store->fd, &status) != 0)
        return (struct disk_space){0};
    /* ramfs, and tmpfs without a limit, report no size. */
    if (status.f_blocks == 0)
        return (struct disk_space){INT64_MAX, INT64_MAX};
    return (struct disk_space){(uint64_t)status.f_blocks * status.f_frsize,
                               (uint64_t)status.f_bavail * status.f_frsize};
}

bool store_add_to_counter(int directory, const char *name, uint64_t amount)
{
    char text[32];
    int size =
        snprintf(text, sizeof text, "%" PRIu64 "\n", store_read_counter(directory, name) + amount);
    CLOSED_AT_EXIT int fd =
        openat(directory, name, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    return fd >= 0 && file_write_at(fd, 0, text, size);
}

void store_make_reserve(const struct store *store)
{
    if (store_disk_space(store).free < 4 * RESERVE_SIZE)
        return;
    CLOSED_AT_EXIT int fd =
        openat(store->fd, STORE_RESERVE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        posix_fallocate(fd, 0, RESERVE_SIZE);
    if (faccessat(store->fd, STORE_UNRECORDED, F_OK, 0) != 0)
        store_add_to_counter(store->fd, STORE_UNRECORDED, 0);
}

void store_spend_reserve_if_full(const struct store *store)
{
    if (store_disk_space(store).free < RESERVE_SIZE)
        unlinkat(store->fd, STORE_RESERVE, 0);
}

bool store_has_access_lists(const struct store *store)
{
    return fgetxattr(store->fd, ACCESS_LIST, NULL, 0) >= 0 || errno != EOPNOTSUPP;
}

/* An access list leaves the file root's. Where it cannot be set, only root can read the file. */
static void let_read(int fd, uint32_t reader, unsigned access)
{
    const uint32_t nobody = htole32(ACL_UNDEFINED_ID);
    const struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[5];
    } list = {{htole32(POSIX_ACL_XATTR_VERSION)},
              {{htole16(ACL_USER_OBJ), htole16(access | ACL_WRITE), nobody},
               {htole16(ACL_USER), htole16(access), htole32(reader)},
               {htole16(ACL_GROUP_OBJ), 0, nobody},
               {htole16(ACL_MASK), htole16(access), nobody},
               {htole16(ACL_OTHER), 0, nobody}}};
    if (reader != 0)
        fsetxattr(fd, ACCESS_LIST, &list, sizeof list, 0);
}

static int open_readable_folder(int directory, const char *name, uint32_t reader, bool make)
{
    if (make && mkdirat(directory, name, 0700) != 0)
        return -1;
    int fd = folder_open(directory, name);
    if (fd >= 0)
        let_read(fd, reader, ACL_READ | ACL_EXECUTE);
    return fd;
}

bool entry_open(const struct store *store, uint32_t reader, const char *id, bool existing,
                struct entry *out)
{
    *out = (struct entry){-1, reader};
    char name[32];
    snprintf(name, sizeof name, STORE_CRASHES "/%u", reader);
    if (!make_folder(store->fd, name, 0700))
        return false;
    CLOSED_AT_EXIT int parent = open_readable_folder(store->fd, name, reader, false);
    if (parent >= 0)
        out->fd = open_readable_folder(parent, id, reader, !existing);
    return out->fd >= 0;
}

struct file_name {
    char text[NAME_MAX + 1];
};

static struct file_name unfinished(const char *name)
{
    struct file_name result;
    snprintf(result.text, sizeof result.text, "%s" ENTRY_UNFINISHED_SUFFIX, name);
    return result;
}

void entry_abandon_file(const struct entry *entry, const char *name)
{
    int cause = errno;
    unlinkat(entry->fd, unfinished(name).text, 0);
    errno = cause;
}

int entry_start_file(const struct entry *entry, const char *name)
{
    entry_abandon_file(entry, name); /* in case a writer was killed */
    int fd = openat(entry->fd, unfinished(name).text,
                    O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd >= 0)
        let_read(fd, entry->reader, ACL_READ);
    return fd;
}

bool entry_publish(const struct entry *entry, const char *name)
{
    return renameat(entry->fd, unfinished(name).text, entry->fd, name) == 0;
}

static bool finish(const struct entry *entry, const char *name, int fd, bool written,
                   enum durability durability)
{
    if (written && (durability == WITHOUT_WAITING || fsync(fd) == 0) && entry_publish(entry, name))
        return true;
    entry_abandon_file(entry, name);
    return false;
}

bool entry_put_text(const struct entry *entry, const char *name, const char *text,
                    enum durability durability)
{
    CLOSED_AT_EXIT int fd = text ? entry_start_file(entry, name) : -1;
    return fd >= 0 && finish(entry, name, fd, file_write(fd, text, strlen(text)), durability);
}

bool entry_put_copy(const struct entry *entry, const char *name, int source,
                    enum durability durability)
{
    CLOSED_AT_EXIT int fd = entry_start_file(entry, name);
    if (fd < 0)
        return false;
    ssize_t count;
    for (off_t offset = 0; (count = sendfile(fd, source, &offset, 1 << 30)) > 0;)
        continue;
    return finish(entry, name, fd, count == 0, durability);
}
