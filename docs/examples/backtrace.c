/* Prints why a process died, and the crashed thread's frames with their variables.
 *
 *     cc backtrace.c -o backtrace $(pkg-config --cflags --libs corewalk)
 *     ./backtrace CORE [EXE]
 */
#include <corewalk.h>

/* Text from a core may hold anything, so only printable ASCII gets through. */
static void print(const char *before, const char *text)
{
    fputs(before, stdout);
    for (text = text ? text : "??"; *text; text++)
        putchar(*text >= ' ' && *text <= '~' ? *text : '?');
}

static void print_variable(const corewalk_variable *variable, int indent)
{
    const char *text = corewalk_variable_text(variable, "text");
    const char *value = corewalk_variable_text(variable, "value");
    const corewalk_variable *child = corewalk_child_at(variable, 0);
    printf("\n%*s", indent, "");
    print("", corewalk_variable_text(variable, "name"));
    if (text || value)
        print(" = ", text ? text : value);
    else if (!child)
        print(": ", corewalk_variable_text(variable, "status"));
    for (size_t i = 0; (child = corewalk_child_at(variable, i)); i++)
        print_variable(child, indent + 2);
}

static void print_thread(corewalk_thread *thread)
{
    corewalk_frame *frame;
    for (size_t i = 0; (frame = corewalk_frame_at(thread, i)); i++) {
        printf("\n#%zu", i);
        print(" ", corewalk_frame_text(frame, "function"));
        print(" at ", corewalk_frame_text(frame, "file"));
        printf(":%u", corewalk_frame_line(frame));
        const corewalk_variable *variable;
        for (size_t j = 0; (variable = corewalk_variable_at(frame, j)); j++)
            print_variable(variable, 4);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fputs("usage: backtrace CORE [EXE]\n", stderr);
        return 2;
    }
    corewalk *analysis = corewalk_create();
    if (!analysis)
        return 1;
    if ((argc < 3 || corewalk_set_option(analysis, "exe", argv[2])) &&
        corewalk_open(analysis, argv[1])) {
        print("", corewalk_crash_text(analysis, "summary"));
        corewalk_thread *crashed = corewalk_thread_at(analysis, 0);
        if (crashed)
            print_thread(crashed);
        putchar('\n');
    }
    const char *error = corewalk_error(analysis);
    if (error)
        fprintf(stderr, "backtrace: %s\n", error);
    corewalk_destroy(analysis);
    return error ? 1 : 0;
}
