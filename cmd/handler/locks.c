#include "cmd/handler/locks.h"

#include "cmd/handler/name_hash.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* The file's ranges. A reservation is as long as the bytes that it stands for. */
#define SEATS ((off_t)1 << 10)
#define QUEUE_HEAD(queue) (((off_t)(queue) + 1) << 20)
#define QUEUE_PLACES(queue) (QUEUE_HEAD(queue) + 1)
#define RESERVATION_LIMIT ((off_t)1 << 50)
#define RESERVATION(seat) (((off_t)(seat) + 1) * RESERVATION_LIMIT)
#define ENTRIES ((off_t)1 << 62)

enum { QUEUE_POLL_MICROSECONDS = 10000 };

static bool set_lock(const struct locks *locks, int command, short type, off_t start, off_t length)
{
    struct flock lock = {.l_type = type, .l_start = start, .l_len = length};
    return locks->fd < 0 || fcntl(locks->fd, command, &lock) == 0;
}

static bool try_lock(const struct locks *locks, off_t start, off_t length)
{
    return set_lock(locks, F_OFD_SETLK, F_WRLCK, start, length);
}

/* The length of another process's lock on this byte, or 0. */
static off_t held_by_another(const struct locks *locks, off_t at)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = at, .l_len = 1};
    return fcntl(locks->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_len : 0;
}

static struct locks open_at(int folder, const char *path)
{
    struct locks locks = {
        .fd = openat(folder, path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)};
    /* A file system without locks counts as no file. */
    struct flock probe = {.l_type = F_WRLCK};
    if (locks.fd >= 0 && fcntl(locks.fd, F_OFD_GETLK, &probe) != 0) {
        close(locks.fd);
        locks.fd = -1;
    }
    return locks;
}

struct locks locks_open(const struct store *store)
{
    struct locks locks = open_at(store->fd, STORE_STATE "/lock");
    /* A failing disk is just when everything crashes at once. */
    return locks.fd < 0 && strcmp(store->path, STORE_DEFAULT_PATH) == 0
               ? open_at(AT_FDCWD, "/run/corewalk.lock")
               : locks;
}

void locks_enter(const struct locks *locks, enum mutex mutex)
{
    set_lock(locks, F_OFD_SETLKW, F_WRLCK, mutex, 1);
}

void locks_leave(const struct locks *locks, enum mutex mutex)
{
    set_lock(locks, F_OFD_SETLK, F_UNLCK, mutex, 1);
}

static int take_one_of(const struct locks *locks, off_t first, uint64_t count)
{
    for (int i = 0; i < (int)MIN(count, COLLECTOR_LIMIT); i++)
        if (try_lock(locks, first + i, 1))
            return i;
    return -1;
}

bool locks_take_seat(struct locks *locks)
{
    locks->seat = take_one_of(locks, SEATS, COLLECTOR_LIMIT);
    return locks->seat >= 0;
}

/* No call waits for any one of several locks, so the head of the queue polls. */
void locks_enter_queue(const struct locks *locks, enum queue queue, uint64_t places)
{
    set_lock(locks, F_OFD_SETLKW, F_WRLCK, QUEUE_HEAD(queue), 1);
    while (take_one_of(locks, QUEUE_PLACES(queue), places) < 0)
        usleep(QUEUE_POLL_MICROSECONDS);
    set_lock(locks, F_OFD_SETLK, F_UNLCK, QUEUE_HEAD(queue), 1);
}

void locks_leave_queue(const struct locks *locks, enum queue queue)
{
    set_lock(locks, F_OFD_SETLK, F_UNLCK, QUEUE_PLACES(queue), COLLECTOR_LIMIT);
}

void locks_reserve(const struct locks *locks, uint64_t bytes)
{
    set_lock(locks, F_OFD_SETLK, F_UNLCK, RESERVATION(locks->seat), RESERVATION_LIMIT);
    if (bytes)
        try_lock(locks, RESERVATION(locks->seat), MIN(bytes, (uint64_t)RESERVATION_LIMIT));
}

uint64_t locks_reserved_by_others(const struct locks *locks)
{
    uint64_t total = 0;
    for (int seat = 0; seat < COLLECTOR_LIMIT; seat++)
        total += held_by_another(locks, RESERVATION(seat));
    return total;
}

static off_t entry_byte(const char *id)
{
    return ENTRIES + (off_t)(name_hash(id) >> 3);
}

void locks_hold_entry(const struct locks *locks, const char *id)
{
    try_lock(locks, entry_byte(id), 1);
}

void locks_release_entry(const struct locks *locks, const char *id)
{
    set_lock(locks, F_OFD_SETLK, F_UNLCK, entry_byte(id), 1);
    locks_reserve(locks, 0);
}

bool locks_entry_is_held(const struct locks *locks, const char *id)
{
    return held_by_another(locks, entry_byte(id)) != 0;
}
