/* Python's reader: alone, in an analysis and in slimming, on a real core with some words changed.
 *
 * The input picks one of the cores in $FUZZ_CORES/../python, and then lists changes. Each names a
 * word by its place among those that the reader looks at, so none is wasted. */
#include "api/pipeline.h"
#include "base/file.h"
#include "report/value_line.h"
#include "runtime/python/values.h"
#include "runtime/slim_roots.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

enum { WORD = 8, MOST_CHANGES = 16, LARGEST_CORE = 32 << 20 };
enum change_kind { SET, ADD, COPY_WORD, POINT_AT_WORD, CHANGE_KINDS };

struct word {
    uint64_t address, offset;
};

struct subject {
    const uint8_t *bytes;
    int fd; /* a copy, in which the changes are made */
    const struct core *core;
    struct cpython python;
    ARRAY(struct word) words;
    struct map seen;
};

static struct arena lasting;
static ARRAY(struct subject) subjects;

static size_t read_and_record(void *context, uint64_t address, void *out, size_t size)
{
    struct subject *subject = context;
    size = memory_read_some(&subject->core->memory, address, out, size);
    uint64_t word = address - address % WORD;
    const struct segment *segment = core_segment_at(subject->core, word);
    if (size && !map_get(&subject->seen, word))
        REQUIRE(map_put(&subject->seen, &lasting, word, subject) &&
                ARRAY_PUSH(&lasting, &subject->words,
                           (struct word){word, segment->file_offset + word - segment->start}));
    return size;
}

/* `python` is as it was found. */
static void read_everything(struct cpython python, const struct core *core)
{
    struct python_threads threads = python_threads_read(&python, core);
    uint32_t label_count = 0;
    struct python_values values = {.python = &python, .label_count = &label_count};
    struct value value;
    for (size_t i = 0; i < threads.list.count; i++)
        for (size_t k = 0; k < MIN(threads.list.items[i].calls.count, 2); k++) {
            struct python_locals locals =
                python_locals_read(&python, &threads.list.items[i].calls.items[k]);
            for (size_t n = 0; n < locals.list.count; n++) {
                REQUIRE(python_value_read(&values, &locals.list.items[n],
                                          &(struct value_limits){4, 8, 64}, python.arena, &value));
                fuzz_touch(value_line(&value, python.arena));
            }
        }
}

static void record_words(struct subject *subject)
{
    struct memory recording = {read_and_record, subject, WORD, false};
    REQUIRE(cpython_find(subject->core, &subject->core->memory, &recording, &lasting,
                         &subject->python) == CPYTHON_FOUND);
    read_everything(subject->python, subject->core);
}

static void read_changed(const struct subject *subject)
{
    struct arena arena = {0};
    const struct core *core = core_open(subject->fd, "core", &arena,
                                        &(struct warnings){.arena = &arena}, &(struct error){0});
    REQUIRE(core);
    struct cpython python = subject->python;
    python.arena = &arena;
    python.memory = &core->memory;
    read_everything(python, core);
    arena_destroy(&arena);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    glob_t found;
    REQUIRE(getenv("FUZZ_CORES") &&
            !glob(arena_printf(&lasting, "%s/../python/*", getenv("FUZZ_CORES")), 0, NULL, &found));
    for (size_t i = 0; i < found.gl_pathc; i++) {
        CLOSED_AT_EXIT int fd = open(found.gl_pathv[i], O_RDONLY);
        uint8_t *bytes = arena_grow(&lasting, NULL, 0, LARGEST_CORE);
        ssize_t size = bytes ? file_read(fd, bytes, LARGEST_CORE) : -1;
        REQUIRE(size > 0 && size < LARGEST_CORE);
        struct subject subject = {.bytes = bytes, .fd = fuzz_file(bytes, size)};
        subject.core = core_open(subject.fd, "core", &lasting,
                                 &(struct warnings){.arena = &lasting}, &(struct error){0});
        REQUIRE(subject.core);
        record_words(&subject);
        REQUIRE(ARRAY_PUSH(&lasting, &subjects, subject));
    }
    globfree(&found);
    return 0;
}

static int open_nothing(void *context, const char *path, uint64_t start)
{
    (void)context, (void)path, (void)start;
    return -1;
}

static void analyze(int fd, enum report_format format)
{
    struct error error;
    const struct crash_request request = {.core = {.fd = fd, .name = "core"},
                                          .options.files.open_mapped = open_nothing};
    struct report_options options = REPORT_DEFAULT_OPTIONS;
    options.format = format;
    options.locals = LOCALS_ALL;
    options.limits.elements = 16;
    options.source = false;
    struct crash crash;
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(crash_open(&crash, &request, &options, &error));
    REQUIRE(crash_write(&crash, stream, &error) && fclose(stream) == 0);
    REQUIRE(!memchr(text, '\033', size));
    free(text);
    CLOSED_AT_EXIT int slim = fuzz_file("", 0);
    if (format == FORMAT_TEXT)
        REQUIRE(slim_write(crash.report.core, &crash.report.core->memory,
                           &(struct slim_options){16 << 10, SLIM_ROOTS_FINDERS}, slim, &error));
    crash_close(&crash);
}

static void put_word(const struct subject *subject, uint64_t offset, const void *bytes)
{
    REQUIRE(pwrite(subject->fd, bytes, WORD, (off_t)offset) == WORD);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enum { CHANGE_SIZE = 3 + WORD, WAYS = 128 };
    if (!size)
        return 0;
    const struct subject *subject = &subjects.items[bytes[0] % subjects.count];
    const struct word *words = subject->words.items;
    uint64_t changed[MOST_CHANGES];
    size_t count = MIN((size - 1) / CHANGE_SIZE, MOST_CHANGES);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *change = bytes + 1 + i * CHANGE_SIZE;
        uint64_t operand = bytes_load(change + 3, WORD, false);
        const struct word *other = &words[operand % subject->words.count];
        changed[i] = words[bytes_load(change, 2, false) % subject->words.count].offset;
        uint64_t values[CHANGE_KINDS] = {
            [SET] = operand,
            [ADD] = bytes_load(subject->bytes + changed[i], WORD, false) + (int8_t)operand,
            [COPY_WORD] = bytes_load(subject->bytes + other->offset, WORD, false),
            [POINT_AT_WORD] = other->address};
        put_word(subject, changed[i], &values[change[2] % CHANGE_KINDS]);
    }
    /* A whole analysis takes fifty times as long as the reader alone. */
    unsigned way = 0;
    for (size_t i = 0; i < size; i++)
        way = (way + bytes[i]) % WAYS;
    if (way <= 1)
        analyze(subject->fd, way ? FORMAT_TEXT : FORMAT_JSON);
    else
        read_changed(subject);
    for (size_t i = 0; i < count; i++)
        put_word(subject, changed[i], subject->bytes + changed[i]);
    return 0;
}
