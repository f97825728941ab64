#include "expr/token.h"

#include "base/text.h"

#include <stdlib.h>

#define DIGITS "0123456789"

struct lexer {
    const char *text;
    size_t at;
    struct arena *arena;
    struct expr_error *error;
};

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Compilers take UTF-8 in names. */
static bool is_in_name(char character)
{
    return is_digit(character) || ((character | 0x20) >= 'a' && (character | 0x20) <= 'z') ||
           character == '_' || character == '$' || character & 0x80;
}

static bool refuse(struct lexer *lexer, size_t start, size_t end, const char *message)
{
    *lexer->error = (struct expr_error){message, {start, end}, NULL};
    return false;
}

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (is_in_name(text[length]))
        length++;
    return length;
}

static size_t number_length(const char *text)
{
    const char *exponents = text[0] == '0' && (text[1] | 0x20) == 'x' ? "pP" : "eE";
    size_t length = 1;
    while (is_in_name(text[length]) || text[length] == '.' ||
           ((text[length] == '+' || text[length] == '-') && strchr(exponents, text[length - 1])))
        length++;
    return length;
}

static size_t sign_length(const char *text)
{
    static const char *const pairs[] = {
        "->", "::", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (text_starts_with(text, pairs[i]))
            return 2;
    return strchr("+-*/%&|^~!<>=?:.,@()[]", *text) ? 1 : 0;
}

/* The lexer is just past the backslash. */
static bool read_escape(struct lexer *lexer, char *out)
{
    static const char letters[] = "abefnrtv\\'\"?", codes[] = "\a\b\033\f\n\r\t\v\\'\"?";
    const char *at = lexer->text + lexer->at, *letter = *at ? strchr(letters, *at) : NULL;
    bool is_hex = *at == 'x';
    size_t length =
        is_hex ? MIN(strspn(at + 1, DIGITS "abcdefABCDEF"), 2) : MIN(strspn(at, "01234567"), 3);
    if (!letter && !length)
        return refuse(lexer, lexer->at - 1, lexer->at + (*at != '\0'), "unknown escape");
    char digits[4] = "";
    memcpy(digits, at + is_hex, length);
    *out = letter ? codes[letter - letters] : (char)strtoul(digits, NULL, is_hex ? 16 : 8);
    lexer->at += letter ? 1 : is_hex + length;
    return true;
}

static bool read_quoted(struct lexer *lexer, struct token *token)
{
    char quote = lexer->text[lexer->at++];
    char *bytes = arena_alloc(lexer->arena, strlen(lexer->text + lexer->at) + 1, 1);
    if (!bytes)
        return false;
    for (char next; (next = lexer->text[lexer->at]) != quote; bytes[token->size++] = next) {
        if (!next)
            return refuse(lexer, token->span.start, lexer->at, "the quote is not closed");
        lexer->at++;
        if (next == '\\' && !read_escape(lexer, &next))
            return false;
    }
    lexer->at++;
    token->text = bytes;
    token->kind = quote == '"'       ? TOKEN_STRING
                  : token->size == 1 ? TOKEN_CHARACTER
                                     : TOKEN_QUOTED_NAME;
    return true;
}

/* After a dot, digits name a member of a Rust tuple. */
static bool read_token(struct lexer *lexer, const struct token *previous, struct token *token)
{
    const char *at = lexer->text + lexer->at;
    bool follows_operand = previous && (previous->kind != TOKEN_SIGN || token_is(previous, ")") ||
                                        token_is(previous, "]"));
    if (*at == '"' || *at == '\'')
        return read_quoted(lexer, token);
    if (is_digit(*at) && previous && token_is(previous, ".")) {
        token->kind = TOKEN_NAME;
        token->size = strspn(at, DIGITS);
    } else if (is_digit(*at) || (*at == '.' && is_digit(at[1]) && !follows_operand)) {
        token->kind = TOKEN_NUMBER;
        token->size = number_length(at);
    } else if (is_in_name(*at)) {
        token->kind = *at == '$' ? TOKEN_REGISTER : TOKEN_NAME;
        token->size = name_length(at);
    } else if (*at) {
        token->kind = TOKEN_SIGN;
        if (!(token->size = sign_length(at)))
            return refuse(lexer, lexer->at, lexer->at + 1, "this character has no meaning here");
    }
    lexer->at += token->size;
    bool has_mark = token->kind == TOKEN_REGISTER;
    token->text = arena_copy(lexer->arena, at + has_mark, token->size -= has_mark);
    return token->text;
}

const struct token *tokens_of(const char *text, struct arena *arena, struct expr_error *error)
{
    struct lexer lexer = {text, 0, arena, error};
    ARRAY(struct token) tokens = {0};
    do {
        lexer.at += strspn(text + lexer.at, " \t\r\n");
        struct token token = {.span.start = lexer.at};
        if (!read_token(&lexer, tokens.count ? &tokens.items[tokens.count - 1] : NULL, &token))
            return NULL;
        token.span.end = lexer.at;
        if (!ARRAY_PUSH(arena, &tokens, token))
            return NULL;
    } while (tokens.items[tokens.count - 1].kind != TOKEN_END);
    return tokens.items;
}
