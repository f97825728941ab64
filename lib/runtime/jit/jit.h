/* Code that was generated while the process ran. Private to this folder. */
#pragma once

#include "process/runtime.h"

/* descriptor.c: adds the objects that the GDB JIT interface lists. False if there are none. */
bool jit_add_objects(struct postmortem *postmortem);

/* perf_map.c: names the frames of every stack that are in generated code and in the perf map. */
void perf_map_apply(struct postmortem *postmortem);

/* perf_name.c: what a name in a perf map says. It must live as long as the place. */
void perf_name_describe(const char *name, struct place *place, struct arena *arena);
