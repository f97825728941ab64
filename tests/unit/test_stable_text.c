#include "base/array.h"
#include "process/stable_text.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static void names_lose_what_compilers_spell_differently(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"shop::Cart::checkout", "shop::Cart::checkout"},
        {"Box<long int, std::less<long int> >::get<3>", "Box::get"},
        {"(anonymous namespace)::parse[abi:cxx11]", "parse"},
        {"run(std::string const&)::{lambda(int)#2}::operator()", "run::operator()"},
        {"run::$_0::operator()", "run::operator()"},
        {"Money::operator<", "Money::operator<"},
        {"Money::operator<< <int>", "Money::operator<<"},
        {"operator_table::find", "operator_table::find"},
        {"<shop::Cart<T> as core::fmt::Debug>::fmt", "shop::Cart::fmt"},
        {"shop::main::{{closure}}", "shop::main"},
        {"<<<", "<<<"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_string_equal(stable_name(&arena, pairs[i][0]), pairs[i][1]);
    arena_destroy(&arena);
}

static void rust_methods_have_one_spelling(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        {"shop::Parser::new", "<shop::Parser>::new", "shop::Parser::new"},
        {"shop::Cart<T>::total", "<shop::Cart<u8>>::total::<i32>", "shop::Cart::total"},
        {"shop::io::<impl shop::Cart>::save", "<shop::Cart>::save", "shop::Cart::save"},
        {"shop::<impl core::convert::From<shop::Id> for alloc::vec::Vec<u8>>::from",
         "<alloc::vec::Vec<u8> as core::convert::From<shop::Id>>::from",
         "alloc::vec::Vec::From::from"},
        {"shop::Cart::run::{{closure}}", "<shop::Cart>::run::{closure#0}", "shop::Cart::run"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        for (size_t mangling = 0; mangling < 2; mangling++)
            assert_string_equal(stable_rust_name(&arena, rows[i][mangling]), rows[i][2]);
    arena_destroy(&arena);
}

static void messages_lose_their_data(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"tenant 812 is at -1.5 of 0x7fe0, id a3f9", "tenant # is at # of #, id #"},
        {"can't open \"a.txt\" or 'b'\nsecond line", "can't open '' or ''"},
        {"unclosed \"quote", "unclosed \"quote"},
        {"", ""},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_string_equal(stable_message(&arena, pairs[i][0]), pairs[i][1]);
    arena_destroy(&arena);
}

static void any_text_is_safe_and_loses_its_digits(void **state)
{
    (void)state;
    static const char alphabet[] = "<>(){}[]:$'\" as-.,1operator";
    struct arena arena = {0};
    unsigned seed = 1;
    for (int round = 0; round < 5000; round++, arena_reset(&arena)) {
        char text[24] = {0};
        for (int i = rand_r(&seed) % (int)sizeof text; i-- > 0;)
            text[i] = alphabet[rand_r(&seed) % (sizeof alphabet - 1)];
        assert_in_range(strlen(stable_name(&arena, text)), 0, 2 * strlen(text));
        assert_non_null(stable_rust_name(&arena, text));
        assert_null(strchr(stable_message(&arena, text), '1'));
    }
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_what_compilers_spell_differently),
        cmocka_unit_test(rust_methods_have_one_spelling),
        cmocka_unit_test(messages_lose_their_data),
        cmocka_unit_test(any_text_is_safe_and_loses_its_digits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
