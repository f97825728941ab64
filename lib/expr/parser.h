/* Recursive descent over the tokens. Private to this layer. */
#pragma once

#include "expr/term.h"
#include "expr/token.h"

struct parser {
    struct evaluator *evaluator;
    const struct token *next;
    unsigned nesting;
};

/* parser.c */
bool parse_expression(struct parser *parser, struct term *out);
/* "expected `what`", at the next token. */
bool parser_miss(struct parser *parser, const char *what);
bool parser_expect(struct parser *parser, const char *sign);
/* Counts a level of nesting, which the caller takes off again. False past the limit. */
bool parser_descend(struct parser *parser);

static inline bool parser_take(struct parser *parser, const char *text)
{
    bool is_there = token_is(parser->next, text);
    parser->next += is_there;
    return is_there;
}

/* From a token up to the last that was taken. */
static inline struct span parser_span_from(const struct parser *parser, const struct token *first)
{
    return span_over(first->span, parser->next[-1].span);
}

/* parser_name.c */
struct qualified_name {
    const char *text;
    const char *file; /* or NULL */
    struct span span;
};

bool parser_is_at_name(const struct parser *parser);
bool parse_name(struct parser *parser, struct qualified_name *out);
/* Leaves `*out` NULL, and takes nothing, if the tokens do not start a type. */
bool parse_type(struct parser *parser, struct field **out);
