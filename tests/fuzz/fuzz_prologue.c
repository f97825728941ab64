/* Instruction decoding and prologue analysis.
 * The input is an architecture, a pc, the size of the cold part, and a function's code. */
#include "backends/code.h"
#include "tests/fuzz/fuzz.h"

static void check_layout(const struct frame_layout *layout)
{
    REQUIRE(layout->cfa_slot >= 0 && layout->cfa_slot < REGISTER_SLOTS);
    for (int i = -1; i < REGISTER_SLOTS; i++) {
        const struct saved_value *value = i < 0 ? &layout->return_address : &layout->callers[i];
        REQUIRE(value->where != SAVED_IN_REGISTER || (uint32_t)value->at < REGISTER_SLOTS);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct arena scratch;
    struct cursor input = cursor_over(bytes, size, false);
    const struct arch *arch = fuzz_arch(cursor_unsigned(&input, 1));
    uint64_t pc = cursor_unsigned(&input, 2), cold = cursor_unsigned(&input, 1);
    if (input.failed || cold > cursor_remaining(&input))
        return 0;
    struct cursor code = cursor_over(bytes + input.offset, cursor_remaining(&input), false);
    struct memory memory = fuzz_memory(arch, &code);
    uint64_t end = FUZZ_ADDRESS + code.size;
    struct function_code function = {
        {FUZZ_ADDRESS, end - cold}, {end - cold, end}, pc & arch->mode_bit};
    struct registers registers = fuzz_registers();
    pc = registers.pc = FUZZ_ADDRESS + pc % (code.size + 1);

    struct branch_target targets[4];
    struct instruction_effect effect;
    struct frame_layout layout;
    bool in_call = code_call_before(arch, &memory, pc, targets);
    code_stub_target(arch, &memory, pc, FUZZ_ADDRESS, targets);
    code_describe(arch, &memory, &registers, &effect);
    REQUIRE(code_exits(arch, &memory, &function, targets, COUNT_OF(targets)) <= COUNT_OF(targets));
    if (code_frame_layout(arch, &memory, &function, pc, in_call, &scratch, &layout))
        check_layout(&layout);
    return 0;
}
