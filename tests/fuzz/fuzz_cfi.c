/* The decoder of call frame information, through both listings.
 * The input is a byte for the architecture and the kind of section, and then the section. */
#include "report/cfi_report.h"
#include "tests/fuzz/fuzz.h"

enum { IS_EH_FRAME = 4, IS_RELOCATABLE = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct cfi_relocation relocations[] = {{0x1c, 0x40}, {0x20, UINT64_MAX}};
    if (size == 0)
        return 0;
    const struct cfi_section section = {.name = *bytes & IS_EH_FRAME ? ".eh_frame" : ".debug_frame",
                                        .is_eh_frame = *bytes & IS_EH_FRAME,
                                        .arch = fuzz_arch(*bytes),
                                        .bytes = bytes + 1,
                                        .size = size - 1,
                                        .address = FUZZ_ADDRESS,
                                        .relocations = relocations,
                                        .relocation_count =
                                            *bytes & IS_RELOCATABLE ? COUNT_OF(relocations) : 0};
    struct arena arena = {0}, scratch = {0};
    struct output out = output_to_string(&arena);
    struct cfi_writer writer = {.out = &out, .arch = section.arch, .scratch = &scratch};
    cfi_write_entries_json(&writer, &section, 1);
    fuzz_require_json(out.bytes, out.size);
    out.size = 0;
    cfi_write_entries_text(&writer, &section, 1);
    REQUIRE(!out.size || !memchr(out.bytes, '\033', out.size));
    arena_destroy(&scratch);
    arena_destroy(&arena);
    return 0;
}
