/* The readers of machine code, on short sequences and on random bytes. */
#include "tests/unit/unit.h"

#include "backends/code.h"
#include "backends/descriptors.h"

#include <stdlib.h>
#include <string.h>

enum { BASE = 0x10000, RAX = 0, RBX = 3, RSI = 4, RDI = 5, RBP = 6, RSP = 7 };
#define WILD UINT64_C(0x4141414141414141)

#define X86 x86_64_arch
#define A64 aarch64_arch
#define S390X s390x_arch
#define S390 s390_arch
#define I386 i386_arch
#define ARM arm_arch
#define PPC ppc64le_arch
#define RISCV riscv64_arch

static uint8_t image[4096];
static struct memory memory;
static struct function_code function;
static struct arena scratch;

static size_t read_image(void *context __attribute__((unused)), uint64_t address, void *out,
                         size_t size)
{
    if (address - BASE >= sizeof image)
        return 0;
    size = MIN(size, sizeof image - (address - BASE));
    memcpy(out, image + (address - BASE), size);
    return size;
}

/* `code` is hex with a word for each instruction, as objdump prints it. */
static const struct arch *load(const struct arch *target, const char *code)
{
    memset(image, 0, sizeof image);
    size_t size = 0;
    bool in_order = target->big_endian || target == &X86 || target == &I386;
    for (; *code; code += strspn(code, " ")) {
        size_t length = strcspn(code, " ") / 2;
        for (size_t i = 0; i < length; i++, code += 2)
            image[size + (in_order ? i : length - 1 - i)] =
                strtoul((char[]){code[0], code[1], 0}, NULL, 16);
        size += length;
    }
    memory = (struct memory){read_image, NULL, target->word_size, target->big_endian};
    function = (struct function_code){.body = {BASE, BASE + size}};
    return target;
}

static void expect_stub(const struct arch *target, const char *code, unsigned kind,
                        uint64_t address)
{
    struct branch_target found;
    assert_true(code_stub_target(load(target, code), &memory, BASE, 0, &found));
    assert_int_equal(found.kind, kind);
    assert_int_equal(found.address, address);
}

TEST(stubs_of_every_flavour_give_their_slot)
{
    expect_stub(&X86, "ff25fa000000", BRANCH_THROUGH_SLOT, BASE + 0x100);
    expect_stub(&X86, "f30f1efa f2ff25f5000000", BRANCH_THROUGH_SLOT, BASE + 0x100); /* IBT */
    expect_stub(&X86, "f30f1efa 41bb07000000 ff25f0000000", BRANCH_THROUGH_SLOT,
                BASE + 0x100); /* mold */
    expect_stub(&X86, "e9fb000000", BRANCH_DIRECT, BASE + 0x100);
    expect_stub(&A64, "b0000010 f9400611 91002210 d61f0220", BRANCH_THROUGH_SLOT, BASE + 0x1008);
    expect_stub(&A64, "d503245f b0000010 f9400611 91002210 d503219f d61f0220", BRANCH_THROUGH_SLOT,
                BASE + 0x1008);                                                    /* BTI and PAC */
    expect_stub(&A64, "b0000010 91002210 d61f0200", BRANCH_DIRECT, BASE + 0x1008); /* a veneer */
    expect_stub(&S390X, "c01000000080 e31010000004 07f1", BRANCH_THROUGH_SLOT, BASE + 0x100);
    expect_stub(&S390, "0d10 5810100a 58101000 07f1 00020000", BRANCH_THROUGH_SLOT, 0x20000);
    expect_stub(&S390, "5810c00c 07f1", BRANCH_UNKNOWN, 0); /* through the caller's r12 */
}

TEST(a_function_is_no_stub)
{
    struct branch_target found;
    assert_false(code_stub_target(load(&X86, "53 e9fa000000"), &memory, BASE, 0, &found));
    assert_false(code_stub_target(load(&X86, "31ff e9fa000000"), &memory, BASE, 0, &found));
    assert_false(code_stub_target(load(&A64, "d65f03c0"), &memory, BASE, 0, &found));
    assert_false(code_stub_target(load(&S390X, "07fe"), &memory, BASE, 0, &found));
}

static void expect_call(const struct arch *target, const char *code, unsigned kind,
                        uint64_t address)
{
    struct branch_target found;
    const struct arch *arch = load(target, code);
    assert_true(code_call_before(arch, &memory, function.body.end, &found));
    assert_int_equal(found.kind, kind);
    assert_int_equal(found.address, address);
}

TEST(calls_are_read_backwards)
{
    expect_call(&X86, "e8fb000000", BRANCH_DIRECT, BASE + 0x100);
    expect_call(&X86, "ff15fa000000", BRANCH_THROUGH_SLOT, BASE + 0x100);
    expect_call(&X86, "41ff942400010000", BRANCH_UNKNOWN, 0);
    expect_call(&X86, "488b45e8 89c7 ffd0", BRANCH_UNKNOWN, 0); /* e8 is a displacement here */
    expect_call(&A64, "94000040", BRANCH_DIRECT, BASE + 0x100);
    expect_call(&A64, "d73f0822", BRANCH_UNKNOWN, 0); /* blraa */
    expect_call(&S390X, "c0e500000080", BRANCH_DIRECT, BASE + 0x100);
    expect_call(&S390, "0de1", BRANCH_UNKNOWN, 0);
    expect_call(&I386, "65ff1510000000", BRANCH_UNKNOWN, 0); /* into the vDSO, through %gs */
    expect_call(&ARM, "eb00003e", BRANCH_DIRECT, BASE + 0x100);
    expect_call(&ARM, "fa00003e", BRANCH_DIRECT, BASE + 0x101); /* blx, into Thumb code */
    expect_call(&PPC, "48000101", BRANCH_DIRECT, BASE + 0x100);
    expect_call(&PPC, "4e800421", BRANCH_UNKNOWN, 0); /* bctrl */
    expect_call(&RISCV, "100000ef", BRANCH_DIRECT, BASE + 0x100);
    expect_call(&RISCV, "00000097 100080e7", BRANCH_DIRECT, BASE + 0x100); /* auipc, jalr */
    expect_call(&RISCV, "9782", BRANCH_UNKNOWN, 0);

    struct branch_target found;
    assert_false(code_call_before(load(&X86, "e9fb000000"), &memory, BASE + 5, &found));
    assert_false(code_call_before(load(&A64, "94000040"), &memory, BASE + 6, &found));
    assert_false(code_call_before(load(&S390, "0dd0"), &memory, BASE + 2, &found));
}

TEST(an_odd_address_means_thumb)
{
    struct branch_target found;
    assert_true(code_call_before(load(&ARM, "f000 f87e"), &memory, BASE + 5, &found));
    assert_int_equal(found.address, BASE + 0x101);
    assert_false(code_call_before(&ARM, &memory, BASE + 4, &found));
    assert_true(code_call_before(load(&ARM, "f000 e87e"), &memory, BASE + 5, &found)); /* blx */
    assert_int_equal(found.address, BASE + 0x100);
}

TEST(a_target_may_have_no_decoder)
{
    struct arch bare = *load(&X86, "53 e8fa000000 5b c3");
    bare.instructions = NULL;
    struct branch_target found;
    struct instruction_effect effect;
    struct frame_layout layout;
    assert_false(code_call_before(&bare, &memory, BASE + 6, &found));
    assert_false(code_describe(&bare, &memory, &(struct registers){.pc = BASE}, &effect));
    assert_false(code_frame_layout(&bare, &memory, &function, BASE + 6, true, &scratch, &layout));
    assert_true(code_frame_layout(&X86, &memory, &function, BASE + 6, true, &scratch, &layout));
}

TEST(exits_are_the_jumps_that_leave)
{
    /* je inside; jne outside; add and jmp, a switch; jmp *%rax, a tail call; ret */
    const struct arch *arch = load(&X86, "7400 0f85f8000000 4801d0 ffe0 ffe0 c3");
    struct branch_target exits[4];
    assert_int_equal(code_exits(arch, &memory, &function, exits, COUNT_OF(exits)), 2);
    assert_int_equal(exits[0].address, BASE + 0x100);
    assert_int_equal(exits[0].after, BASE + 8);
    assert_int_equal(exits[1].kind, BRANCH_UNKNOWN);
    assert_int_equal(exits[1].after, BASE + 15);
    assert_int_equal(code_exits(arch, &memory, &function, exits, 1), 1);
}

/* Every register holds 0x1000 times its slot, except that `wild_slot` holds `wild`. */
static struct instruction_effect describe(const struct arch *target, const char *code,
                                          int wild_slot, uint64_t wild)
{
    struct registers registers = {.pc = BASE};
    for (int slot = 0; slot < (target == &A64 ? 32 : 16); slot++)
        registers_set(&registers, slot, slot == wild_slot ? wild : UINT64_C(0x1000) * slot);
    struct instruction_effect effect;
    assert_true(code_describe(load(target, code), &memory, &registers, &effect));
    return effect;
}

static void expect_access(struct instruction_effect effect, enum access_kind access,
                          uint64_t address)
{
    assert_int_equal(effect.access, access);
    assert_true(effect.has_address);
    assert_int_equal(effect.address, address);
}

TEST(operands_give_the_address_and_the_direction)
{
    expect_access(describe(&X86, "8b4008", RAX, WILD), ACCESS_READ, WILD + 8);
    expect_access(describe(&X86, "894498fc", RAX, WILD), ACCESS_WRITE, WILD + 0xc000 - 4);
    expect_access(describe(&X86, "833800", RAX, WILD), ACCESS_READ, WILD);               /* cmp */
    expect_access(describe(&X86, "830001", RAX, WILD), ACCESS_WRITE, WILD);              /* add */
    expect_access(describe(&X86, "62e1fe287f4702", RDI, WILD), ACCESS_WRITE, WILD + 64); /* EVEX */
    expect_access(describe(&X86, "f3a4", RSI, WILD), ACCESS_READ, WILD); /* rep movsb */
    expect_access(describe(&X86, "f3a4", RDI, WILD), ACCESS_WRITE, WILD);
    expect_access(describe(&X86, "c9", RBP, WILD), ACCESS_READ, WILD); /* leave */
    expect_access(describe(&X86, "ff5010", RAX, WILD), ACCESS_READ, WILD + 16);
    assert_false(describe(&X86, "64488b00", RAX, 0).has_address); /* %fs: */
    expect_access(describe(&A64, "a9bf7bfd", NO_SLOT, 0), ACCESS_WRITE, 31 * 0x1000 - 16);
    expect_access(describe(&A64, "f8627820", 1, WILD), ACCESS_READ, WILD + 8 * 0x2000);
    expect_access(describe(&A64, "b8200041", 2, WILD), ACCESS_WRITE, WILD); /* ldadd */
    expect_access(describe(&S390X, "e3102ff8ff24", 2, WILD), ACCESS_WRITE, WILD - 8);
    expect_access(describe(&S390, "58102008", 2, 0x80000000), ACCESS_READ, 8);
    expect_access(describe(&I386, "8b4008", 0, 0xfffffffc), ACCESS_READ, 4);
    expect_access(describe(&ARM, "e5021008", 2, 0x40), ACCESS_WRITE, 0x38);
    expect_access(describe(&ARM, "e7901102", 0, 0x40), ACCESS_READ, 0x8040); /* [r0, r2, lsl 2] */
    expect_access(describe(&PPC, "f869fff8", 9, WILD), ACCESS_WRITE, WILD - 8);
    assert_true(describe(&PPC, "7c21016a", 0, -0x800).claims_stack); /* stdux r1,r1,r0 */
    expect_access(describe(&RISCV, "ff853503", 10, WILD), ACCESS_READ, WILD - 8);
    expect_access(describe(&RISCV, "e50c", 10, WILD), ACCESS_WRITE, WILD + 8);
}

TEST(returns_traps_and_divisions_are_told_apart)
{
    struct instruction_effect effect = describe(&X86, "c3 4141414141414141", RSP, BASE + 1);
    assert_true(effect.kind == INSTRUCTION_RETURN && effect.has_target && effect.target == WILD);
    effect = describe(&X86, "ffd3", RBX, WILD);
    assert_true(effect.kind == INSTRUCTION_CALL && effect.has_target && effect.target == WILD);
    effect = describe(&A64, "d65f0bff", 30, WILD); /* retaa */
    assert_true(effect.kind == INSTRUCTION_RETURN && effect.has_target && effect.target == WILD);
    assert_int_equal(describe(&X86, "0f0b", NO_SLOT, 0).kind, INSTRUCTION_TRAP);
    assert_int_equal(describe(&X86, "f7f9", NO_SLOT, 0).kind, INSTRUCTION_DIVIDE);
    assert_int_equal(describe(&X86, "f7e9", NO_SLOT, 0).kind, INSTRUCTION_OTHER); /* imul */
    assert_int_equal(describe(&A64, "d4207d00", NO_SLOT, 0).kind, INSTRUCTION_TRAP);
    assert_int_equal(describe(&A64, "00000000", NO_SLOT, 0).kind, INSTRUCTION_UNDEFINED);
    assert_int_equal(describe(&S390X, "a7f40001", NO_SLOT, 0).kind, INSTRUCTION_TRAP);
    assert_int_equal(describe(&S390X, "b91d0024", NO_SLOT, 0).kind, INSTRUCTION_DIVIDE);
    assert_int_equal(describe(&ARM, "e7f000f0", NO_SLOT, 0).kind, INSTRUCTION_TRAP);
    assert_int_equal(describe(&PPC, "7fe00008", NO_SLOT, 0).kind, INSTRUCTION_TRAP);
    assert_int_equal(describe(&RISCV, "9002", NO_SLOT, 0).kind, INSTRUCTION_TRAP);
}

static bool layout_at(const struct arch *target, const char *code, unsigned offset, bool in_call,
                      struct frame_layout *out)
{
    return code_frame_layout(load(target, code), &memory, &function, BASE + offset, in_call,
                             &scratch, out);
}

TEST(a_return_address_is_followed_into_a_register)
{
    struct frame_layout layout;
    assert_true(layout_at(&X86, "5f 0f05 57 c3", 3, false, &layout)); /* as in vfork */
    assert_int_equal(layout.cfa_offset, 0);
    assert_true(layout.return_address.where == SAVED_IN_REGISTER &&
                layout.return_address.at == RDI);
}

TEST(what_follows_a_call_that_never_returns_keeps_its_own_frame)
{
    /* jne past; push; call; past: ret */
    struct frame_layout layout;
    assert_true(layout_at(&X86, "7506 53 e8f8000000 c3", 8, false, &layout));
    assert_int_equal(layout.cfa_offset, 8);
    assert_true(layout_at(&X86, "7506 53 e8f8000000 c3", 8, true, &layout));
    assert_int_equal(layout.cfa_offset, 16);
    assert_true(layout.callers[RBX].where == SAVED_ON_STACK && layout.callers[RBX].at == -16);
}

TEST(it_gives_up_rather_than_guess)
{
    struct frame_layout layout;
    assert_false(layout_at(&X86, "4829fc e8f8000000", 8, true, &layout));   /* sub %rdi,%rsp */
    assert_false(layout_at(&X86, "4883e4f0 e8f8000000", 9, true, &layout)); /* and $-16,%rsp */
    assert_false(
        layout_at(&X86, "53 e8f8000000 c3", 6, true, &layout)); /* returns out of balance */
    assert_false(layout_at(&X86, "53 4889fb 5b c3", 2, false, &layout)); /* inside an instruction */
    assert_false(layout_at(&X86, "53 4889fb 5b c3", 4, true, &layout));  /* after no call */
    assert_false(
        layout_at(&X86, "e800000000 90 0f0b", 6, false, &layout));        /* calls to get its pc */
    assert_false(layout_at(&X86, "c3 53 5b c3", 2, false, &layout));      /* never reached */
    assert_false(layout_at(&A64, "94000040 d65f03c0", 4, true, &layout)); /* x30 is not saved */
    assert_true(layout_at(&X86, "4889fb c3", 3, false, &layout));
    assert_int_equal(layout.callers[RBX].where, SAVED_UNKNOWN);
}

static void check_place(struct saved_value value)
{
    if (value.where == SAVED_IN_REGISTER)
        assert_in_range(value.at, 0, REGISTER_SLOTS - 1);
}

TEST(random_bytes_get_sane_answers_whatever_the_scratch_holds)
{
    uint64_t seed = 3;
    unsigned answers = 0;
    for (unsigned round = 0; round < 8000; round++) {
        const struct arch *arch = load(BACKENDS[round % 8], "");
        for (size_t i = 0; i < 256; i++)
            image[i] = random_next(&seed) >> (round & 8 ? random_next(&seed) % 4 + 56 : 0);
        function = (struct function_code){{BASE, BASE + random_next(&seed) % 128},
                                          {BASE + 128, BASE + 128 + random_next(&seed) % 128},
                                          0};
        struct registers registers = {.pc = BASE + random_next(&seed) % 8 * 4 +
                                            (round & 16 ? arch->mode_bit : 0),
                                      .known = random_next(&seed)};
        struct branch_target found[4];
        struct instruction_effect effect;
        code_call_before(arch, &memory, registers.pc, found);
        code_stub_target(arch, &memory, registers.pc, 0, found);
        code_describe(arch, &memory, &registers, &effect);
        assert_in_range(code_exits(arch, &memory, &function, found, 4), 0, 4);

        struct frame_layout first, second;
        bool known =
            code_frame_layout(arch, &memory, &function, registers.pc, false, &scratch, &first);
        arena_reset(&scratch);
        memset(arena_alloc(&scratch, 4096, 1), round, 4096);
        assert_int_equal(known, code_frame_layout(arch, &memory, &function, registers.pc, false,
                                                  &scratch, &second));
        if (!known)
            continue;
        answers++;
        assert_in_range(first.cfa_slot, 0, 31);
        assert_int_equal(first.cfa_offset, second.cfa_offset);
        assert_memory_equal(first.callers, second.callers, sizeof first.callers);
        check_place(first.return_address);
        for (int slot = 0; slot < REGISTER_SLOTS; slot++)
            check_place(first.callers[slot]);
    }
    assert_true(answers > 400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stubs_of_every_flavour_give_their_slot),
        cmocka_unit_test(a_function_is_no_stub),
        cmocka_unit_test(calls_are_read_backwards),
        cmocka_unit_test(an_odd_address_means_thumb),
        cmocka_unit_test(a_target_may_have_no_decoder),
        cmocka_unit_test(exits_are_the_jumps_that_leave),
        cmocka_unit_test(operands_give_the_address_and_the_direction),
        cmocka_unit_test(returns_traps_and_divisions_are_told_apart),
        cmocka_unit_test(a_return_address_is_followed_into_a_register),
        cmocka_unit_test(what_follows_a_call_that_never_returns_keeps_its_own_frame),
        cmocka_unit_test(it_gives_up_rather_than_guess),
        cmocka_unit_test(random_bytes_get_sane_answers_whatever_the_scratch_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
