/* Signal frames, frame chains and registers, on stacks drawn by hand. */
#include "backends/backends.h"
#include "base/array.h"
#include "base/cursor.h"
#include "stack_builder.h"
#include "unit.h"

#include <elf.h>

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

static struct stack_builder stack;
static struct signal_frame frame;

#define START(name) stack_builder_start(&stack, name)
#define PUT(...) stack_builder_put(&stack, CELLS(__VA_ARGS__))
#define NOTE(type, size, ...) stack_builder_add_note(&stack, type, size, CELLS(__VA_ARGS__))
#define AT(offset) (STACK_BASE + (offset))

static bool find_signal_frame(void)
{
    struct register_origin origin = {.notes = &stack.notes};
    return stack.arch->recognise_signal_frame(&stack.memory, STACK_BASE, &origin) &&
           stack.arch->read_signal_frame(&origin, &stack.memory, &frame);
}

static uint64_t interrupted(unsigned dwarf_number)
{
    uint64_t value = 0;
    assert_true(registers_get(&frame.interrupted, arch_slot(stack.arch, dwarf_number), &value));
    return value;
}

/* The eight bytes at `offset` in a wide register, which must have `size` bytes. */
static uint64_t wide(const struct register_origin *origin, unsigned dwarf_number, size_t size,
                     size_t offset)
{
    uint8_t bytes[REGISTER_MAX_SIZE] = {0};
    assert_int_equal(stack.arch->read_wide_register(origin, &stack.memory, dwarf_number, bytes),
                     size);
    return bytes_load(bytes + offset, 8, stack.arch->big_endian);
}

/* clang-format off */
TEST(x86_64_signal_frame)
{
    START("x86_64");
    PUT({104, 0xd1},        /* rdi */
        {160, AT(4000)},    /* rsp */
        {168, 0x401000},    /* rip */
        {176, 1 << 16},     /* rflags: resume */
        {184, 0x33},        /* cs */
        {192, 6},           /* the error code of a write */
        {200, 14},          /* page fault */
        {216, 0x8},         /* cr2 */
        {224, AT(448)},     /* --+ */
        {448 + 160, 0xf0}); /* <-+ xmm0 */
    assert_true(find_signal_frame());
    assert_int_equal(frame.interrupted.pc, 0x401000);
    assert_int_equal(interrupted(5), 0xd1);
    assert_int_equal(interrupted(7), AT(4000));
    assert_int_equal(wide(&frame.interrupted.origin, 17, 16, 0), 0xf0);
    assert_true(frame.has_fault_address && frame.fault_address == 8 && frame.access == ACCESS_WRITE);
    assert_int_equal(frame.siginfo, 0);

    PUT({176, 0},           /* no fault, so that exception is an old one */
        {304, 10, 4});      /* si_signo */
    assert_true(find_signal_frame());
    assert_false(frame.has_fault_address);
    assert_int_equal(frame.siginfo, AT(304));

    PUT({184, 0});
    assert_false(find_signal_frame());
}

TEST(aarch64_signal_frame)
{
    START("aarch64");
    PUT({304, 0x18},                         /* the fault's address */
        {552, 0x400200},                     /* x30 */
        {560, AT(6000)},                     /* sp */
        {568, 0x400100},                     /* pc */
        {592, 0x46508001, 4}, {596, 528, 4}, /* FPSIMD */
        {608 + 16, 0xd1}, {608 + 24, 0xa1},  /*   v1 */
        {1120, 0x45535201, 4}, {1124, 16, 4},/* ESR */
        {1128, 0x92000046});                 /*   a write from user mode */
    assert_true(find_signal_frame());
    assert_int_equal(frame.interrupted.pc, 0x400100);
    assert_int_equal(interrupted(30), 0x400200);
    assert_int_equal(interrupted(31), AT(6000));
    assert_int_equal(interrupted(65), 0xd1);
    assert_int_equal(wide(&frame.interrupted.origin, 65, 16, 8), 0xa1);
    assert_true(frame.fault_address == 0x18 && frame.access == ACCESS_WRITE);
}

TEST(s390x_has_two_layouts)
{
    START("s390x");
    PUT({0, AT(3000)},      /* back chain */
        {168, AT(176)},     /* --+ */
        {176, 0x0705, 2},   /* <-+ PSW */
        {184, 0x1000100},
        {312, AT(3000)},    /* r15 */
        {392 + 16, 0xf2});  /* f2 */
    assert_true(find_signal_frame());
    assert_int_equal(frame.interrupted.pc, 0x1000100);
    assert_int_equal(interrupted(17), 0xf2);
    assert_int_equal(frame.siginfo, 0);

    START("s390x");
    NOTE(NT_S390_VXRS_LOW, 128, {0, 0});
    PUT({0, AT(3000)},      /* back chain */
        {336, 0x0705, 2},   /* PSW */
        {344, 0x1000200},
        {464, 0x1000300},   /* r14 */
        {472, AT(3000)},    /* r15 */
        {808 + 16, 0xa2});  /* the low half of v2 */
    assert_true(find_signal_frame());
    assert_int_equal(frame.interrupted.pc, 0x1000200);
    assert_int_equal(interrupted(14), 0x1000300);
    assert_int_equal(wide(&frame.interrupted.origin, 17, 16, 8), 0xa2);
    assert_int_equal(frame.siginfo, AT(168));
}

TEST(s390_drops_the_mode_bit)
{
    START("s390");
    PUT({0, AT(3000)},      /* back chain */
        {256, 0x070d, 2},   /* PSW */
        {260, 0x80400100},
        {324, AT(3000)},    /* r15 */
        {400, 0xf0, 8});    /* f0 */
    assert_true(find_signal_frame());
    assert_int_equal(frame.interrupted.pc, 0x400100);
    assert_int_equal(interrupted(16), 0xf0);
}

TEST(x86_64_chain_with_a_realigned_frame)
{
    struct chain_link link;
    START("x86_64");
    PUT({112, AT(512)},     /* saved rbp       <- rbp */
        {120, 0x401000});   /* return address */
    assert_true(stack.arch->follow_chain(&stack.memory, AT(112), &link));
    assert_true(link.next == AT(512) && link.return_address == 0x401000);
    assert_true(link.sp_is_exact && link.caller_sp == AT(128));

    PUT({104, AT(176)},     /* saved r10 --+ */
        {168, 0x401000});   /* the original return address, just below there */
    assert_true(stack.arch->follow_chain(&stack.memory, AT(112), &link));
    assert_int_equal(link.caller_sp, AT(176));
}

TEST(s390x_back_chain_needs_the_saved_stack_pointer)
{
    struct chain_link link;
    START("s390x");
    PUT({0, AT(200)},            /* back chain --+ */
        {200 + 112, 0x1000100}); /* r14, in the save area there */
    assert_false(stack.arch->follow_chain(&stack.memory, AT(0), &link));
    PUT({200 + 120, AT(200)});   /* r15 */
    assert_true(stack.arch->follow_chain(&stack.memory, AT(0), &link));
    assert_true(link.return_address == 0x1000100 && link.caller_sp == AT(200));
}

TEST(avx512_lies_elsewhere_on_amd)
{
    const struct register_origin origin = {.notes = &stack.notes, .whole_context = true};
    const unsigned sizes[] = {2696, 2440}, high_halves[] = {1152, 896};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        START("x86_64");
        NOTE(NT_X86_XSTATE, sizes[i],
             {464, 0xe7},                    /* enabled */
             {512, 0xe3},                    /* in use: not the high halves of ymm */
             {576 + 16, 0xbad},              /* ymm1 */
             {high_halves[i] + 32, 0x21},    /* zmm1 */
             {high_halves[i] + 512, 0x16});  /* zmm16 */
        assert_int_equal(wide(&origin, 18, 64, 16), 0);
        assert_int_equal(wide(&origin, 18, 64, 32), 0x21);
        assert_int_equal(wide(&origin, 67, 64, 0), 0x16);
        wide(&(struct register_origin){.notes = &stack.notes}, 18, 0, 0);
    }
}
/* clang-format on */

TEST(pointer_authentication_uses_the_kernels_mask)
{
    START("aarch64");
    assert_int_equal(stack.arch->strip_code_address(&stack.notes, 0x3a2b8000400100),
                     0x2b8000400100);
    NOTE(NT_ARM_PAC_MASK, 16, {8, 0x7fff8000000000});
    assert_int_equal(stack.arch->strip_code_address(&stack.notes, 0x3a2b8000400100), 0x400100);
}

TEST(other_architectures_are_named)
{
    struct error error;
    assert_string_equal(backends_find(EM_S390, 4, true, &error)->name, "s390");
    assert_null(backends_find(EM_X86_64, 4, false, &error));
    assert_non_null(strstr(error.message, "x32"));
    assert_null(backends_find(EM_PPC64, 8, true, &error));
    assert_non_null(strstr(error.message, "big-endian ppc64 "));
    assert_null(backends_find(9999, 8, false, &error));
    assert_non_null(strstr(error.message, "9999"));
}

TEST(noise_is_no_signal_frame_and_short_notes_give_no_registers)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 40; round++) {
        START(BACKENDS[round % 8]->name);
        for (unsigned offset = 0; offset < STACK_SIZE; offset += stack.arch->word_size) {
            uint64_t kinds[] = {0, random_next(&seed), AT(random_next(&seed) % STACK_SIZE & ~7U)};
            PUT({offset, kinds[random_next(&seed) % COUNT_OF(kinds)]});
        }
        NOTE(NT_PRSTATUS, 8 + random_next(&seed) % 120, {0, 0});
        assert_false(stack.arch->load_registers(&stack.notes, &frame.interrupted));
        struct register_origin origin = {.notes = &stack.notes};
        for (unsigned offset = 0; offset < STACK_SIZE; offset += 8)
            assert_false(stack.arch->recognise_signal_frame(&stack.memory, AT(offset), &origin));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_64_signal_frame),
        cmocka_unit_test(aarch64_signal_frame),
        cmocka_unit_test(s390x_has_two_layouts),
        cmocka_unit_test(s390_drops_the_mode_bit),
        cmocka_unit_test(x86_64_chain_with_a_realigned_frame),
        cmocka_unit_test(s390x_back_chain_needs_the_saved_stack_pointer),
        cmocka_unit_test(avx512_lies_elsewhere_on_amd),
        cmocka_unit_test(pointer_authentication_uses_the_kernels_mask),
        cmocka_unit_test(other_architectures_are_named),
        cmocka_unit_test(noise_is_no_signal_frame_and_short_notes_give_no_registers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
