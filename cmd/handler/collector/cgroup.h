/* What a process's control group tells about it. */
#pragma once

#include "cmd/handler/record.h"

/* Fills in the cgroup, unit and container id from the text of /proc/PID/cgroup. */
void cgroup_describe(const char *text, struct arena *arena, struct record *record);
