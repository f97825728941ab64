#include "cmd/handler/collector/cgroup.h"

#include "base/text.h"

enum { CONTAINER_ID_LENGTH = 64 };

/* Lines are "ID:CONTROLLERS:PATH". The unified hierarchy says most, then systemd's own. */
static const char *best_path(char *lines)
{
    const char *best = NULL;
    int best_rank = -1;
    for (char *line; (line = strsep(&lines, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line)
            continue;
        int rank = strcmp(line, "/") == 0                     ? 0
                   : !*controllers                            ? 3
                   : strcmp(controllers, "name=systemd") == 0 ? 2
                                                              : 1;
        if (rank > best_rank) {
            best = line;
            best_rank = rank;
        }
    }
    return best;
}

/* Docker, Podman, containerd and CRI-O all put the whole id into a group's name. */
static const char *container_in(const char *name, struct arena *arena)
{
    static const char LXC[] = "lxc.payload.";
    if (text_starts_with(name, LXC))
        return name + strlen(LXC);
    for (size_t length; *name; name += length ? length : 1) {
        length = strspn(name, "0123456789abcdef");
        if (length == CONTAINER_ID_LENGTH)
            return arena_copy(arena, name, length);
    }
    return NULL;
}

void cgroup_describe(const char *text, struct arena *arena, struct record *record)
{
    record->cgroup = best_path(arena_strdup(arena, text));
    char *names = record->cgroup ? arena_strdup(arena, record->cgroup) : NULL;
    for (const char *name; (name = strsep(&names, "/"));) {
        if (text_ends_with(name, ".service") || text_ends_with(name, ".scope"))
            record->unit = name;
        const char *container = container_in(name, arena);
        record->container_id = container ? container : record->container_id;
    }
}
