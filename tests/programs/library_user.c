/* Uses corewalk.h wrongly and rightly, and prints what it is told: CORE EXE. */
#include <corewalk.h>

/* A name that the library uses inside must be free for its users. */
int core_open = 1;

static void expect_refusal(corewalk *analysis, bool accepted)
{
    puts(accepted ? "accepted" : corewalk_error(analysis));
}

static void count_progress(void *calls, const char *task, uint64_t done, uint64_t total)
{
    *(int *)calls += task && done <= total;
}

static bool takes_null(corewalk *analysis)
{
    corewalk_thread *thread = corewalk_thread_at(analysis, 99);
    corewalk_frame *frame = corewalk_frame_at(thread, 0);
    const corewalk_variable *variable = corewalk_child_at(corewalk_variable_at(frame, 0), 0);
    corewalk_set_progress(analysis, NULL, NULL);
    return !corewalk_thread_id(thread) && !corewalk_thread_text(thread, "stop_reason") &&
           !corewalk_frame_pc(frame) && !corewalk_frame_line(frame) &&
           !corewalk_frame_text(frame, "kind") && !corewalk_variable_text(variable, "name") &&
           !corewalk_crash_text(analysis, NULL) && !corewalk_warning_text(analysis, 0, NULL) &&
           !corewalk_set_option(analysis, NULL, NULL) && !corewalk_open(analysis, NULL) &&
           !corewalk_write_report(analysis, NULL) && corewalk_error(analysis);
}

int main(int argc, char **argv)
{
    corewalk *analysis = argc == 3 ? corewalk_create() : NULL;
    if (!analysis || corewalk_error(analysis) || corewalk_thread_at(analysis, 0))
        return 1;
    expect_refusal(analysis, corewalk_write_report(analysis, stdout));
    expect_refusal(analysis, corewalk_set_option(analysis, "colour", NULL));
    expect_refusal(analysis, corewalk_set_option(analysis, "locals", NULL));
    expect_refusal(analysis, corewalk_open(analysis, "/nonexistent"));
    int calls = 0;
    corewalk_set_progress(analysis, count_progress, &calls);
    /* Failures, even one that got as far as the loader, leave nothing behind. */
    if (!corewalk_set_option(analysis, "exe", argv[2]) || corewalk_open(analysis, argv[2]) ||
        !corewalk_open(analysis, argv[1]) || corewalk_error(analysis) || !takes_null(analysis) ||
        !takes_null(NULL) || !calls)
        return 1;
    expect_refusal(analysis, corewalk_open(analysis, argv[1]));
    expect_refusal(analysis, corewalk_set_option(analysis, "sysroot", "/"));

    corewalk_thread *thread = corewalk_thread_at(analysis, 0);
    corewalk_frame *frame = corewalk_frame_at(thread, 0);
    printf("%d %s %s %s 0x%llx\n", corewalk_thread_id(thread),
           corewalk_thread_text(thread, "stop_reason"), corewalk_crash_text(analysis, "cause"),
           corewalk_frame_text(frame, "kind"), (unsigned long long)corewalk_frame_pc(frame));
    static const char *const fields[] = {"culprit.expression", "culprit.frame", "culprit.member",
                                         "culprit.origin.function", "instruction.text"};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        printf("%s%c", corewalk_crash_text(analysis, fields[i]),
               i + 1 < sizeof fields / sizeof *fields ? '|' : '\n');
    bool written = !corewalk_thread_at(analysis, 1) && !corewalk_frame_text(frame, "nonsense") &&
                   !corewalk_warning_text(analysis, 0, "code") &&
                   corewalk_set_option(analysis, "format", "json") &&
                   corewalk_write_report(analysis, stdout);
    corewalk_destroy(analysis);
    return written ? 0 : 1;
}
