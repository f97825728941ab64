/* What install and uninstall have in common: saying what they change. */
#pragma once

#include "cmd/corewalk/command.h"
#include "cmd/handler/hook.h"

#define DRY_RUN_OPTION                                                                             \
    {                                                                                              \
        "dry-run", 0, NULL, "only say what would change"                                           \
    }

/* False, with advice, unless this is root or a dry run. */
bool hook_changes_are_allowed(const struct invocation *invocation, struct error *error);

/* `file_action` is what happens to HOOK_FILE: "write", "remove" or NULL. */
enum exit_status hook_changes_print(const struct invocation *invocation, const struct hook *before,
                                    const struct hook *after, const char *file_action);
