/* The crashed process's threads, as /proc shows them. */
#pragma once

#include "cmd/handler/collector/crasher.h"

/* For a kernel that names only the process: has `dump` and `crasher` go by the thread that dumps.
 */
void tasks_find_dumper(struct crasher *crasher, struct dump *dump, const struct core *core,
                       struct arena *arena);
/* Fills in the crasher's thread names. */
void tasks_take_names(struct crasher *crasher, const struct dump *dump, const struct core *core,
                      struct arena *arena);
