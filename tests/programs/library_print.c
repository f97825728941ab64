/* Evaluates expressions through corewalk.h, in the frame after the blamed one: CORE EXPR... */
#include <corewalk.h>

int main(int argc, char **argv)
{
    corewalk *analysis = corewalk_create();
    if (argc < 2 || !corewalk_open(analysis, argv[1]) || corewalk_evaluate(NULL, "1"))
        return 1;
    puts(corewalk_frame_text(corewalk_blamed_frame(analysis), "function"));
    corewalk_frame *caller = corewalk_frame_at(corewalk_thread_at(analysis, 0), 1);
    for (int i = 2; i < argc; i++) {
        const corewalk_variable *result = corewalk_evaluate(caller, argv[i]);
        const corewalk_variable *earlier = corewalk_entry_value(result);
        if (result)
            printf("%s %s\n", corewalk_variable_text(result, "status"),
                   corewalk_variable_text(earlier ? earlier : result, "value"));
        else
            puts(corewalk_error(analysis));
    }
    corewalk_destroy(analysis);
    return 0;
}
