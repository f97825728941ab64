/* The search for the culprit, through any code and DWARF. The input is an architecture, and changes
 * to the program of that architecture's demo core: each a section, a place in it and some bytes. */
#include "api/pipeline.h"
#include "base/file.h"
#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <gelf.h>

enum { LARGEST_PROGRAM = 1 << 20 };

static bool find_section(Elf *elf, const char *name, GElf_Shdr *out)
{
    size_t names;
    REQUIRE(elf_getshdrstrndx(elf, &names) == 0);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, out) && strcmp(elf_strptr(elf, names, out->sh_name), name) == 0)
            return out->sh_size != 0;
    return false;
}

static int changed_program(const char *target, struct cursor *changes)
{
    static const char *const sections[] = {".text", ".text", ".text", ".debug_loclists"};
    static char original[LARGEST_PROGRAM], changed[LARGEST_PROGRAM];
    char path[64];
    snprintf(path, sizeof path, "corpus/cores/%s/demo", target);
    CLOSED_AT_EXIT int fd = file_open_regular(FILE_NO_ROOT, path);
    ssize_t size = file_read_at(fd, 0, original, sizeof original);
    REQUIRE(size > 0 && elf_version(EV_CURRENT) != EV_NONE);
    memcpy(changed, original, size);
    Elf *elf = elf_memory(original, size);
    while (cursor_remaining(changes) && !changes->failed) {
        uint64_t choice = cursor_unsigned(changes, 1), place = cursor_unsigned(changes, 2);
        GElf_Shdr section;
        if (!find_section(elf, sections[choice % COUNT_OF(sections)], &section))
            continue;
        for (uint64_t i = 0; i <= choice / COUNT_OF(sections) % 8; i++)
            changed[section.sh_offset + (place + i) % section.sh_size] =
                (char)cursor_unsigned(changes, 1);
    }
    elf_end(elf);
    return fuzz_file(changed, size);
}

static int open_program(void *context, const char *path, uint64_t start)
{
    (void)path, (void)start;
    return fcntl(*(const int *)context, F_DUPFD_CLOEXEC, 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor input = cursor_over(bytes, size, false);
    const char *target = fuzz_arch(cursor_unsigned(&input, 1))->name;
    char path[64];
    snprintf(path, sizeof path, "corpus/cores/%s/demo.core.zst", target);
    CLOSED_AT_EXIT int program = changed_program(target, &input);
    struct arena arena = {0};
    struct error error;
    struct crash_request request = {
        .options.files = {.open_mapped = open_program, .open_mapped_context = &program}};
    REQUIRE(input_open_path(path, &request.options.files.progress, &arena, &request.core, &error));
    struct crash crash;
    REQUIRE(crash_open(&crash, &request, &REPORT_DEFAULT_OPTIONS, &error));
    const struct culprit *culprit = &crash.diagnosis.culprit;
    REQUIRE(!culprit->kind ||
            (culprit->value && (culprit->expression.text || culprit->register_name)));
    REQUIRE(size > 1 || culprit->expression.text);
    crash_close(&crash);
    file_close(&request.core.fd);
    arena_destroy(&arena);
    return 0;
}
