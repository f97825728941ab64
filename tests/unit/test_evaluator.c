/* The expression evaluator and the assembly of objects, on every target. */
#include "backends/backends.h"
#include "dwarf/expression.h"
#include "dwarf/location.h"
#include "tests/unit/unit.h"

#include <elf.h>

#define OPS(...) (const Dwarf_Op[]){__VA_ARGS__}, COUNT_OF(((const Dwarf_Op[]){__VA_ARGS__}))
#define OP(name, ...)                                                                              \
    {                                                                                              \
        .atom = DW_OP_##name, __VA_ARGS__                                                          \
    }
#define CONSTANT(value) OP(constu, (uint64_t)(value))

enum { MEMORY_START = 0x1000, MEMORY_END = 0x1100, CFA = 0x1080 };
enum { S390_F0 = 16 };

/* Each byte holds the low byte of its address. */
static size_t read_memory(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    size_t count = 0;
    for (; count < size && address >= MEMORY_START && address < MEMORY_END; address++)
        ((uint8_t *)out)[count++] = (uint8_t)address;
    return count;
}

static struct arena arena;
static const struct arch *arch;
static struct memory memory;
static struct registers registers;

static void set_register(unsigned dwarf_number, uint64_t value)
{
    registers_set(&registers, arch->registers[dwarf_number].slot, value);
}

/* Register 2 is known, and register 3 is not. */
static void use_target(unsigned machine, unsigned word_size)
{
    struct error error;
    arch = backends_find(machine, word_size, machine == EM_S390, &error);
    memory = (struct memory){read_memory, NULL, word_size, arch->big_endian};
    registers = (struct registers){0};
    set_register(2, word_size == 8 ? 0x1122334455667788 : 0x55667788);
}

static enum value_status status_of(const Dwarf_Op *ops, size_t count)
{
    uint64_t result;
    return expression_evaluate_cfi(arch, &memory, &registers, CFA, ops, count, &result);
}

static uint64_t value_of(const Dwarf_Op *ops, size_t count)
{
    uint64_t result = 0;
    assert_int_equal(expression_evaluate_cfi(arch, &memory, &registers, CFA, ops, count, &result),
                     VALUE_OK);
    return result;
}

static enum value_status locate(const Dwarf_Op *ops, size_t count, size_t size, struct storage *out)
{
    struct debug_info debug = {.arena = &arena, .arch = arch, .memory = &memory};
    struct activation activation = {.cfa = CFA, .registers = registers_save(&registers, &arena)};
    struct variable_location location = {.kind = LOCATION_COMPUTED,
                                         .expression = {.ops = ops, .count = count}};
    return variable_locate(&debug, &(struct variable){.location = &location}, &activation, size,
                           &arena, out);
}

static void assert_object(const Dwarf_Op *ops, size_t count, size_t size, const char *bytes,
                          const char *known)
{
    struct storage storage;
    assert_int_equal(locate(ops, count, size, &storage), VALUE_OK);
    assert_memory_equal(storage.bytes, bytes, size);
    if (known)
        assert_memory_equal(storage.known, known, size);
    else
        assert_null(storage.known);
}

TEST(the_stack_is_shuffled_as_the_standard_says)
{
    use_target(EM_X86_64, 8);
    assert_int_equal(value_of(OPS(OP(lit1), OP(lit2), OP(lit3), OP(rot))), 2);
    assert_int_equal(value_of(OPS(OP(lit1), OP(lit2), OP(lit3), OP(rot), OP(pick, 2))), 3);
    assert_int_equal(value_of(OPS(OP(lit1), OP(lit5), OP(swap), OP(minus))), 4);
    assert_int_equal(value_of(OPS(OP(lit1), OP(lit5), OP(over), OP(dup), OP(drop))), 1);
    assert_int_equal(value_of(OPS(OP(call_frame_cfa), OP(plus_uconst, 8), OP(stack_value))),
                     CFA + 8);
}

TEST(memory_is_read_in_the_targets_order_and_width)
{
    use_target(EM_AARCH64, 8);
    assert_int_equal(value_of(OPS(CONSTANT(0x1001), OP(deref))), 0x0807060504030201);
    use_target(EM_S390, 4);
    assert_int_equal(value_of(OPS(CONSTANT(0x80001001), OP(deref))), 0x01020304);
    assert_int_equal(value_of(OPS(CONSTANT(0x1001), OP(deref_size, 2))), 0x0102);
    assert_int_equal(value_of(OPS(OP(breg2, -0x55667789))), 0xffffffff);
    assert_int_equal(status_of(OPS(CONSTANT(MEMORY_END - 1), OP(deref))), VALUE_UNAVAILABLE);
    assert_int_equal(status_of(OPS(OP(breg3))), VALUE_UNAVAILABLE);
}

TEST(loops_run_but_not_for_ever)
{
    use_target(EM_X86_64, 8);
    /* Doubles 1 five times. */
    assert_int_equal(
        value_of(OPS(OP(lit1, .offset = 0), OP(lit5, .offset = 1), OP(swap, .offset = 2),
                     OP(dup, .offset = 3), OP(plus, .offset = 4), OP(swap, .offset = 5),
                     OP(lit1, .offset = 6), OP(minus, .offset = 7), OP(dup, .offset = 8),
                     OP(bra, -10, .offset = 9), OP(drop, .offset = 12))),
        32);
    assert_int_equal(status_of(OPS(OP(skip, -3))), VALUE_UNSUPPORTED);
    assert_int_equal(status_of(OPS(OP(lit0), OP(skip, -4, .offset = 1))), VALUE_UNSUPPORTED);
    assert_int_equal(status_of(OPS(OP(lit0), OP(skip, -2, .offset = 1))), VALUE_UNSUPPORTED);
    assert_int_equal(status_of(OPS(OP(lit1), OP(lit0), OP(div))), VALUE_UNSUPPORTED);
    assert_int_equal(status_of(OPS(OP(lit1), OP(plus))), VALUE_UNSUPPORTED);
}

static void check_arithmetic(uint64_t a, uint64_t b, unsigned bits)
{
    uint64_t mask = UINT64_MAX >> (64 - bits);
    a &= mask, b &= mask;
    int64_t x = sign_extend(a, bits), y = sign_extend(b, bits);
    const uint64_t expected[][2] = {
        {DW_OP_plus, a + b},
        {DW_OP_minus, a - b},
        {DW_OP_mul, a * b},
        {DW_OP_and, a & b},
        {DW_OP_or, a | b},
        {DW_OP_xor, a ^ b},
        {DW_OP_div, y == -1 ? -a : (uint64_t)(x / y)},
        {DW_OP_mod, a % b},
        {DW_OP_shl, b < bits ? a << b : 0},
        {DW_OP_shr, b < bits ? a >> b : 0},
        {DW_OP_shra, x >> MIN(b, 63)},
        {DW_OP_lt, x < y},
        {DW_OP_le, x <= y},
        {DW_OP_gt, x > y},
        {DW_OP_ge, x >= y},
        {DW_OP_eq, x == y},
        {DW_OP_ne, x != y},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        uint8_t opcode = expected[i][0];
        if (y < 0 && opcode >= DW_OP_shl && opcode <= DW_OP_shra)
            assert_int_equal(status_of(OPS(CONSTANT(a), CONSTANT(b), {.atom = opcode})),
                             VALUE_UNSUPPORTED);
        else
            assert_int_equal(value_of(OPS(CONSTANT(a), CONSTANT(b), {.atom = opcode})),
                             expected[i][1] & mask);
    }
    assert_int_equal(value_of(OPS(CONSTANT(a), OP(abs))), (x < 0 ? -a : a) & mask);
}

TEST(arithmetic_agrees_with_c_at_both_widths)
{
    uint64_t seed = 1;
    for (unsigned bits = 32; bits <= 64; bits += 32) {
        use_target(EM_S390, bits / 8);
        check_arithmetic(UINT64_C(1) << (bits - 1), -1, bits);
        for (int i = 0; i < 2000; i++)
            check_arithmetic(random_next(&seed) >> i % 61, random_next(&seed) >> i % 64 | 1, bits);
    }
}

TEST(typed_numbers_agree_with_c)
{
    const struct number_type single = {NUMBER_FLOAT, 4}, whole = {NUMBER_SIGNED, 4},
                             wide = {NUMBER_SIGNED, NUMBER_MAX_SIZE}, byte = {NUMBER_UNSIGNED, 1};
    uint64_t seed = 2;
    for (int i = 0; i < 2000; i++) {
        int32_t a = (int32_t)random_next(&seed) / 2, b = (int16_t)random_next(&seed) | 1;
        struct number left = number_make(whole, a), right = number_make(whole, b), long_one = left;
        assert_true(number_convert(&left, single) && number_convert(&right, single));
        assert_true(number_binary(DW_OP_div, &left, &right, whole));
        /* i386 computes with more precision than a float has, until the value is stored. */
        volatile float dividend = (float)a, stored = dividend / (float)b;
        float quotient = stored;
        uint32_t bits = (uint32_t)left.bits;
        assert_memory_equal(&bits, &quotient, sizeof bits);
        assert_true(number_convert(&left, whole));
        assert_int_equal((int32_t)left.bits, (int32_t)quotient);
        assert_true(number_convert(&long_one, wide) && (wide_signed)long_one.bits == a);
    }
#ifdef __SIZEOF_INT128__
    struct number x87 = number_make(whole, -3), quad = {0x40400000 /* 3.0f */, single};
    assert_true(number_convert(&x87, (struct number_type){NUMBER_X87, 16}));
    assert_true(x87.bits == (wide_bits)0xc000c << 60);
    assert_true(number_convert(&quad, (struct number_type){NUMBER_BINARY128, 16}));
    assert_true(quad.bits == (wide_bits)0x40008 << 108);
#endif
    struct number large = number_make(whole, 256);
    assert_true(number_convert(&large, single));
    assert_false(number_convert(&large, byte));
    assert_false(number_binary(DW_OP_plus, &large, &(struct number){1, whole}, whole));
}

TEST(narrow_values_lie_at_the_right_end_of_a_register)
{
    use_target(EM_X86_64, 8);
    assert_object(OPS(OP(reg2)), 2, "\x88\x77", NULL);
    use_target(EM_S390, 8);
    assert_object(OPS(OP(reg2)), 2, "\x77\x88", NULL);
    assert_object(OPS(OP(lit5), OP(stack_value)), 2, "\0\5", NULL);
    set_register(S390_F0, 0x40200000deadbeef);
    assert_object(OPS(OP(regx, S390_F0)), 4, "\x40\x20\0\0", NULL);
    assert_object(OPS(OP(regx, S390_F0), OP(piece, 4), OP(reg2), OP(piece, 1)), 5,
                  "\x40\x20\0\0\x88", NULL);
}

TEST(pieces_keep_what_is_known_apart_from_what_is_not)
{
    use_target(EM_X86_64, 8);
    assert_object(OPS(OP(reg2), OP(piece, 1), OP(piece, 1), CONSTANT(0x1042), OP(piece, 1)), 4,
                  "\x88\0\x42\0", "\xff\0\xff\0");
    assert_object(OPS(OP(lit5), OP(stack_value), OP(bit_piece, 3), OP(reg2), OP(bit_piece, 4, 8)),
                  1, "\x3d", "\x7f");
    use_target(EM_S390, 8);
    assert_object(OPS(OP(lit5), OP(stack_value), OP(bit_piece, 3), OP(reg2), OP(bit_piece, 4, 8)),
                  1, "\xae", "\xfe");
    struct storage storage;
    assert_int_equal(locate(OPS(OP(reg3), OP(piece, 4), OP(piece, 4)), 8, &storage),
                     VALUE_UNAVAILABLE);
    assert_int_equal(locate(OPS(OP(piece, 8)), 8, &storage), VALUE_OPTIMIZED_OUT);
    assert_object(OPS(OP(reg2), OP(GNU_uninit), OP(piece, 1)), 1, "\x88", NULL);
}

TEST(random_expressions_end_within_their_object)
{
    static const uint8_t COMMON[] = {DW_OP_lit3,      DW_OP_reg2,  DW_OP_breg2,
                                     DW_OP_bit_piece, DW_OP_piece, DW_OP_stack_value};
    uint64_t seed = 3;
    size_t assembled = 0;
    for (int i = 0; i < 50000; i++) {
        use_target(i % 2 ? EM_S390 : EM_X86_64, i % 4 == 1 ? 4 : 8);
        Dwarf_Op ops[8];
        size_t count = 1 + random_next(&seed) % COUNT_OF(ops), size = random_next(&seed) % 20;
        for (size_t j = 0; j < count; j++) {
            uint64_t bits = random_next(&seed);
            ops[j] = (Dwarf_Op){bits % 3 ? COMMON[bits / 3 % sizeof COMMON] : (uint8_t)(bits >> 8),
                                (int64_t)random_next(&seed) >> (bits >> 16 & 1 ? 58 : 0),
                                bits >> 58, 3 * j};
        }
        struct storage storage;
        if (locate(ops, count, size, &storage) == VALUE_OK) {
            assert_int_equal(storage.size, size);
            assembled += !storage.in_memory;
        }
        arena_reset(&arena);
    }
    assert_true(assembled > 500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_stack_is_shuffled_as_the_standard_says),
        cmocka_unit_test(memory_is_read_in_the_targets_order_and_width),
        cmocka_unit_test(loops_run_but_not_for_ever),
        cmocka_unit_test(arithmetic_agrees_with_c_at_both_widths),
        cmocka_unit_test(typed_numbers_agree_with_c),
        cmocka_unit_test(narrow_values_lie_at_the_right_end_of_a_register),
        cmocka_unit_test(pieces_keep_what_is_known_apart_from_what_is_not),
        cmocka_unit_test(random_expressions_end_within_their_object),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(&arena);
    return failures;
}
