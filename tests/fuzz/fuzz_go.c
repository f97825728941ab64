/* Go's readers: a whole analysis and a slim core of a real core, with some words changed in it or
 * in the program's tables.
 *
 * $FUZZ_CORES/../go has the two files. The input lists changes, each to a word that is not zero. */
#include "api/pipeline.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/slim_roots.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

enum { WORD = 8, MOST_CHANGES = 256, LARGEST_FILE = 16 << 20, HEADERS_SIZE = 4096 };
enum change_kind { SET, ADD, COPY_WORD, FLIP_BYTE, CHANGE_KINDS };
enum { CORE, PROGRAM, FILE_COUNT };

static struct arena lasting;
static struct subject {
    const uint8_t *bytes;
    int fd; /* a copy, in which the changes are made */
    ARRAY(uint32_t) offsets;
} subjects[FILE_COUNT];

static void load(struct subject *subject, const char *name)
{
    REQUIRE(getenv("FUZZ_CORES"));
    CLOSED_AT_EXIT int fd =
        open(arena_printf(&lasting, "%s/../go/%s", getenv("FUZZ_CORES"), name), O_RDONLY);
    uint8_t *bytes = arena_grow(&lasting, NULL, 0, LARGEST_FILE);
    ssize_t size = bytes ? file_read(fd, bytes, LARGEST_FILE) : -1;
    REQUIRE(size > 0 && size < LARGEST_FILE);
    *subject = (struct subject){.bytes = bytes, .fd = fuzz_file(bytes, size)};
    /* Other targets see to the headers, and to DWARF, which follows all that is loaded. */
    Elf *elf = elf_memory((char *)bytes, size);
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++)
        for (size_t at = roundup(MAX(part.p_offset, HEADERS_SIZE), WORD);
             part.p_type == PT_LOAD && !(part.p_flags & PF_X) &&
             at + WORD <= part.p_offset + part.p_filesz;
             at += WORD)
            REQUIRE(!bytes_load(bytes + at, WORD, false) ||
                    ARRAY_PUSH(&lasting, &subject->offsets, at));
    elf_end(elf);
    REQUIRE(subject->offsets.count);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    elf_version(EV_CURRENT);
    load(&subjects[CORE], "core");
    load(&subjects[PROGRAM], "prog");
    return 0;
}

static int open_program(void *context, const char *path, uint64_t start)
{
    (void)context, (void)start;
    return text_ends_with(path, "/prog") ? dup(subjects[PROGRAM].fd) : -1;
}

static void analyze(enum report_format format, bool is_unchanged)
{
    struct error error;
    const struct crash_request request = {.core = {.fd = subjects[CORE].fd, .name = "core"},
                                          .options.files.open_mapped = open_program};
    struct report_options options = REPORT_DEFAULT_OPTIONS;
    options.format = format;
    options.limits.elements = 16;
    options.source = false;
    struct crash crash;
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    REQUIRE(crash_open(&crash, &request, &options, &error));
    REQUIRE(!is_unchanged || crash.report.goroutine_count);
    REQUIRE(crash_write(&crash, stream, &error) && fclose(stream) == 0);
    REQUIRE(!memchr(text, '\033', size));
    free(text);
    CLOSED_AT_EXIT int slim = fuzz_file("", 0);
    if (format == FORMAT_TEXT)
        REQUIRE(slim_write(crash.report.core, &crash.report.core->memory,
                           &(struct slim_options){16 << 10, SLIM_ROOTS_FINDERS}, slim, &error));
    crash_close(&crash);
}

/* A change is a byte for the file and the kind, three for the word, and an operand. */
static void apply(const uint8_t *change, bool undoes)
{
    const struct subject *subject = &subjects[change[0] / CHANGE_KINDS % 4 ? CORE : PROGRAM];
    const uint32_t *offsets = subject->offsets.items;
    uint32_t offset = offsets[bytes_load(change + 1, 3, false) % subject->offsets.count];
    uint64_t old = bytes_load(subject->bytes + offset, WORD, false);
    uint64_t operand = bytes_load(change + 4, WORD, false);
    uint64_t values[CHANGE_KINDS] = {
        [SET] = operand,
        [ADD] = old + (int8_t)operand,
        [COPY_WORD] =
            bytes_load(subject->bytes + offsets[operand % subject->offsets.count], WORD, false),
        [FLIP_BYTE] = old ^ (operand & 0xff) << (operand >> 8) % WORD * 8};
    uint8_t word[WORD];
    bytes_store(word, WORD, false, undoes ? old : values[change[0] % CHANGE_KINDS]);
    REQUIRE(pwrite(subject->fd, word, WORD, offset) == WORD);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    enum { CHANGE_SIZE = 4 + WORD };
    size_t count = MIN(size / CHANGE_SIZE, MOST_CHANGES);
    for (size_t i = 0; i < count; i++)
        apply(bytes + i * CHANGE_SIZE, false);
    analyze(size % 2 ? FORMAT_TEXT : FORMAT_JSON, count == 0);
    for (size_t i = 0; i < count; i++)
        apply(bytes + i * CHANGE_SIZE, true);
    return 0;
}
