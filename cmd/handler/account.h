/* The user without privileges as whom the worker and the administrator's command run. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define ACCOUNT_NAME "corewalk"

struct account {
    uint32_t uid, gid;
    bool dedicated; /* ACCOUNT_NAME, and not one that other services may share */
};

/* ACCOUNT_NAME, or else nobody; never root, nor the user whose process crashed. */
struct account account_find(uint32_t crashed_uid);

/* Gives up root for good. An ordinary user stays who they are. Either way the process can gain no
 * privileges, cannot be traced, and dies with its parent. */
bool account_become(const struct account *account, struct error *error);
