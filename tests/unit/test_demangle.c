#include "module/demangle.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>

TEST(names_are_bare)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"parse.isra.0.cold", "parse"},
        {"counter.12", "counter"},
        {"runtime.main", "runtime.main"},
        {"_Znot_mangled", "_Znot_mangled"},
        {"_ZN4shop4Cart8checkoutEi", "shop::Cart::checkout"},
        {"_ZNK4shop4Cart5totalEv.constprop.0", "shop::Cart::total"},
        {"_Z3maxIiET_S0_S0_", "max<int>"},
        {"_ZN4shop4nameB5cxx11Ev", "shop::name"},
        {"_ZZNK4shop4Cart5totalEPFviEENKUliE_clEi",
         "shop::Cart::total::{lambda(int)#1}::operator()"},
        {"_ZZZ3runvENKUlvE_clEvEN5Local2goEv", "run::{lambda()#1}::operator()::Local::go"},
        {"_Z4callIN12_GLOBAL__N_14TaskEEvv", "call<(anonymous namespace)::Task>"},
        {"_ZN12_GLOBAL__N_14hideEi", "(anonymous namespace)::hide"},
        {"_ZN4core9panicking5panic17h0123456789abcdefE.llvm.123", "core::panicking::panic"},
        {"_RNvNtCs1234_4shop4cart8checkout", "shop::cart::checkout"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
        assert_string_equal(demangle_name(&arena, cases[i][0]), cases[i][1]);
    assert_string_equal(demangle_type(&arena, "St13runtime_error"), "std::runtime_error");
    assert_string_equal(demangle_type(&arena, "PKc"), "char const*");
    arena_destroy(&arena);
}

TEST(a_name_that_doubles_with_each_parameter_is_left_alone)
{
    char symbol[1024] = "_Z1fI1AIiiE";
    for (const char *digit = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        snprintf(symbol + strlen(symbol), 16, "S0_IS%c_S%c_E", *digit, *digit);
    snprintf(symbol + strlen(symbol), 16, "Evv");
    struct arena arena = {0};
    assert_ptr_equal(demangle_name(&arena, symbol), symbol);
    assert_string_equal(demangle_name(&arena, "_Z1fI1AIiiES0_IS1_S1_EEvv"),
                        "f<A<int, int>, A<A<int, int>, A<int, int> > >");
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_bare),
        cmocka_unit_test(a_name_that_doubles_with_each_parameter_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
