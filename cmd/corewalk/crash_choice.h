/* Picking crashes from the handler's store, for list, show and export. */
#pragma once

#include "cmd/corewalk/command.h"
#include "cmd/handler/stored_crash.h"

#define STORE_OPTION                                                                               \
    {                                                                                              \
        "store", 0, "DIR", "the handler's store (" STORE_DEFAULT_PATH ")"                          \
    }

const char *crash_choice_store(const struct invocation *invocation);
/* All that the user may see, oldest first. The default store need not exist yet. */
bool crash_choice_all(const struct invocation *invocation, stored_crashes *out,
                      struct error *error);

/* `word` is an id or its start, a pid, a signature, or an executable's path or file name. */
bool crash_choice_matches(const struct stored_crash *crash, const char *word);
bool crash_choice_is_of(const struct stored_crash *crash, const char *executable);

/* The latest crash that the operand matches; of all, if it is "latest" or there is none. Waits a
 * while for one that has only just happened. */
bool crash_choice_one(const struct invocation *invocation, struct stored_crash *out,
                      struct error *error);
