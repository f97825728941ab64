/* The forms in which V8 and HotSpot name their code in a perf map. Any other name is kept whole. */
#include "base/text.h"
#include "process/roles.h"
#include "runtime/jit/jit.h"

#include <ctype.h>
#include <string.h>

/* clang-format off */
static const char *const SCRIPT_TAGS[] = {
    "JS:*", "LazyCompile:*", "Function:*", "InterpretedFunction:*", "Script:*", "Eval:*", NULL};
static const char *const STUBS[] = {
    "Builtin:*", "BytecodeHandler:*", "Handler:*", "Stub:*", "RegExp:*",
    "Interpreter", "StubRoutines*", "I2C/C2I adapters*", "MethodHandles adapters", "vtable chunks",
    "SafepointBlob", "DeoptimizationBlob", "UncommonTrapBlob", "ExceptionBlob", "py::*", NULL};
static const char *const JAVA_LIBRARIES[] = {"java.*", "javax.*", "jdk.*", "sun.*", NULL};
/* clang-format on */

/* The length of a path without the ":LINE:COLUMN" after it. */
static size_t without_position(const char *path)
{
    size_t length = strlen(path);
    for (int part = 0; part < 2; part++) {
        size_t start = length;
        while (start && isdigit((unsigned char)path[start - 1]))
            start--;
        if (start && start < length && path[start - 1] == ':')
            length = start - 1;
    }
    return length;
}

/* "JS:~handle /srv/app.js:2:23". The mark tells the compiler's tier. The line is where the function
 * starts, not where it is, and so is left out. Both the name and the path may have spaces. */
static void describe_javascript(const char *name, struct place *place, struct arena *arena)
{
    const char *start = strchr(name, ':') + 1;
    start += strspn(start, "~^+*'");
    const char *end = strstr(start, " file://");
    end = end ? end : strstr(start, " /");
    end = end ? end : strrchr(start, ' ');
    struct place_level *level = place->levels;
    level->language = LANGUAGE_JAVASCRIPT;
    level->function = end == start ? "<anonymous>"
                      : end        ? arena_copy(arena, start, end - start)
                                   : start;
    size_t length = end ? without_position(end + 1) : 0;
    level->file = length ? arena_copy(arena, end + 1, length) : NULL;
    if (level->file && text_starts_with(level->file, "node:"))
        place->script = SCRIPT_OF_RUNTIME;
}

/* "long shop.Cart.total(int, java.lang.String)". */
static bool describe_java(const char *name, struct place *place, struct arena *arena)
{
    const char *start = strchr(name, ' '),
               *end = start ? start + strcspn(start + 1, " (") + 1 : NULL;
    if (!end || *end != '(' || !text_ends_with(end, ")") || !memchr(start, '.', end - start))
        return false;
    place->levels->language = LANGUAGE_JAVA;
    place->levels->function = arena_copy(arena, start + 1, end - start - 1);
    if (name_is_listed(JAVA_LIBRARIES, start + 1))
        place->script = SCRIPT_OF_RUNTIME;
    return true;
}

void perf_name_describe(const char *name, struct place *place, struct arena *arena)
{
    bool is_stub = name_is_listed(STUBS, name);
    place->script = is_stub ? SCRIPT_OF_RUNTIME : SCRIPT_OF_PROGRAM;
    if (name_is_listed(SCRIPT_TAGS, name))
        describe_javascript(name, place, arena);
    else if (is_stub || !describe_java(name, place, arena))
        place->levels->function = name;
    if (place->levels->language)
        place->levels->linkage_name = name;
}
