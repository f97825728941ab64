#include "runtime/sanitizer/asan.h"
#include "runtime/sanitizer/report_text.h"
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 2000, MOST_VARIABLES = 6 };

static const char TAG_REPORT[] =
    "==7==ERROR: HWAddressSanitizer: tag-mismatch on address 0x1000 at pc 0x44\n"
    "READ of size 40 at 0x1000 tags: 2a/00 (ptr/mem) in thread T0\n"
    "Invalid access starting at offset 20\n"
    "    #0 0x44  (prog+0x44)\n    #1 0x88 in main\n\n    #0 0x99\n"
    "Memory tags around the buggy address (one tag corresponds to 16 bytes):\n"
    "  0xf0: 00  01  02  03 \n=>0xf4: 2a [00] ff  10 \n"
    "Tags for short granules around the buggy address:\n  0xf0: 77 [77]\n"
    "SUMMARY: HWAddressSanitizer: tag-mismatch (prog+0x44)\n";

TEST(every_byte_of_a_frame_goes_to_the_nearest_variable)
{
    struct arena arena = {0};
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        uint64_t starts[MOST_VARIABLES], ends[MOST_VARIABLES], end = 0;
        int count = 1 + (int)(random_next(&seed) % MOST_VARIABLES);
        char *text = arena_printf(&arena, "%d", count);
        for (int i = 0; i < count; i++) {
            starts[i] = end + 16 + random_next(&seed) % 32;
            ends[i] = end = starts[i] + 1 + random_next(&seed) % 100;
            /* Names can have spaces and colons, as "<unknown>" and C++'s do. */
            text = arena_printf(&arena, "%s %" PRIu64 " %" PRIu64 " 8 a: %d:10%d", text, starts[i],
                                end - starts[i], i, i);
        }
        uint64_t offset = random_next(&seed) % (end + 32);
        int nearest = 0;
        while (nearest + 1 < count && 2 * offset >= ends[nearest] + starts[nearest + 1])
            nearest++;
        struct extent found;
        assert_true(asan_parse_frame(text, offset, &arena, &found));
        assert_string_equal(found.name, arena_printf(&arena, "a: %d", nearest));
        assert_int_equal(found.start, starts[nearest]);
        assert_int_equal(found.start + found.size, ends[nearest]);
        assert_int_equal(found.line, 100 + nearest);
        assert_false(asan_parse_frame(text, end + 4096, &arena, &found));
        text[random_next(&seed) % strlen(text)] = '\0';
        assert_false(asan_parse_frame(text, offset, &arena, &found));
    }
    arena_destroy(&arena);
}

TEST(the_last_report_is_read_back_in_any_colour)
{
    struct arena arena = {0};
    uint64_t seed = 2;
    for (int round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        uint64_t start = random_next(&seed) >> 17, size = 1 + random_next(&seed) % 5000;
        bool writes = random_next(&seed) & 1, freed = random_next(&seed) & 1;
        const char *colour = random_next(&seed) & 1 ? "\033[1m\033[31m" : "";
        const char *text = arena_printf(
            &arena,
            "%s%s==9==ERROR: AddressSanitizer: some-kind on address 0x%" PRIx64
            " at pc 0x12 bp 0x1\n"
            "%s%s of size %" PRIu64 " at 0x1\n0x1 is located in 8-byte region [0x%" PRIx64
            ",0x%" PRIx64 ")\n"
            "%s%s by thread T0 here:\nSUMMARY: AddressSanitizer: some-kind a.c:1 in f\n",
            round % 2 ? TAG_REPORT : "", colour, start + size, colour, writes ? "WRITE" : "READ",
            size, start, start + size, colour, freed ? "freed" : "allocated");
        struct sanitizer_finding found;
        struct reported_block block;
        assert_true(sanitizer_parse_report(text, &arena, &found, &block));
        assert_string_equal(found.headline,
                            arena_printf(&arena,
                                         "AddressSanitizer: some-kind on address 0x%" PRIx64,
                                         start + size));
        assert_string_equal(found.kind, "some-kind");
        assert_int_equal(found.first_bad_byte, start + size);
        assert_int_equal(found.access, writes ? ACCESS_WRITE : ACCESS_READ);
        assert_int_equal(found.access_size, size);
        assert_int_equal(found.pc, 0x12);
        assert_int_equal(block.object.start, start);
        assert_int_equal(block.object.size, size);
        assert_int_equal(block.freed, freed);
        assert_null(strchr(found.report, '\033'));
    }
    arena_destroy(&arena);
}

TEST(a_tag_mismatch_has_its_tags_and_its_trace)
{
    struct arena arena = {0};
    struct sanitizer_finding found;
    struct reported_block block;
    struct tag_map map;
    assert_true(sanitizer_parse_report(TAG_REPORT, &arena, &found, &block));
    assert_int_equal(found.address, 0x2a00000000001000);
    assert_int_equal(found.first_bad_byte, 0x2a00000000001014);
    assert_true(sanitizer_parse_tags(found.report, 0x1014, &map));
    assert_int_equal(map.start, 0x1010 - 5 * 16);
    assert_int_equal(map.count, 8);
    assert_memory_equal(map.tags, "\x00\x01\x02\x03\x2a\x00\xff\x10", 8);

    const char *line = strstr(found.report, "Invalid access");
    uint64_t pc;
    assert_true(sanitizer_next_frame(&line, &pc) && pc == 0x44);
    assert_true(sanitizer_next_frame(&line, &pc) && pc == 0x88);
    assert_false(sanitizer_next_frame(&line, &pc));
    arena_destroy(&arena);
}

TEST(a_damaged_report_gives_one_line_or_nothing)
{
    static const char noise[] = "\n\033[]:# 0x=";
    struct arena arena = {0};
    uint64_t seed = 3;
    for (int round = 0; round < ROUNDS; round++, arena_reset(&arena)) {
        char *text = arena_strdup(&arena, TAG_REPORT);
        for (int i = 0; i < 4; i++)
            text[random_next(&seed) % (sizeof TAG_REPORT - 1)] =
                noise[random_next(&seed) % sizeof noise];
        struct sanitizer_finding found;
        struct reported_block block;
        struct tag_map map;
        if (!sanitizer_parse_report(text, &arena, &found, &block))
            continue;
        assert_null(strchr(found.headline, '\n'));
        assert_non_null(strstr(found.report, found.headline));
        if (sanitizer_parse_tags(found.report, 0x1000, &map))
            assert_true(0x1000 - map.start < map.count * 16);
    }
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_byte_of_a_frame_goes_to_the_nearest_variable),
        cmocka_unit_test(the_last_report_is_read_back_in_any_colour),
        cmocka_unit_test(a_tag_mismatch_has_its_tags_and_its_trace),
        cmocka_unit_test(a_damaged_report_gives_one_line_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
