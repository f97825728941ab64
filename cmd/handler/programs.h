/* The handler's two programs: where they are, and whether root can trust them. */
#pragma once

#include "base/arena.h"

#define COLLECTOR_NAME "corewalk-collector"
#define WORKER_NAME "corewalk-worker"

/* The worker's self-test: it enters its sandbox, tries the folders that follow, and prints its
 * version and then WORKER_HAS_LANDLOCK if it has. */
#define WORKER_CHECK_OPTION "--check"
#define WORKER_HAS_LANDLOCK " with Landlock"

/* The collector that belongs to the running program, built or installed. */
const char *programs_find_collector(struct arena *arena, struct error *error);
/* NULL when out of memory. */
const char *programs_worker_beside(const char *collector, struct arena *arena);

enum exposure { EXPOSED_TO_NONE, EXPOSED_TO_SOME, EXPOSED_TO_ALL };

/* Who besides root can replace the file, and through which part of its absolute path. */
enum exposure programs_exposure(const char *path, struct arena *arena, const char **part);
