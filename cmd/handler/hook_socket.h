/* The hook as a socket: systemd listens on it, and starts a collector for each connection. */
#pragma once

#include "base/arena.h"

#define HOOK_SOCKET_PATH "/run/corewalk.socket"
#define HOOK_SOCKET_PATTERN "@" HOOK_SOCKET_PATH
#define HOOK_SOCKET_UNIT "/etc/systemd/system/corewalk.socket"
#define HOOK_SERVICE_UNIT "/etc/systemd/system/corewalk@.service"

/* Whether the kernel can send cores to a socket, and systemd is running. */
bool hook_socket_is_possible(struct error *error);
/* Writes both units, and has systemd listen now and at every boot. */
bool hook_socket_install(const char *collector, struct arena *arena, struct error *error);
/* Undoes that, if it was done. */
bool hook_socket_remove(struct error *error);
