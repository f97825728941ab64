/* Go's readers: a whole analysis or a slim core of a real core, with some words changed in it or
 * in the program's tables.
 *
 * $FUZZ_CORES/../go has the two files. The input lists changes, each to a word that is not zero. */
#include "base/text.h"
#include "tests/fuzz/support_crash.h"

#include <gelf.h>
#include <unistd.h>

enum { WORD = FUZZ_WORD, MOST_CHANGES = 256, HEADERS_SIZE = 4096 };
enum change_kind { SET, ADD, COPY_WORD, FLIP_BYTE, CHANGE_KINDS };
enum { CORE, PROGRAM, FILE_COUNT };

static struct arena lasting;
static struct subject {
    struct fuzz_subject file;
    ARRAY(uint32_t) offsets;
} subjects[FILE_COUNT];

static void load(struct subject *subject, const char *name)
{
    REQUIRE(getenv("FUZZ_CORES"));
    subject->file =
        fuzz_subject_load(arena_printf(&lasting, "%s/../go/%s", getenv("FUZZ_CORES"), name));
    /* Other targets see to the headers, and to DWARF, which follows all that is loaded. */
    Elf *elf = elf_memory((char *)subject->file.bytes, subject->file.size);
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++)
        for (size_t at = roundup(MAX(part.p_offset, HEADERS_SIZE), WORD);
             part.p_type == PT_LOAD && !(part.p_flags & PF_X) &&
             at + WORD <= part.p_offset + part.p_filesz;
             at += WORD)
            REQUIRE(!fuzz_subject_word(&subject->file, at) ||
                    ARRAY_PUSH(&lasting, &subject->offsets, at));
    elf_end(elf);
    REQUIRE(subject->offsets.count);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    fuzz_traces_comparisons = false;
    elf_version(EV_CURRENT);
    load(&subjects[CORE], "core");
    load(&subjects[PROGRAM], "prog");
    return 0;
}

static int open_program(void *context, const char *path, uint64_t start)
{
    (void)context, (void)start;
    return text_ends_with(path, "/prog") ? dup(subjects[PROGRAM].file.fd) : -1;
}

static void analyze(enum report_format format, bool is_unchanged)
{
    struct report_options options = REPORT_DEFAULT_OPTIONS;
    options.format = format;
    options.limits.elements = 16;
    struct crash crash;
    fuzz_crash_open(&crash, subjects[CORE].file.fd,
                    &(struct module_options){.open_mapped = open_program}, options);
    REQUIRE(!is_unchanged || crash.report.goroutine_count);
    fuzz_crash_write(&crash);
    crash_close(&crash);
}

static void slim(void)
{
    struct arena arena = {0};
    const struct core *core = fuzz_core_open(subjects[CORE].file.fd, &arena);
    REQUIRE(core && fuzz_slim(core, 16 << 10));
    arena_destroy(&arena);
}

/* A change is a byte for the file and the kind, three for the word, and an operand. */
static void apply(const uint8_t *change, bool undoes)
{
    const struct subject *subject = &subjects[change[0] / CHANGE_KINDS % 4 ? CORE : PROGRAM];
    const uint32_t *offsets = subject->offsets.items;
    uint32_t offset = offsets[bytes_load(change + 1, 3, false) % subject->offsets.count];
    uint64_t old = fuzz_subject_word(&subject->file, offset);
    uint64_t operand = bytes_load(change + 4, WORD, false);
    uint64_t values[CHANGE_KINDS] = {
        [SET] = operand,
        [ADD] = old + (int8_t)operand,
        [COPY_WORD] = fuzz_subject_word(&subject->file, offsets[operand % subject->offsets.count]),
        [FLIP_BYTE] = old ^ (operand & 0xff) << (operand >> 8) % WORD * 8};
    fuzz_subject_put(&subject->file, offset, undoes ? old : values[change[0] % CHANGE_KINDS]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enum { CHANGE_SIZE = 4 + WORD };
    size_t count = MIN(size / CHANGE_SIZE, MOST_CHANGES);
    for (size_t i = 0; i < count; i++)
        apply(bytes + i * CHANGE_SIZE, false);
    unsigned job = fuzz_choose(bytes, size, 3);
    if (job == 2)
        slim();
    else
        analyze(job ? FORMAT_TEXT : FORMAT_JSON, count == 0);
    for (size_t i = 0; i < count; i++)
        apply(bytes + i * CHANGE_SIZE, true);
    return 0;
}
