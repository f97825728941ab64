/* The runtimes whose stacks are not all on the threads' own, so that a slim core needs their help.
 * The handler's collector links these, so they use nothing of libdw, libelf or the modules. */
#pragma once

#include "core/slim.h"

slim_roots_finder python_find_slim_roots;
slim_roots_finder go_find_slim_roots;

/* All of them, up to a NULL. */
extern slim_roots_finder *const SLIM_ROOTS_FINDERS[];
