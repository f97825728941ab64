#include "base/short_name.h"

#include "base/output.h"
#include "base/text.h"

enum { LONGEST_WHOLE_NAME = 72, LONGEST_KEPT_ARGUMENTS = 20, LONGEST_SHORT_NAME = 160 };

/* How many characters from `at` on are text rather than brackets: an operator's, an arrow's. */
static size_t plain_length(const char *at)
{
    if (text_starts_with(at, "operator"))
        return strlen("operator") + strspn(at + strlen("operator"), "<>=-");
    if (text_starts_with(at, "->"))
        return 2;
    return *at != '<' && *at != '>';
}

/* Just after the bracket that closes the one at `open`; NULL if none does. */
static const char *after_arguments(const char *open)
{
    size_t depth = 0;
    for (const char *at = open; *at;) {
        size_t plain = plain_length(at);
        if (!plain)
            depth += *at == '<' ? 1 : -1;
        at += plain ? plain : 1;
        if (depth == 0)
            return at;
    }
    return NULL;
}

static const char *without_arguments(const char *name, struct arena *arena)
{
    if (strlen(name) <= LONGEST_WHOLE_NAME)
        return name;
    struct output out = output_to_string(arena);
    for (const char *at = name, *end; *at; at = end) {
        size_t plain = plain_length(at);
        /* Rust's "<T as Trait>::f" starts with a bracket that holds the name itself. */
        bool opens = !plain && *at == '<' && at > name && at[-1] != ':';
        end = opens ? after_arguments(at) : at + (plain ? plain : 1);
        if (!end)
            return name;
        if (opens && end - at > LONGEST_KEPT_ARGUMENTS)
            output_text(&out, "<...>");
        else
            output_bytes(&out, at, end - at);
    }
    const char *shortened = output_string(&out);
    return shortened ? shortened : name;
}

const char *short_name_of(const char *name, struct arena *arena)
{
    name = without_arguments(name, arena);
    size_t length = strlen(name), head = LONGEST_SHORT_NAME / 2, tail = length - head;
    if (length <= LONGEST_SHORT_NAME)
        return name;
    while (head && (name[head] & 0xc0) == 0x80) /* keep characters whole */
        head--;
    while ((name[tail] & 0xc0) == 0x80)
        tail++;
    const char *cut = arena_printf(arena, "%.*s...%s", (int)head, name, name + tail);
    return cut ? cut : name;
}
