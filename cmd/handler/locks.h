/* How collectors share a store: byte-range locks on one empty file that only root can open. They
 * need no disk space, and a killed process leaves none behind. */
#pragma once

#include "cmd/handler/store.h"

/* The most crashes that are handled at once. `corewalk install` lets the kernel send as many. */
enum { COLLECTOR_LIMIT = 512 };

/* Where the system's store cannot hold the file, one in /run stands in. Without either, `fd` is -1
 * and every lock is granted: the crash is still logged and delivered. */
struct locks {
    int fd;
    int seat; /* among the collectors */
};

enum mutex { MUTEX_COUNTERS, MUTEX_ROOM, MUTEX_VACUUM, MUTEX_JSON_LINES };

/* Each kind of slow work has its own, so that a hanging command holds up no analysis. */
enum queue { QUEUE_ANALYSIS, QUEUE_COMMAND, QUEUE_COMPRESSION };

struct locks locks_open(const struct store *store);

void locks_enter(const struct locks *locks, enum mutex mutex);
void locks_leave(const struct locks *locks, enum mutex mutex);

/* Waits until fewer than `places` others do this work. */
void locks_enter_queue(const struct locks *locks, enum queue queue, uint64_t places);
void locks_leave_queue(const struct locks *locks, enum queue queue);

/* False if COLLECTOR_LIMIT others are running. */
bool locks_take_seat(struct locks *locks);

/* Announces that this collector is about to fill so many bytes, in place of what it said before. */
void locks_reserve(const struct locks *locks, uint64_t bytes);
uint64_t locks_reserved_by_others(const struct locks *locks);

/* Marks an entry as being written, before it exists. Releasing it ends the reservation too. */
void locks_hold_entry(const struct locks *locks, const char *id);
void locks_release_entry(const struct locks *locks, const char *id);
bool locks_entry_is_held(const struct locks *locks, const char *id);
