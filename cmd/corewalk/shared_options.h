/* The options that several commands share: their table, defaults and meaning. */
#pragma once

#include "cmd/corewalk/command.h"

struct shared_option {
    struct command_option option;
    enum option_group group;
};

/* Ends with an entry that has no name. */
extern const struct shared_option SHARED_OPTIONS[];

void shared_options_set_defaults(struct invocation *invocation);
/* `value` is NULL for a flag. */
bool shared_options_apply(struct invocation *invocation, const char *name, const char *value,
                          struct error *error);
