#include "report/json_view.h"
#include "unit.h"

#include <json.h>

static void add_random_value(struct output *out, unsigned depth, uint64_t *seed)
{
    static const char *const scalars[] = {"0",
                                          "-12",
                                          "3.5e+2",
                                          "true",
                                          "false",
                                          "null",
                                          "\"\"",
                                          "\"a b\"",
                                          "\"\\\\\"",
                                          "\"\\\"],\\\\\\\"\"",
                                          "\"\\u00e9\\ud83d\\ude00\\u0000\\n\""};
    static const char *const spaces[] = {"", "", " ", "\r\n\t"};
    uint64_t kind = depth ? random_next(seed) % 4 : 0;
    output_text(out, spaces[random_next(seed) % 4]);
    if (kind < 2) {
        output_text(out, scalars[random_next(seed) % COUNT_OF(scalars)]);
        return;
    }
    output_char(out, "[{"[kind - 2]);
    for (uint8_t i = 0, count = random_next(seed) % 5; i < count; i++) {
        output_printf(out, "%s%s", i ? "," : "", spaces[random_next(seed) % 4]);
        if (kind == 3)
            output_printf(out, "\"k%d\"%s:", i, spaces[random_next(seed) % 4]);
        add_random_value(out, depth - 1, seed);
    }
    output_printf(out, "%s%c", spaces[random_next(seed) % 4], "]}"[kind - 2]);
}

static void assert_same(struct json_view view, json_object *tree, struct arena *arena)
{
    size_t size;
    if (json_object_is_type(tree, json_type_array)) {
        assert_int_equal(json_count(view), json_object_array_length(tree));
        for (size_t i = 0; i < json_count(view); i++)
            assert_same(json_element(view, i), json_object_array_get_idx(tree, i), arena);
    } else if (json_object_is_type(tree, json_type_object)) {
        json_object_object_foreach(tree, key, member)
        {
            assert_same(json_get(view, key), member, arena);
        }
        assert_null(json_get(view, "k").at);
    } else if (json_object_is_type(tree, json_type_string)) {
        const char *bytes = json_bytes(view, arena, &size);
        assert_int_equal(size, json_object_get_string_len(tree));
        assert_memory_equal(bytes, json_object_get_string(tree), size);
    } else if (json_object_is_type(tree, json_type_int)) {
        assert_int_equal(json_integer(view), json_object_get_int(tree));
    } else {
        assert_int_equal(json_is_true(view), json_object_is_type(tree, json_type_boolean) &&
                                                 json_object_get_boolean(tree));
    }
}

static enum json_verdict verdict_on(const char *text, size_t size, struct arena *arena,
                                    struct json_view *view)
{
    const char *copy = arena_copy(arena, text, size);
    return json_view_open(copy, copy + size, arena, view);
}

TEST(it_reads_what_json_c_reads)
{
    uint64_t seed[] = {1};
    for (int round = 0; round < 500; round++) {
        struct arena arena = {0};
        struct output text = output_to_string(&arena), compact = text;
        struct json_view view, ignored;
        output_char(&text, '[');
        add_random_value(&text, 4, seed);
        output_char(&text, ']');
        json_object *tree = json_tokener_parse(output_string(&text));
        assert_int_equal(verdict_on(text.bytes, text.size, &arena, &view), JSON_WHOLE);
        assert_int_equal(json_size(view), text.size);
        assert_same(view, tree, &arena);
        json_write_compact(view, &compact);
        assert_null(strpbrk(output_string(&compact), "\r\n\t"));
        assert_int_equal(verdict_on(compact.bytes, compact.size, &arena, &view), JSON_WHOLE);
        assert_same(view, tree, &arena);
        assert_int_equal(verdict_on(text.bytes, random_next(seed) % text.size, &arena, &ignored),
                         JSON_UNFINISHED);
        json_object_put(tree);
        arena_destroy(&arena);
    }
}

TEST(it_refuses_what_is_not_json)
{
    static const char *const texts[] = {"[1,]",  "[,1]", "[1 2]",     "{\"a\" 1}",     "{1:1}",
                                        "[01]",  "[1.]", "[\"\\x\"]", "[\"\\u12g4\"]", "[\"a\nb\"]",
                                        "[tru]", "[}",   "{\"a\":]"};
    struct arena arena = {0};
    struct json_view view;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(verdict_on(texts[i], strlen(texts[i]), &arena, &view), JSON_INVALID);
    char deep[1000];
    memset(deep, '[', sizeof deep);
    assert_int_equal(verdict_on(deep, sizeof deep, &arena, &view), JSON_TOO_DEEP);
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_reads_what_json_c_reads),
                                       cmocka_unit_test(it_refuses_what_is_not_json)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
