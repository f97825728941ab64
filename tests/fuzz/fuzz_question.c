/* The expressions of `corewalk print`. The input is one, and is evaluated in each of the frames of
 * the cores in $FUZZ_CORES that have many variables. */
#include "base/file.h"
#include "expr/expr.h"
#include "process/postmortem.h"
#include "report/value_line.h"
#include "runtime/runtimes.h"
#include "tests/fuzz/fuzz.h"

#include <glob.h>

enum { MANY_VARIABLES = 12, RUNS_PER_OPENING = 20000 };

static struct arena lasting;
static ARRAY(struct expr_context) contexts;
static ARRAY(struct postmortem *) postmortems;
static glob_t cores;

/* Most of the time would go to seeking names in the C library's DWARF. */
static struct postmortem *open_without_libraries(int fd)
{
    static struct module_trail trail;
    struct module_guard *guard = ARENA_NEW(&lasting, struct module_guard);
    struct error error;
    struct analysis_options options = {0};
    struct postmortem *first = postmortem_open(fd, "core", &options, RUNTIMES, &error);
    REQUIRE(first && guard);
    guard->trail = &trail;
    for (size_t i = 0; i < module_set_count(first->modules); i++) {
        const struct module *module = module_set_at(first->modules, i);
        if (!module->is_executable && guard->omission_count < OMISSION_LIMIT)
            guard->omissions[guard->omission_count++] =
                (struct omission){.module_start = module->start, .part = PART_DWARF, .cause = ""};
    }
    postmortem_close(first);
    options.files.guard = guard;
    return postmortem_open(fd, "core", &options, RUNTIMES, &error);
}

static void add_frames(const char *path)
{
    struct postmortem *postmortem = open_without_libraries(file_open_regular(FILE_NO_ROOT, path));
    REQUIRE(postmortem && ARRAY_PUSH(&lasting, &postmortems, postmortem));
    const struct stack *stack = postmortem->stacks;
    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count; frame++) {
        size_t level = frame->at.place->level_count - 1;
        struct expr_context context = {postmortem->values,
                                       postmortem_scope(postmortem, &frame->at, NULL), level};
        if (place_variables(postmortem->debug, frame->at.place, level).count >= MANY_VARIABLES)
            REQUIRE(ARRAY_PUSH(&lasting, &contexts, context));
    }
}

/* The types that an expression makes last as long as its analysis. */
static void open_afresh(void)
{
    for (size_t i = 0; i < postmortems.count; i++)
        postmortem_close(postmortems.items[i]);
    postmortems.count = contexts.count = 0;
    for (size_t i = 0; i < cores.gl_pathc; i++)
        add_frames(cores.gl_pathv[i]);
    REQUIRE(contexts.count >= 5);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    REQUIRE(getenv("FUZZ_CORES"));
    REQUIRE(!glob(arena_printf(&lasting, "%s/*/core", getenv("FUZZ_CORES")), 0, NULL, &cores));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static unsigned runs;
    if (runs++ % RUNS_PER_OPENING == 0)
        open_afresh();
    struct arena scratch = {0};
    const char *text = arena_copy(&scratch, bytes, size);
    for (size_t i = 0; i < contexts.count; i++) {
        struct value value;
        struct expr_error error;
        contexts.items[i].scope.scratch = &scratch;
        if (expr_evaluate(&contexts.items[i], text, &VALUE_DEFAULT_LIMITS, &value, &error)) {
            REQUIRE(!strcmp(value_name(&value), text));
            REQUIRE(!strpbrk(value_line(&value, &scratch), "\033\r\n"));
        } else {
            fuzz_touch(error.message);
            REQUIRE(error.span.start <= error.span.end && error.span.end <= strlen(text));
        }
    }
    arena_destroy(&scratch);
    return 0;
}
