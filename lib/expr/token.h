/* The words of an expression. Private to this layer. */
#pragma once

#include "expr/expr.h"

enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_QUOTED_NAME, /* 'main.count', or a file: 'cart.c'::count */
    TOKEN_REGISTER,
    TOKEN_NUMBER, /* as the preprocessor takes one: it need not be valid */
    TOKEN_CHARACTER,
    TOKEN_STRING,
    TOKEN_SIGN,
};

struct token {
    enum token_kind kind;
    struct span span;
    const char *text; /* without quotes, escapes or the $ */
    size_t size;
};

/* The tokens, up to a TOKEN_END. NULL after an error, and when out of memory. */
const struct token *tokens_of(const char *text, struct arena *arena, struct expr_error *error);

static inline bool token_is(const struct token *token, const char *text)
{
    return (token->kind == TOKEN_SIGN || token->kind == TOKEN_NAME) && !strcmp(token->text, text);
}
