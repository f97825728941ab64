/* Numbers and type names as text. Floats are held against the C library's reading of them. */
#include "unit.h"

#include "base/cursor.h"
#include "value/decimal.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const bool host_is_big_endian = __BYTE_ORDER == __BIG_ENDIAN;

static const char *float_text(const void *bytes, enum float_format format, bool big_endian)
{
    static char text[DECIMAL_TEXT_SIZE + 1];
    *decimal_put_float(text, bytes, format, big_endian) = '\0';
    return text;
}

static const char *double_text(double number)
{
    return float_text(&number, FLOAT_BINARY64, host_is_big_endian);
}

static const char *wide_text(uint64_t high, uint64_t low, enum float_format format)
{
    uint8_t bytes[16];
    bytes_store(bytes, 8, false, low);
    bytes_store(bytes + 8, 8, false, high);
    return float_text(bytes, format, false);
}

static int significant_digits(const char *text)
{
    int count = 0, zeros = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        zeros = *text == '0' ? zeros + 1 : *text == '.' ? zeros : 0;
    }
    return count - zeros;
}

static long double read_back(const char *text, enum float_format format)
{
    return format == FLOAT_BINARY32   ? strtof(text, NULL)
           : format == FLOAT_BINARY64 ? strtod(text, NULL)
                                      : strtold(text, NULL);
}

static void assert_shortest(long double number, const void *bytes, enum float_format format)
{
    if (!isfinite(number))
        return;
    char shorter[64];
    const char *text = float_text(bytes, format, host_is_big_endian);
    int digits = significant_digits(text);
    assert_in_range(snprintf(shorter, sizeof shorter, "%.*Lg", digits - 1, number), 1, 63);
    if (read_back(text, format) != number || (digits > 1 && read_back(shorter, format) == number))
        fail_msg("%La is shown as %s", number, text);
}

TEST(floats_read_back_and_have_no_digit_to_spare)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        union {
            uint64_t bits;
            double wide;
            float narrow;
        } any = {random_next(&seed)};
        double decimal = (double)(any.bits >> (i % 64)) / pow(10, i % 23),
               power = ldexp(1, i % 2098 - 1074);
        float narrow_decimal = (float)decimal;
        assert_shortest(any.wide, &any, FLOAT_BINARY64);
        assert_shortest(any.narrow, &any, FLOAT_BINARY32);
        assert_shortest(decimal, &decimal, FLOAT_BINARY64);
        assert_shortest(power, &power, FLOAT_BINARY64);
        assert_shortest(narrow_decimal, &narrow_decimal, FLOAT_BINARY32);
    }
}

TEST(the_hosts_long_double_reads_back)
{
    uint64_t seed = 2;
    enum float_format format = LDBL_MANT_DIG == 64    ? FLOAT_X87
                               : LDBL_MANT_DIG == 113 ? FLOAT_BINARY128
                                                      : FLOAT_BINARY64;
    for (int i = 0; i < 300; i++) {
        int exponent = (int)(random_next(&seed) % 32900) - 16520;
        long double number = ldexpl((long double)random_next(&seed) / 3, exponent);
        assert_shortest(number, &number, format);
    }
}

TEST(floats_are_written_as_printf_would)
{
    assert_string_equal(double_text(-0.0), "-0");
    assert_string_equal(double_text(1500), "1500");
    assert_string_equal(double_text(0.0001), "0.0001");
    assert_string_equal(double_text(0.00001), "1e-05");
    assert_string_equal(double_text(1e16), "10000000000000000");
    assert_string_equal(double_text(1e23), "1e+23");
    assert_string_equal(double_text(0.1 + 0.2), "0.30000000000000004");
    assert_string_equal(double_text(DBL_TRUE_MIN), "5e-324");
    assert_string_equal(double_text(-INFINITY), "-inf");
    assert_string_equal(double_text(NAN), "nan");
}

TEST(formats_that_the_host_may_lack)
{
    assert_string_equal(wide_text(0, 0x7bff, FLOAT_BINARY16), "65500");
    assert_string_equal(wide_text(0, 0x0001, FLOAT_BINARY16), "6e-08");
    assert_string_equal(wide_text(0, 0x4049, FLOAT_BRAIN16), "3.14");
    assert_string_equal(wide_text(0xbffb, 0xcccccccccccccccd, FLOAT_X87), "-0.1");
    assert_string_equal(wide_text(0x7fff, 0x8000000000000000, FLOAT_X87), "inf");
    assert_string_equal(wide_text(0x3fff, 0x4000000000000000, FLOAT_X87), "nan");
    assert_string_equal(wide_text(0x3ffb999999999999, 0x999999999999999a, FLOAT_BINARY128), "0.1");
    assert_string_equal(wide_text(0, 1, FLOAT_BINARY128), "6e-4966");
    assert_string_equal(wide_text(0x7ffeffffffffffff, UINT64_MAX, FLOAT_BINARY128),
                        "1.189731495357231765085759326628007e+4932");
}

TEST(integers_of_128_bits)
{
    char text[DECIMAL_TEXT_SIZE + 1];
    uint8_t bytes[16] = {0x80};
    *decimal_put_integer(text, bytes, 16, true, true) = '\0';
    assert_string_equal(text, "-170141183460469231731687303715884105728");
    *decimal_put_integer(text, bytes, 16, false, true) = '\0';
    assert_string_equal(text, "128");
    memset(bytes, 0xff, sizeof bytes);
    *decimal_put_integer(text, bytes, 16, false, false) = '\0';
    assert_string_equal(text, "340282366920938463463374607431768211455");
    *decimal_put_integer(text, bytes, 16, false, true) = '\0';
    assert_string_equal(text, "-1");
}

TEST(only_default_template_arguments_are_dropped)
{
    static const char *const names[][2] = {
        {"std::__1::map<int, long, std::__1::less<int>, "
         "std::__1::allocator<std::__1::pair<const int, long> > > *",
         "std::map<int, long> *"},
        {"const std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > &",
         "const std::string &"},
        {"std::set<int, std::less<void>, std::allocator<int> >", "std::set<int, std::less<void>>"},
        {"pool<int, std::allocator<int> >", "pool<int, std::allocator<int>>"},
        {"std::vector<>>, <", "std::vector<>>, <"},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(type_name_shorten(&arena, names[i][0]), names[i][1]);
    arena_destroy(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(floats_read_back_and_have_no_digit_to_spare),
        cmocka_unit_test(the_hosts_long_double_reads_back),
        cmocka_unit_test(floats_are_written_as_printf_would),
        cmocka_unit_test(formats_that_the_host_may_lack),
        cmocka_unit_test(integers_of_128_bits),
        cmocka_unit_test(only_default_template_arguments_are_dropped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
