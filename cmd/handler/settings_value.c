#include "cmd/handler/settings_value.h"

#include "base/output.h"

#include <ctype.h>

struct scanner {
    const char *at;
    char quote; /* the one that is open, or 0 */
    bool has_escapes;
};

static bool is_quote(char character)
{
    return character == '"' || character == '\'';
}

/* Steps over one character or one run of backslashes, and adds what it stands for to `word`, which
 * may be NULL. An odd run before a quote is read as a shell would; any other stays as it is. */
static void scan(struct scanner *scanner, struct output *word)
{
    const char *at = scanner->at;
    size_t run = strspn(at, "\\"), taken = MAX(run, 1), kept = taken;
    if (scanner->has_escapes && run % 2 && is_quote(at[run]) &&
        (!scanner->quote || (scanner->quote == '"' && at[run] == '"'))) {
        taken = run + 1;
        kept = run / 2 + 1;
    } else if (scanner->quote ? *at == scanner->quote : is_quote(*at)) {
        scanner->quote = scanner->quote ? 0 : *at;
        kept = 0;
    }
    scanner->at += taken;
    if (word)
        output_bytes(word, scanner->at - kept, kept);
}

static const char *bare_value(const char *rest, enum comment_start start, bool has_escapes,
                              struct arena *arena)
{
    const char *value = rest + strspn(rest, " \t\f\v"), *end = value;
    for (struct scanner scanner = {value, 0, has_escapes}; *scanner.at;) {
        const char *at = scanner.at;
        if (!scanner.quote && strchr("#;", *at) &&
            (start == COMMENT_ANYWHERE || at == value || at > end))
            break;
        scan(&scanner, NULL);
        if (!isblank((unsigned char)*at))
            end = scanner.at;
    }
    bool quoted = end > value && is_quote(*value) && strchr(value + 1, *value) == end - 1;
    return arena_copy(arena, value + quoted, end - value - 2L * quoted);
}

const char *settings_value_text(const char *rest, enum comment_start start, struct arena *arena)
{
    return bare_value(rest, start, false, arena);
}

static bool is_shell_operator(const char *word)
{
    static const char *const OPERATORS[] = {"|", "||", "&", "&&", "<", ">", ">>", "2>&1"};
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++)
        if (strcmp(word, OPERATORS[i]) == 0)
            return true;
    return false;
}

static bool split(const char *rest, bool has_escapes, struct arena *arena, string_list *words)
{
    struct scanner scanner = {bare_value(rest, COMMENT_AFTER_SPACE, has_escapes, arena), 0,
                              has_escapes};
    words->count = 0;
    while (scanner.at && *(scanner.at += strspn(scanner.at, " \t"))) {
        struct output word = output_to_string(arena);
        bool plain = true;
        while (*scanner.at && (scanner.quote || !isblank((unsigned char)*scanner.at))) {
            scan(&scanner, &word);
            plain &= !scanner.quote;
        }
        const char *string = output_string(&word);
        if (scanner.quote || !string || (plain && is_shell_operator(string)) ||
            !ARRAY_PUSH(arena, words, string))
            return false;
    }
    return scanner.at != NULL;
}

bool settings_value_words(const char *rest, struct arena *arena, string_list *words)
{
    /* A word may end in a backslash, as in "C:\temp\", whose quote closes only without escapes. */
    return split(rest, true, arena, words) || split(rest, false, arena, words);
}
