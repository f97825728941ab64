#include "tests/unit/unit.h"

#include "base/array.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/output.h"
#include "base/text.h"
#include "target/memory.h"

#include <inttypes.h>

TEST(arrays_and_maps_keep_what_was_put_in)
{
    struct arena arena = {0};
    ARRAY(uint64_t) keys = {0};
    struct map map = {0};
    uint64_t seed = 1;
    for (uintptr_t i = 0; i < 20000; i++) {
        assert_true(ARRAY_PUSH(&arena, &keys, random_next(&seed) | 1));
        assert_true(map_put(&map, &arena, keys.items[i], (void *)(i + 1)));
    }
    for (uintptr_t i = 0; i < keys.count; i++) {
        assert_ptr_equal(map_get(&map, keys.items[i]), (void *)(i + 1));
        assert_null(map_get(&map, keys.items[i] - 1));
    }
    array_sort_by_key(keys.items, keys.count, sizeof *keys.items);
    assert_ptr_equal(array_find_at_or_before(keys.items, keys.count, 8, keys.items[77] + 1),
                     &keys.items[77]);
    assert_null(array_find_at_or_before(keys.items, keys.count, 8, 0));
    arena_destroy(&arena);
}

TEST(sorting_orders_keys_and_keeps_items_whole)
{
    enum { MOST = 3000 };
    static struct {
        uint64_t key, origin, check;
    } items[MOST];
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        size_t count = random_next(&seed) % (round % 2 ? MOST : 130);
        uint64_t mask = random_next(&seed) << round % 64 >> round / 4;
        for (size_t i = 0; i < count; i++) {
            items[i].key = random_next(&seed) & mask;
            items[i].origin = i;
            items[i].check = items[i].key ^ i;
        }
        array_sort_by_key(items, count, sizeof *items);
        bool seen[MOST] = {0};
        for (size_t i = 0; i < count; i++) {
            assert_true(i == 0 || items[i - 1].key <= items[i].key);
            assert_int_equal(items[i].check, items[i].key ^ items[i].origin);
            assert_false(seen[items[i].origin]);
            seen[items[i].origin] = true;
        }
    }
}

TEST(an_arena_shows_every_allocation_and_keeps_them_apart)
{
    struct arena arena = {0};
    uint64_t seed = 1;
    for (int life = 0; life < 2; life++) {
        struct {
            uint8_t *bytes;
            size_t size;
        } made[3000]; /* enough to fill several huge blocks */
        for (size_t i = 0; i < COUNT_OF(made); i++) {
            uint64_t before = arena_growth(&arena);
            made[i].size = 1 + random_next(&seed) % (i % 50 ? 6000 : 40000);
            made[i].bytes = arena_alloc(&arena, made[i].size, 1);
            assert_true(arena_growth(&arena) > before);
            assert_int_equal(made[i].bytes[0] | made[i].bytes[made[i].size - 1], 0);
            memset(made[i].bytes, (uint8_t)i, made[i].size);
        }
        for (size_t i = 0; i < COUNT_OF(made); i++)
            assert_true(made[i].bytes[0] == (uint8_t)i &&
                        made[i].bytes[made[i].size - 1] == (uint8_t)i);
        arena_reset(&arena);
    }
    arena_destroy(&arena);
}

TEST(an_impossible_allocation_marks_the_arena)
{
    struct arena arena = {0};
    assert_null(arena_alloc(&arena, SIZE_MAX / 2, 4));
    arena_reset(&arena);
    assert_true(arena.failed);
    arena_destroy(&arena);
}

TEST(a_cursor_reads_both_byte_orders_and_stops_at_the_end)
{
    static const uint8_t bytes[] = {0xff, 0x02, 0x03, 0xe5, 0x8e, 0x26, 0x7f, 0x80};
    struct cursor big = cursor_over(bytes, sizeof bytes, true);
    struct cursor little = cursor_over(bytes, sizeof bytes, false);
    assert_int_equal(cursor_signed(&big, 3), -0xfdfd);
    assert_int_equal(cursor_unsigned(&little, 3), 0x0302ff);
    assert_int_equal(cursor_uleb128(&little), 624485);
    assert_int_equal(cursor_sleb128(&little), -1);
    assert_false(little.failed);
    assert_int_equal(cursor_uleb128(&little), 0);
    assert_true(little.failed);
    assert_null(cursor_string(&big));
}

TEST(numbers_are_formatted_as_printf_does)
{
    struct arena arena = {0};
    uint64_t seed = 2;
    for (int i = 0; i < 5000; i++) {
        uint64_t number = random_next(&seed) >> i % 64;
        struct output out = output_to_string(&arena);
        output_hex(&out, number);
        output_printf(&out, "%*s", i % 200, "");
        output_signed(&out, (int64_t)number);
        assert_string_equal(output_string(&out), arena_printf(&arena, "0x%" PRIx64 "%*s%" PRId64,
                                                              number, i % 200, "", number));
        arena_reset(&arena);
    }
    arena_destroy(&arena);
}

TEST(untrusted_text_cannot_act_on_a_terminal)
{
    struct arena arena = {0};
    assert_string_equal(text_printable(&arena, "a\033[2J\n\xc2\x9b\xff\xc3\xa9"),
                        "a\\x1b[2J\\n\\xc2\\x9b\\xff\xc3\xa9");
    assert_string_equal(text_escape(&arena, "\"\0\\", 3, true), "\\\"\\x00\\\\");
    size_t size = 6;
    assert_string_equal(text_to_utf8(&arena, "\xc3\xa9\xed\xa0\x80!", &size),
                        "\xc3\xa9\\xed\\xa0\\x80!");
    assert_int_equal(size, 15);
    arena_destroy(&arena);
}

/* 20,000 letters and a NUL, then ten letters at the end of known memory. */
static size_t read_letters(void *context __attribute__((unused)), uint64_t address, void *out,
                           size_t size)
{
    size_t count = 0;
    for (; count < size && address + count <= 20010; count++)
        ((char *)out)[count] = address + count == 20000 ? '\0' : 'x';
    return count;
}

TEST(strings_end_at_a_nul_a_limit_or_unknown_memory)
{
    struct arena arena = {0};
    struct memory memory = {.read = read_letters};
    bool complete;
    assert_int_equal(strlen(memory_read_string(&memory, &arena, 0, 20000, &complete)), 20000);
    assert_true(complete);
    assert_int_equal(strlen(memory_read_string(&memory, &arena, 0, 19999, &complete)), 19999);
    assert_false(complete);
    assert_int_equal(strlen(memory_read_string(&memory, &arena, 20001, 99, &complete)), 10);
    assert_false(complete);
    assert_string_equal(memory_read_string(&memory, &arena, 20000, 99, NULL), "");
    assert_null(memory_read_string(&memory, &arena, 30000, 99, NULL));
    arena_destroy(&arena);
}

TEST(numbers_are_written_as_printf_writes_them)
{
    char ours[TEXT_NUMBER_SIZE], expected[TEXT_NUMBER_SIZE];
    /* The count of digits comes from the count of bits, so try each side of a change in either. */
    for (uint64_t base = 2; base <= 10; base += 8)
        for (uint64_t power = 1, exponent = 0; exponent <= 64; power *= base, exponent++)
            for (uint64_t number = power - 1; number != power + 2; number++) {
                *text_put_unsigned(ours, number) = '\0';
                snprintf(expected, sizeof expected, "%" PRIu64, number);
                assert_string_equal(ours, expected);
            }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_and_maps_keep_what_was_put_in),
        cmocka_unit_test(sorting_orders_keys_and_keeps_items_whole),
        cmocka_unit_test(an_arena_shows_every_allocation_and_keeps_them_apart),
        cmocka_unit_test(an_impossible_allocation_marks_the_arena),
        cmocka_unit_test(a_cursor_reads_both_byte_orders_and_stops_at_the_end),
        cmocka_unit_test(numbers_are_formatted_as_printf_does),
        cmocka_unit_test(untrusted_text_cannot_act_on_a_terminal),
        cmocka_unit_test(numbers_are_written_as_printf_writes_them),
        cmocka_unit_test(strings_end_at_a_nul_a_limit_or_unknown_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
