#include "process/stable_text.h"

#include "base/output.h"
#include "base/text.h"

static const char *skip_brackets(const char *at)
{
    size_t depth = 0;
    do {
        if (strchr("<([{", *at))
            depth++;
        else if (strchr(">)]}", *at))
            depth--;
    } while (*++at && depth);
    return at;
}

static const char *skip_operator(const char *at)
{
    if (text_starts_with(at, "()") || text_starts_with(at, "[]"))
        return at + 2;
    return at + strspn(at, "<>=-+*/%&|^!~,");
}

/* Appends one scope's name, and returns what follows it. */
static const char *copy_scope(struct output *out, const char *at)
{
    const char *end =
        text_starts_with(at, "operator") ? skip_operator(at + strlen("operator")) : at;
    /* Rust's `<Type as Trait>` stands for the type. */
    if (*at == '<' && strstr(at, " as ")) {
        output_bytes(out, at + 1, strcspn(at + 1, "<> "));
    } else if ((size_t)(end - at) > strlen("operator")) {
        output_bytes(out, at, end - at);
        at = end;
    } else if (*at != '$' && *at != '\'') { /* clang's lambdas */
        output_bytes(out, at, strcspn(at, "<([{:"));
    }
    while (*at && *at != ':')
        at = strchr("<([{", *at) ? skip_brackets(at) : at + 1;
    return at + strspn(at, ":");
}

const char *stable_name(struct arena *arena, const char *function)
{
    struct output out = output_to_string(arena);
    for (const char *at = function; *at;) {
        size_t before = out.size;
        output_text(&out, before ? "::" : "");
        size_t start = out.size;
        at = copy_scope(&out, at);
        if (out.size == start)
            out.size = before;
    }
    return out.size ? output_string(&out) : function;
}

/* Where `word` occurs in [at, end) outside all brackets; or NULL. */
static const char *find_outside_brackets(const char *at, const char *end, const char *word)
{
    while (at < end && !text_starts_with(at, word))
        at = strchr("<([{", *at) ? skip_brackets(at) : at + 1;
    return at < end ? at : NULL;
}

static const char *stable_part(struct arena *arena, const char *start, const char *end)
{
    const char *part = arena_copy(arena, start, end - start);
    part = part ? stable_name(arena, part) : NULL;
    return part ? part : "";
}

/* v0 mangling gives <Type>::f and <Type as Trait>::f. The older one gives Type::f, the same
 * <Type as Trait>::f, or module::<impl Type>::f and module::<impl Trait for Type>::f. */
const char *stable_rust_name(struct arena *arena, const char *function)
{
    const char *impl = find_outside_brackets(function, strchr(function, '\0'), "<impl ");
    const char *open = impl ? impl : function, *rest = *open == '<' ? skip_brackets(open) : NULL;
    if (!rest || !text_starts_with(rest, "::"))
        return stable_name(arena, function);
    const char *start = open + strlen(impl ? "<impl " : "<"), *end = rest - 1;
    const char *joint = impl ? " for " : " as ", *middle = find_outside_brackets(start, end, joint);
    const char *type = stable_part(arena, start, middle ? middle : end), *trait = NULL;
    if (middle) {
        const char *second = stable_part(arena, middle + strlen(joint), end);
        trait = impl ? type : second;
        type = impl ? second : type;
        trait = strrchr(trait, ':') ? strrchr(trait, ':') + 1 : trait;
    }
    return arena_printf(arena, "%s::%s%s%s", type, trait ? trait : "", trait ? "::" : "",
                        stable_part(arena, rest + 2, strchr(rest, '\0')));
}

static bool is_word_byte(char byte)
{
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

const char *stable_message(struct arena *arena, const char *message)
{
    struct output out = output_to_string(arena);
    for (const char *at = message, *end = strchrnul(message, '\n'); at < end;) {
        bool opens_quote = (*at == '"' || *at == '\'') && (at == message || !is_word_byte(at[-1]));
        const char *close = opens_quote ? memchr(at + 1, *at, end - at - 1) : NULL;
        if (close) {
            output_text(&out, "''");
            at = close + 1;
            continue;
        }
        /* A sign, a decimal point and a separator belong to their number. */
        const char *stop = at;
        bool numeric = false;
        for (; is_word_byte(*stop) ||
               (*stop && strchr("-.,", *stop) && stop[1] >= '0' && stop[1] <= '9');
             stop++)
            numeric |= *stop <= '9';
        stop += stop == at;
        output_bytes(&out, numeric ? "#" : at, numeric ? 1 : stop - at);
        at = stop;
    }
    return output_string(&out);
}
