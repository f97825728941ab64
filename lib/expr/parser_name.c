/* Qualified names, and the types that casts and sizeof take. */
#include "base/output.h"
#include "expr/parser.h"
#include "object/type_make.h"

#include <inttypes.h>

static bool is_name(const struct token *token)
{
    return token->kind == TOKEN_NAME || token->kind == TOKEN_QUOTED_NAME;
}

static bool is_qualifier(const struct token *token)
{
    return token_is(token, "const") || token_is(token, "volatile") || token_is(token, "restrict");
}

bool parser_is_at_name(const struct parser *parser)
{
    return is_name(parser->next) || token_is(parser->next, "::");
}

/* No operand can follow template arguments, so they are told from "a < b > c" by what does. */
static bool may_follow_template(const struct token *token)
{
    if (token_is(token, "::"))
        return true;
    while (token_is(token, "*") || is_qualifier(token))
        token++;
    return token->kind == TOKEN_END || token_is(token, ")") || token_is(token, "[") ||
           token_is(token, ">") ||
           (token_is(token, "(") && token_is(token + 1, "*") && token_is(token + 2, ")"));
}

/* The token after the template arguments that start at `open`, or else `open`. */
static const struct token *skip_template_arguments(const struct token *open)
{
    int depth = 0, brackets = 0;
    for (const struct token *token = open; token_is(open, "<") && token->kind != TOKEN_END;
         token++) {
        depth += token_is(token, "<") - token_is(token, ">") - 2 * token_is(token, ">>");
        brackets += token_is(token, "(") + token_is(token, "[") - token_is(token, ")") -
                    token_is(token, "]");
        if (depth < 0 || brackets < 0 || token_is(token, "||") || token_is(token, "?"))
            break;
        if (!depth)
            return !brackets && may_follow_template(token + 1) ? token + 1 : open;
    }
    return open;
}

bool parse_name(struct parser *parser, struct qualified_name *out)
{
    const struct token *first = parser->next;
    struct output text = output_to_string(parser->evaluator->scope.scratch);
    *out = (struct qualified_name){0};
    if (first->kind == TOKEN_QUOTED_NAME && token_is(first + 1, "::") && strchr(first->text, '.')) {
        out->file = first->text;
        parser->next += 2;
    }
    for (bool has_colons = parser_take(parser, "::"), is_first = true; has_colons || is_first;
         has_colons = parser_take(parser, "::"), is_first = false) {
        if (!is_name(parser->next))
            return parser_miss(parser, "a name");
        output_printf(&text, "%s%s", has_colons ? "::" : "", parser->next->text);
        const struct token *open = ++parser->next;
        if ((parser->next = skip_template_arguments(open)) != open)
            output_bytes(&text, parser->evaluator->text + open->span.start,
                         parser->next[-1].span.end - open->span.start);
    }
    out->span = parser_span_from(parser, first);
    return (out->text = output_string(&text));
}

static void skip_qualifiers(struct parser *parser)
{
    while (is_qualifier(parser->next))
        parser->next++;
}

static bool look_up_type(struct parser *parser, const struct qualified_name *name, unsigned kinds,
                         struct field **out)
{
    struct evaluator *evaluator = parser->evaluator;
    struct name_request request = {name->text, kinds, evaluator->level, name->file};
    struct meaning meaning = lookup_name(&evaluator->scope, &request);
    struct term term = {.span = name->span};
    if (meaning.kind == MEANS_OBJECT || meaning.kind == MEANS_SYMBOL)
        return true;
    if (!term_of_meaning(evaluator, &meaning, name->text, "type", &term))
        return false;
    *out = term.object.field;
    return true;
}

/* "unsigned long int" and the like, in any order. */
static bool parse_builtin(struct parser *parser, struct field **out)
{
    const struct token *first = parser->next;
    const char *base = NULL;
    unsigned longs = 0, shorts = 0, signs = 0, unsigns = 0;
    for (;; skip_qualifiers(parser)) {
        const struct token *token = parser->next;
        longs += token_is(token, "long"), shorts += token_is(token, "short");
        signs += token_is(token, "signed"), unsigns += token_is(token, "unsigned");
        if (!token_is(token, "long") && !token_is(token, "short") && !token_is(token, "signed") &&
            !token_is(token, "unsigned")) {
            if (base || token->kind != TOKEN_NAME || !builtin_exists(token->text))
                break;
            base = token->text;
        }
        parser->next++;
    }
    if (parser->next == first)
        return true;
    const char *size = shorts ? "short " : longs > 1 ? "long long " : longs ? "long " : "";
    base = base ? base : "int";
    char *name = arena_printf(parser->evaluator->scope.scratch, "%s%s%s",
                              unsigns                          ? "unsigned "
                              : signs && !strcmp(base, "char") ? "signed "
                                                               : "",
                              size, *size && !strcmp(base, "int") ? "" : base);
    if (!name)
        return false;
    name[strlen(name) - (name[strlen(name) - 1] == ' ')] = '\0';
    struct qualified_name spelled = {name, NULL, parser_span_from(parser, first)};
    if (signs + unsigns > 1 || longs + 2 * shorts > 2)
        return evaluator_fail(parser->evaluator, spelled.span, "there is no such type");
    return (*out = builtin_named(parser->evaluator, name)) ||
           look_up_type(parser, &spelled, NAME_OF_TYPE, out);
}

/* Only a type can stand before these, so a name there that means nothing is a missing type. */
static bool is_declarator(const struct token *token)
{
    const struct token *after = token;
    while (token_is(after, "*") || is_qualifier(after))
        after++;
    return after != token && (token_is(after, ")") || token_is(after, ">"));
}

static bool parse_base_type(struct parser *parser, struct field **out)
{
    const struct token *first = parser->next;
    struct qualified_name name;
    skip_qualifiers(parser);
    if (!parse_builtin(parser, out))
        return false;
    if (*out)
        return true;
    bool is_tag = is_name(parser->next + (parser->next->kind != TOKEN_END)) &&
                  (parser_take(parser, "struct") || parser_take(parser, "union") ||
                   parser_take(parser, "enum") || parser_take(parser, "class"));
    bool must_be_type = parser->next != first;
    if (!parser_is_at_name(parser))
        return !must_be_type || parser_miss(parser, "a type");
    if (!parse_name(parser, &name))
        return false;
    if (must_be_type || is_declarator(parser->next))
        return look_up_type(parser, &name, is_tag ? NAME_OF_TAG : NAME_OF_TYPE, out);
    /* What may be either a cast or a bracketed value is a value if it is no type. */
    bool may_be_type = token_is(parser->next, ")") || token_is(parser->next, "[") ||
                       token_is(parser->next, "(") || token_is(parser->next, "*") ||
                       token_is(parser->next, ">");
    if (may_be_type && !look_up_type(parser, &name, NAME_OF_TYPE | NAME_OF_OBJECT, out))
        *parser->evaluator->error = (struct expr_error){0};
    if (!*out)
        parser->next = first;
    return true;
}

static bool parse_dimensions(struct parser *parser, struct field **type)
{
    struct evaluator *evaluator = parser->evaluator;
    struct term count;
    int64_t number;
    if (!parser_take(parser, "["))
        return true;
    if (!parser_descend(parser) || !parse_expression(parser, &count) ||
        !term_load_integer(evaluator, &count, &number) || !parser_expect(parser, "]") ||
        !parse_dimensions(parser, type))
        return false;
    parser->nesting--;
    if (count.trouble.message)
        return *evaluator->error = count.trouble, false;
    bool is_possible = number >= 0 && number <= EXPR_COUNT_LIMIT &&
                       field_type(evaluator->scope.types, *type)->size;
    struct field *array =
        is_possible ? field_of_array(evaluator->scope.types, *type, number) : NULL;
    if (!array)
        return evaluator_fail(evaluator, count.span,
                              "there can be no array of %" PRId64 " of these", number);
    *type = array;
    return true;
}

static bool take_stars(struct parser *parser, unsigned *count)
{
    for (*count = 0; skip_qualifiers(parser), parser_take(parser, "*");)
        if (++*count > EXPR_NESTING_LIMIT)
            return evaluator_fail(parser->evaluator, parser->next[-1].span,
                                  "the type is nested more than %d deep", EXPR_NESTING_LIMIT);
    return true;
}

static bool add_pointers(struct parser *parser, unsigned count, struct field **type)
{
    for (; count && *type; count--)
        *type = field_of_pointer_to(parser->evaluator->scope.types, *type);
    return *type;
}

/* After the base come stars, then perhaps stars in brackets, and then dimensions: "int *(*)[4]". */
bool parse_type(struct parser *parser, struct field **out)
{
    unsigned stars, outer_stars = 0;
    *out = NULL;
    if (!parse_base_type(parser, out))
        return false;
    if (!*out)
        return true;
    if (!take_stars(parser, &stars) || !add_pointers(parser, stars, out) ||
        (parser_take(parser, "(") &&
         !(take_stars(parser, &outer_stars) && parser_expect(parser, ")"))))
        return false;
    return parse_dimensions(parser, out) && add_pointers(parser, outer_stars, out);
}
