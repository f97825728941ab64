/* Function names that fit a line. */
#pragma once

#include "base/arena.h"

/* A long name loses its longer template arguments: "std::map<...>::find". Never NULL. */
const char *short_name_of(const char *name, struct arena *arena);
