#include "tests/unit/unit.h"

#include "base/short_name.h"

#define LONG "std::basic_string<char, std::char_traits<char>, std::allocator<char> >"

TEST(only_long_template_arguments_of_long_names_are_dropped)
{
    static const char *const cases[][2] = {
        {"std::vector<std::pair<int, long long> >::at", NULL},
        {"std::map<" LONG ", int>::emplace<int>", "std::map<...>::emplace<int>"},
        {"Box<" LONG ">::operator<<", "Box<...>::operator<<"},
        {"Box<" LONG ">::operator->", "Box<...>::operator->"},
        {"<Box<" LONG "> as Drop>::drop", "<Box<...> as Drop>::drop"},
        {"call<fn() -> " LONG ">", "call<...>"},
        {"never_closed<" LONG, NULL},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(short_name_of(cases[i][0], &arena),
                            cases[i][1] ? cases[i][1] : cases[i][0]);
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_long_template_arguments_of_long_names_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
