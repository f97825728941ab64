/* A core: its headers, notes and slim note, and then one job. That is the list of its modules, the
 * slim writer, or a whole analysis with the corpus's programs that ends in a report or a census.
 * No path that the input names is opened. */
#include "base/file.h"
#include "tests/fuzz/support_crash.h"

/* The lots that an input draws from. All the rest go to the modules, which take a tenth as long. */
enum job { JOB_TEXT, JOB_JSON, JOB_SENTRY, JOB_CENSUS, JOB_SLIM, LOTS = 20 };

static int open_corpus_program(void *context, const char *path, uint64_t start)
{
    (void)path, (void)start;
    char program[64];
    snprintf(program, sizeof program, "corpus/cores/%s/demo", (const char *)context);
    return file_open_regular(FILE_NO_ROOT, program);
}

static void list_modules(const struct core *core, const struct module_options *files,
                         struct arena *arena)
{
    struct warnings warnings = {.arena = arena};
    struct module_set *modules =
        module_set_create(core, files, arena, &warnings, &(struct error){0});
    REQUIRE(modules);
    module_set_warn_of_omissions(modules);
    module_set_destroy(modules);
}

static void analyze(int fd, const struct module_options *files, enum job job)
{
    struct report_options options = REPORT_DEFAULT_OPTIONS;
    options.format = job == JOB_TEXT ? FORMAT_TEXT : job == JOB_JSON ? FORMAT_JSON : FORMAT_SENTRY;
    struct crash crash;
    fuzz_crash_open(&crash, fd, files, options);
    if (job == JOB_CENSUS)
        (void)crash_write_census(&crash, fuzz_sink(), &(struct error){0});
    else
        fuzz_crash_write(&crash);
    crash_close(&crash);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    CLOSED_AT_EXIT int fd = fuzz_file(bytes, size);
    struct arena arena = {0};
    fuzz_traces_comparisons = true; /* with the magic numbers of headers and notes */
    const struct core *core = fuzz_core_open(fd, &arena);
    fuzz_traces_comparisons = false;
    const struct module_options files = {.open_mapped = open_corpus_program,
                                         .open_mapped_context =
                                             core ? (void *)core->arch->name : NULL};
    enum job job = fuzz_choose(bytes, size, LOTS);
    if (core && job < JOB_SLIM)
        analyze(fd, &files, job);
    else if (core && job == JOB_SLIM)
        (void)fuzz_slim(core, 0);
    else if (core)
        list_modules(core, &files, &arena);
    arena_destroy(&arena);
    return 0;
}
