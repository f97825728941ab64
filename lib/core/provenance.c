#include "core/provenance.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

static const char *attribute(int fd, const char *name, struct arena *arena)
{
    char value[256];
    ssize_t size = fgetxattr(fd, name, value, sizeof value);
    return size > 0 ? arena_copy(arena, value, size) : NULL;
}

/* The time is in microseconds. Some versions of systemd wrote six more zeros after that. */
static int64_t seconds_of(const char *digits)
{
    enum { MICRO_DIGITS = 6, MOST_DIGITS = 11 };
    size_t length = strspn(digits, "0123456789");
    int64_t seconds = 0;
    if (length > MOST_DIGITS + MICRO_DIGITS)
        length -= MICRO_DIGITS;
    for (size_t i = 0; i + MICRO_DIGITS < length && length <= MOST_DIGITS + MICRO_DIGITS; i++)
        seconds = seconds * 10 + (digits[i] - '0');
    return seconds;
}

/* "core.NAME.UID.BOOT.PID.TIME", and perhaps a compression's suffix. NAME has its dots escaped. */
static struct provenance from_name(const char *name)
{
    char uid[11], time[24];
    int boot_start = 0, boot_end = 0;
    if (sscanf(name, "core.%*[^.].%10[0-9].%n%*[0-9a-f]%n.%*[0-9].%23[0-9]", uid, &boot_start,
               &boot_end, time) != 2 ||
        boot_end - boot_start != 32)
        return (struct provenance){0};
    return (struct provenance){seconds_of(time), strtoul(uid, NULL, 10), NULL};
}

struct provenance provenance_of(int fd, const char *path, struct arena *arena)
{
    const char *time = attribute(fd, "user.coredump.timestamp", arena);
    const char *uid = time ? attribute(fd, "user.coredump.uid", arena) : NULL;
    if (!uid)
        return from_name(text_file_name(path));
    return (struct provenance){seconds_of(time), strtoul(uid, NULL, 10),
                               attribute(fd, "user.coredump.hostname", arena)};
}
