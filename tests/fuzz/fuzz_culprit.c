/* The search for the culprit, through any code. The input is an architecture, and changes to the
 * code before the fault in that architecture's demo core: each a distance, a size and the bytes. */
#include "base/file.h"
#include "tests/fuzz/support_crash.h"

enum { LARGEST_CORE = 1 << 20, LONGEST_CHANGE = 16 };

/* The demo is so small that its code lies in the page of headers that the kernel dumps. */
static int changed_core(int original, struct cursor *changes, struct arena *arena)
{
    static char bytes[LARGEST_CORE];
    struct registers registers;
    ssize_t size = file_read_at(original, 0, bytes, sizeof bytes);
    const struct core *core = fuzz_core_open(original, arena);
    REQUIRE(size < LARGEST_CORE && core &&
            core->arch->load_registers(&core->threads.items->notes, &registers));
    const struct segment *code = core_segment_at(core, registers.pc);
    REQUIRE(code && registers.pc - code->start + LONGEST_CHANGE < code->present &&
            registers.pc - code->start > UINT8_MAX);
    char *fault = bytes + code->file_offset + (registers.pc - code->start);
    while (cursor_remaining(changes) && !changes->failed) {
        char *at = fault - cursor_unsigned(changes, 1);
        for (uint64_t left = 1 + cursor_unsigned(changes, 1) % LONGEST_CHANGE; left; left--)
            *at++ = (char)cursor_unsigned(changes, 1);
    }
    return fuzz_file(bytes, size);
}

static int open_program(void *context, const char *path, uint64_t start)
{
    (void)path, (void)start;
    return file_open_regular(FILE_NO_ROOT, context);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_traces_comparisons = false;
    struct cursor input = cursor_over(bytes, size, false);
    struct arena arena = {0};
    struct error error;
    char *program =
        arena_printf(&arena, "corpus/cores/%s/demo", fuzz_arch(cursor_unsigned(&input, 1))->name);
    struct crash_request request = {
        .options.files = {.open_mapped = open_program, .open_mapped_context = program}};
    REQUIRE(input_open_path(arena_printf(&arena, "%s.core.zst", program),
                            &request.options.files.progress, &arena, &request.core, &error));
    CLOSED_AT_EXIT int original = request.core.fd;
    request.core.fd = changed_core(original, &input, &arena);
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
