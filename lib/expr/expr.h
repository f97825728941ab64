/* C expressions over the crashed process's variables. docs/values.md has the language. */
#pragma once

#include "value/value.h"

enum { EXPR_LENGTH_LIMIT = 4096, EXPR_NESTING_LIMIT = 64, EXPR_COUNT_LIMIT = 1 << 24 };

/* Bytes of an expression's text. */
struct span {
    uint32_t start, end;
};

struct expr_error {
    const char *message; /* one line, which may hold untrusted bytes; NULL if there is no error */
    struct span span;
    const char *unknown_name; /* if that is what is wrong */
};

struct expr_context {
    struct value_reader *reader;
    struct scope scope; /* its activation is the frame, and may be NULL */
    size_t level;       /* of the activation's place */
};

/* The value is named by `text`. A variable or member that is lost is a value with a status, but
 * computing with it is an error. Both results live in the scope's scratch arena. */
bool expr_evaluate(const struct expr_context *context, const char *text,
                   const struct value_limits *limits, struct value *out, struct expr_error *error);
