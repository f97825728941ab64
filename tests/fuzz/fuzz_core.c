/* A core: its headers, notes and slim note, the slim writer, and a whole analysis of it with the
 * corpus's programs. No path that the input names is opened. */
#include "api/pipeline.h"
#include "base/file.h"
#include "base/text.h"
#include "core/slim.h"
#include "runtime/slim_roots.h"
#include "tests/fuzz/fuzz.h"

static int open_corpus_program(void *context, const char *path, uint64_t start)
{
    (void)path, (void)start;
    char program[64];
    snprintf(program, sizeof program, "corpus/cores/%s/demo", (const char *)context);
    return file_open_regular(FILE_NO_ROOT, program);
}

static void analyze(int fd, const struct arch *arch)
{
    struct error error;
    const struct crash_request request = {
        .core = {.fd = fd, .name = "core"},
        .options.files = {.open_mapped = open_corpus_program,
                          .open_mapped_context = (void *)arch->name}};
    struct crash crash;
    REQUIRE(crash_open(&crash, &request, &REPORT_DEFAULT_OPTIONS, &error));
    crash.options.source = false;
    for (int format = FORMAT_TEXT; format <= FORMAT_SENTRY; format++) {
        char *text;
        size_t size;
        FILE *stream = open_memstream(&text, &size);
        crash.options.format = format;
        REQUIRE(crash_write(&crash, stream, &error) && fclose(stream) == 0);
        if (format == FORMAT_TEXT)
            REQUIRE(!memchr(text, '\033', size));
        else
            fuzz_require_json(text, size);
        free(text);
    }
    FILE *nowhere = fopen("/dev/null", "w");
    REQUIRE(nowhere);
    (void)crash_write_census(&crash, nowhere, &error);
    fclose(nowhere);
    crash_close(&crash);
}

static void slim(const struct core *core, struct arena *arena)
{
    struct error error;
    CLOSED_AT_EXIT int fd = fuzz_file("", 0);
    if (!slim_write(core, &core->memory, &(struct slim_options){.finders = SLIM_ROOTS_FINDERS}, fd,
                    &error))
        return;
    const struct core *copy =
        core_open(fd, "slim", arena, &(struct warnings){.arena = arena}, &error);
    REQUIRE(copy && copy->threads.count == core->threads.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    CLOSED_AT_EXIT int fd = fuzz_file(bytes, size);
    struct arena arena = {0};
    struct error error;
    const struct core *core =
        core_open(fd, "core", &arena, &(struct warnings){.arena = &arena}, &error);
    if (core) {
        slim(core, &arena);
        analyze(fd, core->arch);
    }
    arena_destroy(&arena);
    return 0;
}
