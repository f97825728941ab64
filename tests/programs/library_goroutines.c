/* Prints each goroutine of a core as the library gives it: its fields, and then its functions. */
#include <corewalk.h>

int main(int argc, char **argv)
{
    corewalk *analysis = corewalk_create();
    if (argc < 2 || !corewalk_open(analysis, argv[1]) || corewalk_goroutine_at(NULL, 0))
        return 1;
    corewalk_thread *goroutine;
    for (size_t i = 0; (goroutine = corewalk_goroutine_at(analysis, i)); i++) {
        const char *reason = corewalk_thread_text(goroutine, "wait_reason");
        printf("%s|%s|%s|%d", corewalk_thread_text(goroutine, "id"),
               corewalk_thread_text(goroutine, "state"), reason ? reason : "",
               corewalk_thread_id(goroutine));
        corewalk_frame *frame;
        for (size_t k = 0; (frame = corewalk_frame_at(goroutine, k)); k++) {
            const char *function = corewalk_frame_text(frame, "function");
            printf("|%s", function ? function : "");
        }
        putchar('\n');
    }
    corewalk_destroy(analysis);
    return 0;
}
