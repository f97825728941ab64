/* C++ type names without what nobody writes: inline namespaces and default template arguments. */
#include "base/text.h"
#include "object/type_die.h"

enum { TEMPLATE_DEPTH_LIMIT = 64 };

/* A name is rewritten in place, as it only gets shorter. */
struct rewriter {
    char *start, *end;
    struct open_template {
        char *name;
        char *arguments;
    } open[TEMPLATE_DEPTH_LIMIT];
    unsigned depth;
};

static bool is_name_character(char character)
{
    return !strchr("<>,()[]*& ", character);
}

/* Where the last argument starts, or NULL if there is only one. */
static char *last_argument(const char *arguments, char *end)
{
    int depth = 0;
    for (char *at = end; at-- > arguments;) {
        depth += (*at == '>' || *at == ')') - (*at == '<' || *at == '(');
        if (!depth && at[0] == ',' && at[1] == ' ')
            return at + 2;
    }
    return NULL;
}

/* Such an argument is the default when it is applied to the template's first argument. */
static bool is_default_argument(const char *argument, const char *first)
{
    static const char *const defaults[] = {"std::char_traits<", "std::less<", "std::hash<",
                                           "std::equal_to<", "std::default_delete<"};
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        if (!text_starts_with(argument, defaults[i]))
            continue;
        const char *inner = argument + strlen(defaults[i]);
        size_t length = strlen(inner) - 1;
        return *inner && !strncmp(inner, first, length) && first[length] == ',';
    }
    return text_starts_with(argument, "std::allocator<") && text_ends_with(argument, ">");
}

static bool has_default_arguments(const char *name)
{
    static const char *const templates[] = {"basic_string",
                                            "basic_string_view",
                                            "vector",
                                            "deque",
                                            "list",
                                            "forward_list",
                                            "map",
                                            "multimap",
                                            "set",
                                            "multiset",
                                            "unique_ptr",
                                            "unordered_map",
                                            "unordered_set",
                                            "unordered_multimap",
                                            "unordered_multiset"};
    for (size_t i = 0; text_starts_with(name, "std::") && i < COUNT_OF(templates); i++) {
        if (is_instance_of(name + strlen("std::"), templates[i]))
            return true;
    }
    return false;
}

static void close_template(struct rewriter *rewriter)
{
    static const char *const aliases[][2] = {{"std::basic_string<char>", "std::string"},
                                             {"std::basic_string<wchar_t>", "std::wstring"},
                                             {"std::basic_string_view<char>", "std::string_view"}};
    struct open_template open = rewriter->open[--rewriter->depth];
    if (rewriter->end[-1] == ' ')
        rewriter->end--;
    *rewriter->end = '\0';
    for (char *last; has_default_arguments(open.name) &&
                     (last = last_argument(open.arguments, rewriter->end)) &&
                     is_default_argument(last, open.arguments);) {
        rewriter->end = last - 2;
        *rewriter->end = '\0';
    }
    rewriter->end = stpcpy(rewriter->end, ">");
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (!strcmp(open.name, aliases[i][0]))
            rewriter->end = stpcpy(open.name, aliases[i][1]);
    }
}

const char *type_name_shorten(struct arena *arena, const char *name)
{
    if (!strstr(name, "std::") || strstr(name, "operator"))
        return name;
    struct rewriter rewriter = {.start = arena_strdup(arena, name)};
    char *word = rewriter.end = rewriter.start;
    for (const char *at = name; rewriter.start && *at; at++) {
        if (*at == '>' && rewriter.depth) {
            close_template(&rewriter);
            word = rewriter.end;
            continue;
        }
        *rewriter.end++ = *at;
        if (*at == '<') {
            if (rewriter.depth == TEMPLATE_DEPTH_LIMIT)
                return name;
            rewriter.open[rewriter.depth++] = (struct open_template){word, rewriter.end};
        }
        if (!is_name_character(*at))
            word = rewriter.end;
        else if (*at == ':' && text_starts_with(at, ":__1::"))
            at += strlen("__1::");
        else if (*at == ':' && text_starts_with(at, ":__cxx11::"))
            at += strlen("__cxx11::");
    }
    if (rewriter.start)
        *rewriter.end = '\0';
    return rewriter.start;
}
