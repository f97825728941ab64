/* A value as one line of printable text: {id = 7, who = 0x2004 "bob"}. */
#pragma once

#include "value/value.h"

/* Stands for the space before each member or element, where a long line may be broken. No other
 * control character occurs in the result. */
#define VALUE_LINE_BREAK '\t'

/* Never NULL. */
char *value_line(const struct value *value, struct arena *arena);
