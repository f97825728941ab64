/* What the sanitizers leave in a core as text: their reports, and descriptions of frames. */
#include "runtime/sanitizer/asan.h"
#include "runtime/sanitizer/report_text.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    char *text = strndup((const char *)bytes, size);
    struct sanitizer_finding finding = {0};
    struct reported_block block = {0};
    if (sanitizer_parse_report(text, &arena, &finding, &block)) {
        const char *const strings[] = {finding.tool, finding.kind, finding.headline,
                                       finding.report};
        for (size_t i = 0; i < COUNT_OF(strings); i++)
            fuzz_touch(strings[i]);
        REQUIRE(!finding.headline || !strchr(finding.headline, '\n'));
    }
    struct tag_map tags = {0};
    uint64_t pc;
    sanitizer_parse_tags(text, FUZZ_ADDRESS, &tags);
    for (const char *rest = text; sanitizer_next_frame(&rest, &pc);)
        REQUIRE(rest > text && rest <= text + strlen(text));
    const uint64_t offsets[] = {0, 40, size * size, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        struct extent object = {0};
        if (asan_parse_frame(text, offsets[i], &arena, &object))
            fuzz_touch(object.name);
    }
    REQUIRE(!arena.failed);
    free(text);
    arena_destroy(&arena);
    return 0;
}
