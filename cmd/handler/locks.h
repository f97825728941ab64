/* How collectors share a store: byte-range locks on one empty file that only root can open. They
 * need no disk space, and a killed process leaves none behind. */
#pragma once

#include "cmd/handler/store.h"

/* The most crashes that are handled at once. `corewalk install` lets the kernel send as many. */
enum { COLLECTOR_LIMIT = 512 };

/* Where the file cannot be had, as on a disk that was full from the start, `fd` is -1 and every
 * lock is granted: the crash is still logged and delivered. */
struct locks {
    int fd;
    int seat; /* among the collectors */
};

enum mutex { MUTEX_COUNTERS, MUTEX_ROOM, MUTEX_VACUUM, MUTEX_WORKER_QUEUE, MUTEX_JSON_LINES };

struct locks locks_open(const struct store *store);

void locks_enter(const struct locks *locks, enum mutex mutex);
void locks_leave(const struct locks *locks, enum mutex mutex);

/* The rest are held until the file is closed. */

/* False if COLLECTOR_LIMIT others are running. */
bool locks_take_seat(struct locks *locks);
void locks_wait_for_worker_place(const struct locks *locks, uint64_t places);

/* Announces that this collector is about to fill so many bytes, in place of what it said before. */
void locks_reserve(const struct locks *locks, uint64_t bytes);
uint64_t locks_reserved_by_others(const struct locks *locks);

/* Marks an entry as being written, before it exists. */
void locks_hold_entry(const struct locks *locks, const char *id);
bool locks_entry_is_held(const struct locks *locks, const char *id);
