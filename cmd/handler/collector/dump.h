/* A dump as the kernel announces it. Nothing here is of the crashed process's choosing. */
#pragma once

#include "core/core.h"

enum { DUMP_ORDINARY = 1, DUMP_FOR_ROOT = 2 };

struct dump {
    int stream;
    int32_t pid, tid; /* in the first pid namespace */
    uint32_t uid, gid;
    int signal;
    uint64_t size_limit; /* ulimit -c, in bytes */
    unsigned mode;       /* DUMP_ORDINARY, or else it is only root's */
    int pidfd;           /* -1 on kernels that give none */
    bool is_from_socket; /* the thread and the signal must then come from the core */

    /* For running the collector by hand. */
    const char *settings_path, *store_path;
    bool log_to_stderr;
};

/* Takes `key=value` words. One that is absent, empty or unknown is no error: a kernel expands a
 * specifier that it does not know to nothing. */
void dump_parse_arguments(char *const *arguments, struct dump *out);

/* Fills in what the arguments would have. False unless the stream is a socket whose peer is being
 * dumped, and is none of our own processes. */
bool dump_ask_socket(struct dump *dump);

/* Whether the process's own user may read its memory. `core` may be NULL. `ids_seen` tells that
 * /proc has shown all of its user and group ids to be the real ones. */
bool dump_is_for_its_user(const struct dump *dump, const struct core *core, bool ids_seen);
