/* The two kernel settings that hook a handler in, as they are now and as the next boot sets them.
 */
#pragma once

#include "base/arena.h"

#define HOOK_PATTERN_KEY "kernel.core_pattern"
#define HOOK_LIMIT_KEY "kernel.core_pipe_limit"
/* Files are applied in the order of their names, so this one comes after every numbered one. */
#define HOOK_FILE "/etc/sysctl.d/zz-corewalk.conf"

struct hook {
    const char *pattern, *pipe_limit;
};

#define HOOK_KERNEL_DEFAULT ((struct hook){"core", "0"})

const char *hook_pattern_for(const char *collector, struct arena *arena, struct error *error);
/* The collector that a pattern runs, also through our socket; NULL if it runs none. */
const char *hook_collector_in(const char *pattern, struct arena *arena);

bool hook_read_kernel(struct arena *arena, struct hook *out, struct error *error);
bool hook_write_kernel(const struct hook *hook, struct error *error);

/* A file that is whole or absent, and readable by all. `text` is NULL if memory ran out. */
bool hook_replace_file(const char *path, const char *text, struct error *error);

/* HOOK_FILE holds our values and, in comments, those that they replaced. */
bool hook_write_file(const struct hook *ours, const struct hook *replaced, struct arena *arena,
                     struct error *error);
/* False if there is no such file. */
bool hook_read_replaced(struct arena *arena, struct hook *out);

struct boot_value {
    const char *value, *file; /* NULL if no file sets it */
};

/* The value that wins among the sysctl files. With `after_ours`, only those that are applied later
 * than HOOK_FILE count. */
struct boot_value hook_boot_value(const char *key, bool after_ours, struct arena *arena);
/* The name of an enabled service that sets the pattern by itself at every boot, or NULL. */
const char *hook_rival_service(void);
