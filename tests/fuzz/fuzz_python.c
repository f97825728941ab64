/* Python's reader: alone, in an analysis and in slimming, on a real core with some words changed.
 *
 * The input picks one of the cores in $FUZZ_CORES/../python, and then lists changes. Each names a
 * word by its place among those that the reader looks at, so none is wasted. */
#include "report/value_line.h"
#include "runtime/python/values.h"
#include "tests/fuzz/support_crash.h"

#include <gelf.h>
#include <glob.h>

enum { WORD = FUZZ_WORD, MOST_CHANGES = 16 };
enum change_kind { SET, ADD, COPY_WORD, POINT_AT_WORD, CHANGE_KINDS };

struct word {
    uint64_t address, offset;
};

struct subject {
    struct fuzz_subject file;
    const struct core *core;
    struct cpython python;
    ARRAY(struct word) words;
    struct map seen;
};

static struct arena lasting;
static ARRAY(struct subject) subjects;

/* By the program headers: a slim core's segments are those of the process, and not of the file. */
static struct word word_at(const struct subject *subject, uint64_t address)
{
    Elf *elf = elf_memory((char *)subject->file.bytes, subject->file.size);
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++)
        if (part.p_type == PT_LOAD && address - part.p_vaddr < part.p_filesz)
            break;
    elf_end(elf);
    uint64_t offset = part.p_offset + address - part.p_vaddr, value;
    REQUIRE(memory_read_word(&subject->core->memory, address, &value) &&
            value == fuzz_subject_word(&subject->file, offset));
    return (struct word){address, offset};
}

static size_t read_and_record(void *context, uint64_t address, void *out, size_t size)
{
    struct subject *subject = context;
    size = memory_read_some(&subject->core->memory, address, out, size);
    uint64_t word = address - address % WORD;
    if (size && !map_get(&subject->seen, word))
        REQUIRE(map_put(&subject->seen, &lasting, word, subject) &&
                ARRAY_PUSH(&lasting, &subject->words, word_at(subject, word)));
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
    const struct core *core = fuzz_core_open(subject->file.fd, &arena);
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
    fuzz_traces_comparisons = false;
    elf_version(EV_CURRENT);
    glob_t found;
    REQUIRE(getenv("FUZZ_CORES") &&
            !glob(arena_printf(&lasting, "%s/../python/*", getenv("FUZZ_CORES")), 0, NULL, &found));
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct subject subject = {.file = fuzz_subject_load(found.gl_pathv[i])};
        subject.core = fuzz_core_open(subject.file.fd, &lasting);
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
    struct report_options options = REPORT_DEFAULT_OPTIONS;
    options.format = format;
    options.locals = LOCALS_ALL;
    options.limits.elements = 16;
    struct crash crash;
    fuzz_crash_open(&crash, fd, &(struct module_options){.open_mapped = open_nothing}, options);
    fuzz_crash_write(&crash);
    REQUIRE(format != FORMAT_TEXT || fuzz_slim(crash.report.core, 16 << 10));
    crash_close(&crash);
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
            [ADD] = fuzz_subject_word(&subject->file, changed[i]) + (int8_t)operand,
            [COPY_WORD] = fuzz_subject_word(&subject->file, other->offset),
            [POINT_AT_WORD] = other->address};
        fuzz_subject_put(&subject->file, changed[i], values[change[2] % CHANGE_KINDS]);
    }
    /* A whole analysis takes fifty times as long as the reader alone. */
    unsigned way = 0;
    for (size_t i = 0; i < size; i++)
        way = (way + bytes[i]) % WAYS;
    if (way <= 1)
        analyze(subject->file.fd, way ? FORMAT_TEXT : FORMAT_JSON);
    else
        read_changed(subject);
    for (size_t i = 0; i < count; i++)
        fuzz_subject_put(&subject->file, changed[i], fuzz_subject_word(&subject->file, changed[i]));
    return 0;
}
