#include "expr/parser.h"

/* From the loosest to the tightest. `@` is where gdb has it. */
static const char *const BINARY_SIGNS[][4] = {
    {"||"},       {"&&"}, {"|"},      {"^"},           {"&"}, {"==", "!="}, {"<", ">", "<=", ">="},
    {"<<", ">>"}, {"@"},  {"+", "-"}, {"*", "/", "%"},
};

static bool parse_unary(struct parser *parser, struct term *out);

bool parser_miss(struct parser *parser, const char *what)
{
    struct evaluator *evaluator = parser->evaluator;
    const struct token *next = parser->next;
    if (token_is(next, "=") || token_is(next, "++") || token_is(next, "--"))
        return evaluator_fail(evaluator, next->span, "nothing in a core can be changed%s",
                              token_is(next, "=") ? "; `==` compares" : "");
    return evaluator_fail(evaluator, next->span, "expected %s %s%s", what,
                          next->kind == TOKEN_END ? "at the end" : "before ",
                          next->kind == TOKEN_END ? "" : evaluator_quote(evaluator, next->span));
}

bool parser_expect(struct parser *parser, const char *sign)
{
    if (parser_take(parser, sign))
        return true;
    const char *quoted = arena_printf(parser->evaluator->scope.scratch, "`%s`", sign);
    return quoted && parser_miss(parser, quoted);
}

bool parser_descend(struct parser *parser)
{
    return ++parser->nesting <= EXPR_NESTING_LIMIT ||
           evaluator_fail(parser->evaluator, parser->next->span,
                          "the expression is nested more than %d deep", EXPR_NESTING_LIMIT);
}

static bool parse_named_cast(struct parser *parser, struct term *out)
{
    bool adjusts = !token_is(parser->next++, "reinterpret_cast");
    struct field *type;
    if (!parser_expect(parser, "<") || !parse_type(parser, &type))
        return false;
    return (type || parser_miss(parser, "a type")) && parser_expect(parser, ">") &&
           parser_expect(parser, "(") && parse_expression(parser, out) &&
           parser_expect(parser, ")") && term_cast(parser->evaluator, out, type, adjusts);
}

static bool parse_primary(struct parser *parser, struct term *out)
{
    struct evaluator *evaluator = parser->evaluator;
    const struct token *token = parser->next;
    struct qualified_name name;
    *out = (struct term){.span = token->span};
    if (token_is(token, "static_cast") || token_is(token, "reinterpret_cast"))
        return parse_named_cast(parser, out);
    if (parser_is_at_name(parser)) {
        if (!parse_name(parser, &name))
            return false;
        out->span = name.span;
        return term_of_name(evaluator, name.text, name.file, out);
    }
    if (parser_take(parser, "("))
        return parse_expression(parser, out) && parser_expect(parser, ")");
    if (token->kind == TOKEN_SIGN || token->kind == TOKEN_END)
        return parser_miss(parser, "a value");
    parser->next++;
    if (token->kind == TOKEN_NUMBER)
        return term_of_number(evaluator, token->text, out);
    if (token->kind == TOKEN_REGISTER)
        return term_of_register(evaluator, token->text, out);
    if (token->kind == TOKEN_STRING)
        return term_of_string(evaluator, token->text, token->size, out);
    return term_become_number(evaluator, out, builtin_named(evaluator, "char"),
                              (uint8_t)*token->text);
}

static bool parse_member(struct parser *parser, bool is_arrow, struct term *term)
{
    struct evaluator *evaluator = parser->evaluator;
    struct qualified_name name;
    if (!parser_is_at_name(parser))
        return parser_miss(parser, "a member's name");
    if (!parse_name(parser, &name))
        return false;
    if (!parser_take(parser, "("))
        return term_member(evaluator, term, is_arrow, name.text, name.span);
    if (is_arrow && !term_dereference(evaluator, term))
        return false;
    return term_call(evaluator, term, name.text, name.span) && parser_expect(parser, ")");
}

static bool parse_postfix(struct parser *parser, struct term *out)
{
    const struct token *first = parser->next;
    bool is_valid = parse_primary(parser, out);
    while (is_valid) {
        struct term index;
        const struct token *sign = parser->next;
        out->span = parser_span_from(parser, first);
        if (parser_take(parser, "["))
            is_valid = parse_expression(parser, &index) && parser_expect(parser, "]") &&
                       term_index(parser->evaluator, out, &index);
        else if (parser_take(parser, ".") || parser_take(parser, "->"))
            is_valid = parse_member(parser, token_is(sign, "->"), out);
        else if (token_is(sign, "("))
            return evaluator_fail(parser->evaluator, out->span, "no function can be run in a core");
        else
            break;
    }
    return is_valid;
}

/* "(type)", if that is what comes next. Otherwise `*out` is NULL and nothing is taken. */
static bool parse_type_in_brackets(struct parser *parser, struct field **out)
{
    *out = NULL;
    if (!parser_take(parser, "("))
        return true;
    if (!parse_type(parser, out))
        return false;
    parser->next -= !*out;
    return !*out || parser_expect(parser, ")");
}

static bool parse_sizeof(struct parser *parser, struct term *out)
{
    const struct token *first = parser->next;
    struct field *type;
    if (!parse_type_in_brackets(parser, &type))
        return false;
    if (type)
        *out = (struct term){.span = parser_span_from(parser, first)};
    return (type ? term_become_unknown(parser->evaluator, out, type) : parse_unary(parser, out)) &&
           term_size(parser->evaluator, out);
}

static bool parse_prefixed(struct parser *parser, struct term *out)
{
    struct evaluator *evaluator = parser->evaluator;
    const struct token *first = parser->next;
    struct field *type;
    if (parser_take(parser, "sizeof"))
        return parse_sizeof(parser, out);
    if (parser_take(parser, "*"))
        return parse_unary(parser, out) && term_dereference(evaluator, out);
    if (parser_take(parser, "&"))
        return parse_unary(parser, out) && term_take_address(evaluator, out);
    if (parser_take(parser, "-") || parser_take(parser, "+") || parser_take(parser, "~") ||
        parser_take(parser, "!"))
        return parse_unary(parser, out) && term_unary(evaluator, first->text, out);
    if (!parse_type_in_brackets(parser, &type))
        return false;
    return type ? parse_unary(parser, out) && term_cast(evaluator, out, type, true)
                : parse_postfix(parser, out);
}

static bool parse_unary(struct parser *parser, struct term *out)
{
    const struct token *first = parser->next;
    if (!parser_descend(parser) || !parse_prefixed(parser, out))
        return false;
    parser->nesting--;
    out->span = parser_span_from(parser, first);
    return true;
}

/* 0 if it is no binary operator. */
static size_t precedence_of(const struct token *token)
{
    for (size_t level = 0; level < COUNT_OF(BINARY_SIGNS); level++)
        for (size_t i = 0; i < COUNT_OF(BINARY_SIGNS[level]) && BINARY_SIGNS[level][i]; i++)
            if (token_is(token, BINARY_SIGNS[level][i]))
                return level + 1;
    return 0;
}

static bool parse_binary(struct parser *parser, size_t loosest, struct term *out)
{
    struct evaluator *evaluator = parser->evaluator;
    const struct token *first = parser->next;
    bool is_valid = parse_unary(parser, out);
    for (size_t precedence; is_valid && (precedence = precedence_of(parser->next)) >= loosest;) {
        const char *sign = parser->next++->text;
        struct term right;
        if (*sign == '@' && out->variable && out->variable->role == ROLE_ARGUMENT &&
            parser_take(parser, "entry"))
            is_valid = term_at_entry(evaluator, out);
        else
            is_valid = parse_binary(parser, precedence + 1, &right) &&
                       (*sign == '@' ? term_repeat(evaluator, out, &right)
                                     : term_binary(evaluator, sign, out, &right));
        out->span = parser_span_from(parser, first);
    }
    return is_valid;
}

bool parse_expression(struct parser *parser, struct term *out)
{
    struct term if_true, if_false;
    if (!parse_binary(parser, 1, out))
        return false;
    if (!parser_take(parser, "?"))
        return true;
    if (!parser_descend(parser) || !parse_expression(parser, &if_true) ||
        !parser_expect(parser, ":") || !parse_expression(parser, &if_false))
        return false;
    parser->nesting--;
    return term_choose(parser->evaluator, out, &if_true, &if_false);
}
