/* Names and messages without the parts that change from one build or run to the next. */
#pragma once

#include "base/arena.h"

/* Without template arguments, parameter lists, ABI tags, and scopes that have no name. */
const char *stable_name(struct arena *arena, const char *function);
/* The first line, with `#` for each word that has a digit, and without what is quoted. */
const char *stable_message(struct arena *arena, const char *message);
