/* Names and messages without the parts that change from one build or run to the next. Signatures
 * hash these, so what they return can change only with a new version of the signature. */
#pragma once

#include "base/arena.h"

/* Without template arguments, parameter lists, ABI tags, and scopes that have no name. */
const char *stable_name(struct arena *arena, const char *function);
/* The same, and also one spelling for a Rust method, whichever way it was mangled: "Type::method",
 * or "Type::Trait::method". */
const char *stable_rust_name(struct arena *arena, const char *function);
/* The first line, with `#` for each word that has a digit, and without what is quoted. */
const char *stable_message(struct arena *arena, const char *message);
