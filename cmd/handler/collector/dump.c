#include "cmd/handler/collector/dump.h"

#include "cmd/handler/settings.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *value_of(char *const *arguments, const char *key, const char *otherwise)
{
    size_t length = strlen(key);
    for (; *arguments; arguments++)
        if (strncmp(*arguments, key, length) == 0 && (*arguments)[length] == '=')
            return *arguments + length + 1;
    return otherwise;
}

static uint64_t number_of(char *const *arguments, const char *key, uint64_t otherwise)
{
    const char *text = value_of(arguments, key, "");
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    return end == text || *end ? otherwise : number;
}

void dump_parse_arguments(char *const *arguments, struct dump *out)
{
    uint64_t pid = number_of(arguments, "P", 0);
    *out = (struct dump){
        .stream = STDIN_FILENO,
        .pid = (int32_t)pid,
        .tid = (int32_t)number_of(arguments, "I", pid),
        .uid = number_of(arguments, "u", 0),
        .gid = number_of(arguments, "g", 0),
        .signal = (int)number_of(arguments, "s", 0),
        .size_limit = number_of(arguments, "c", UNLIMITED),
        .mode = number_of(arguments, "d", 0),
        .pidfd = (int)number_of(arguments, "F", -1),
        .is_from_socket = strcmp(value_of(arguments, "from", ""), "socket") == 0,
        .settings_path = value_of(arguments, "config", SETTINGS_DEFAULT_PATH),
        .store_path = value_of(arguments, "store", STORE_DEFAULT_PATH),
        .log_to_stderr = strcmp(value_of(arguments, "log", ""), "stderr") == 0,
    };
}

bool dump_is_for_its_user(const struct dump *dump, const struct core *core, bool ids_seen)
{
    uint64_t secure, uid, euid, gid, egid;
    if (dump->mode != DUMP_ORDINARY || !core || !core_auxv(core, AT_SECURE, &secure) ||
        !core_auxv(core, AT_UID, &uid) || !core_auxv(core, AT_EUID, &euid) ||
        !core_auxv(core, AT_GID, &gid) || !core_auxv(core, AT_EGID, &egid))
        return false;
    /* The auxiliary vector tells of the time of exec. If the real ids have changed since, only
     * /proc can show that the effective ones went with them. */
    return !secure && uid == euid && gid == egid &&
           (ids_seen || (uid == dump->uid && gid == dump->gid));
}
