#include "module/demangle.h"

#include "base/array.h"
#include "base/output.h"
#include "base/text.h"

#include <ctype.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares it again, differently */
#include <libiberty/demangle.h>

/* The demangler's stack use grows with its input, and its output can grow exponentially. */
enum { MAX_MANGLED = 4096, MAX_DEMANGLED = 64 * 1024 };

typedef int demangler(const char *, int, demangle_callbackref, void *);

struct sink {
    struct output text;
    jmp_buf too_long;
};

static void append(const char *bytes, size_t size, void *context)
{
    struct sink *sink = context;
    if (sink->text.size + size > MAX_DEMANGLED)
        longjmp(sink->too_long, 1);
    output_bytes(&sink->text, bytes, size);
}

static char *run(demangler *demangle, struct arena *arena, const char *symbol, int options)
{
    if (strnlen(symbol, MAX_MANGLED) == MAX_MANGLED)
        return NULL;
    struct sink sink = {.text = output_to_string(arena)};
    if (setjmp(sink.too_long) || !demangle(symbol, options, append, &sink))
        return NULL;
    return output_string(&sink.text);
}

static char *demangle_symbol(struct arena *arena, const char *symbol, int options)
{
    if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
        return NULL;
    /* Rust first: its older names are also valid C++ ones. */
    char *name = run(rust_demangle_callback, arena, symbol, 0);
    if (name)
        return name;
    return run(cplus_demangle_v3_callback, arena, symbol, options | DMGL_NO_RECURSE_LIMIT);
}

/* Only suffixes that compilers add are dropped: a dot is part of the name in Go, for one. */
static const char *without_clone_suffix(struct arena *arena, const char *symbol)
{
    static const char *const suffixes[] = {"isra",       "part",        "cold",   "constprop",
                                           "lto_priv",   "llvm",        "__uniq", "clone",
                                           "localalias", "specialized", "__part", "_omp_fn"};
    const char *dot = strchr(symbol, '.');
    if (!dot || dot == symbol)
        return symbol;
    size_t length = strcspn(dot + 1, ".");
    bool is_suffix = isdigit((unsigned char)dot[1]);
    for (size_t i = 0; i < COUNT_OF(suffixes) && !is_suffix; i++)
        is_suffix = strlen(suffixes[i]) == length && memcmp(dot + 1, suffixes[i], length) == 0;
    const char *name = is_suffix ? arena_copy(arena, symbol, dot - symbol) : NULL;
    return name ? name : symbol;
}

/* Debug information has no such tags, and a function should have one name with and without it. */
static void remove_abi_tags(char *name)
{
    char *end;
    while ((name = strstr(name, "[abi:")) && (end = strchr(name, ']')))
        memmove(name, end + 1, strlen(end + 1) + 1);
}

/* The bracket that opens the parameter list which ends `name`, if it ends with one. */
static char *parameter_list_before(char *name, char *end)
{
    static const char *const qualifiers[] = {" &&", " &", " volatile", " const"};
    for (size_t i = 0; i < COUNT_OF(qualifiers); i++) {
        size_t length = strlen(qualifiers[i]);
        if ((size_t)(end - name) > length && memcmp(end - length, qualifiers[i], length) == 0)
            end -= length;
    }
    if (end == name || end[-1] != ')')
        return NULL;
    for (size_t depth = 0; --end > name;) {
        depth += (*end == ')') - (*end == '(');
        if (depth == 0) /* a space precedes the bracket of a decltype */
            return end[-1] == ' ' || text_starts_with(end, "(anonymous namespace)") ? NULL : end;
    }
    return NULL;
}

/* The demangler spells out the parameters of the function that a lambda or a class is local to. */
static void remove_enclosing_parameters(char *name)
{
    char *kept = name;
    for (const char *next = name; *next; *kept++ = *next++) {
        char *list = next[0] == ':' && next[1] == ':' ? parameter_list_before(name, kept) : NULL;
        if (list)
            kept = list;
    }
    *kept = '\0';
}

const char *demangle_name(struct arena *arena, const char *symbol)
{
    const char *plain = without_clone_suffix(arena, symbol);
    char *name = demangle_symbol(arena, plain, DMGL_ANSI);
    if (!name)
        return plain;
    remove_abi_tags(name);
    remove_enclosing_parameters(name);
    return name;
}

const char *demangle_type(struct arena *arena, const char *mangled)
{
    mangled += *mangled == '*'; /* gcc's mark on types with internal linkage */
    const char *name = run(cplus_demangle_v3_callback, arena, mangled,
                           DMGL_ANSI | DMGL_PARAMS | DMGL_TYPES | DMGL_NO_RECURSE_LIMIT);
    return name ? name : mangled;
}
