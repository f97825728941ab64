/* What systemd-coredump records of a crash in its file's extended attributes and name. */
#pragma once

#include "base/arena.h"

struct provenance {
    int64_t time; /* 0 if the file is not one of systemd's */
    uint32_t uid;
    const char *host; /* NULL if the attributes were lost, as by a plain copy */
};

struct provenance provenance_of(int fd, const char *path, struct arena *arena);
