#include "tests/unit/unit.h"

#include "report/json_stream.h"

/* Strings are checked a block at a time, so every place in and after a block is tried. */
TEST(a_byte_that_needs_escaping_is_found_anywhere)
{
    struct arena arena = {0};
    for (size_t size = 1; size <= 26; size++) {
        for (size_t at = 0; at < size; at++) {
            for (int byte = 0; byte <= UINT8_MAX; byte++) {
                char *text = memset(arena_alloc(&arena, size, 1), 'a', size);
                text[at] = (char)byte;
                struct output out = output_to_string(&arena);
                json_stream_quote(&out, text, size);
                bool is_plain = byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
                assert_int_equal(out.bytes[1 + at], is_plain ? byte : '\\');
                assert_int_equal(out.size == size + 2, is_plain);
                arena_reset(&arena);
            }
        }
    }
    arena_destroy(&arena);
}

TEST(unicode_controls_and_line_breaks_are_escaped)
{
    struct arena arena = {0};
    struct output out = output_to_string(&arena);
    const char text[] = "\xc2\x9b[J\xc2\x85\u00a0\u2027\u2028\u2029";
    json_stream_quote(&out, text, strlen(text));
    assert_string_equal(output_string(&out), "\"\\u009b[J\\u0085\u00a0\u2027\\u2028\\u2029\"");
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_byte_that_needs_escaping_is_found_anywhere),
        cmocka_unit_test(unicode_controls_and_line_breaks_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
