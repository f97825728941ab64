/* What follows the = of a setting: quotes, words, and a comment after them. Both functions take the
 * rest of the line, and remove the spaces around the value and one pair of quotes around all of it.
 */
#pragma once

#include "cmd/handler/settings.h"

/* A path may hold # or ; so there a comment starts only after a space. */
enum comment_start { COMMENT_AFTER_SPACE, COMMENT_ANYWHERE };

/* NULL when out of memory. */
const char *settings_value_text(const char *rest, enum comment_start start, struct arena *arena);
/* Splits at spaces outside quotes. Nothing is expanded, and a backslash only keeps a quote from
 * opening or closing. False for an open quote, or for what only a shell would understand. */
bool settings_value_words(const char *rest, struct arena *arena, string_list *words);
