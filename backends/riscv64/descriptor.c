/* riscv64: registers, signal frames and the frame-pointer chain. */
#include "backends/riscv64/riscv64.h"

#include "backends/descriptors.h"

/* clang-format off */
#define X(n, name) GENERAL_REGISTER(n, name, n)
#define F(n, name) FLOAT_REGISTER(F0 + (n), name, F0 + (n))

static const struct register_info REGISTERS[] = {
    GENERAL_REGISTER(0, "zero", NO_SLOT), X(1, "ra"), X(2, "sp"), X(3, "gp"), X(4, "tp"),
    X(5, "t0"), X(6, "t1"), X(7, "t2"), X(8, "s0"), X(9, "s1"),
    X(10, "a0"), X(11, "a1"), X(12, "a2"), X(13, "a3"),
    X(14, "a4"), X(15, "a5"), X(16, "a6"), X(17, "a7"),
    X(18, "s2"), X(19, "s3"), X(20, "s4"), X(21, "s5"), X(22, "s6"),
    X(23, "s7"), X(24, "s8"), X(25, "s9"), X(26, "s10"), X(27, "s11"),
    X(28, "t3"), X(29, "t4"), X(30, "t5"), X(31, "t6"),
    F(0, "ft0"), F(1, "ft1"), F(2, "ft2"), F(3, "ft3"),
    F(4, "ft4"), F(5, "ft5"), F(6, "ft6"), F(7, "ft7"), F(8, "fs0"), F(9, "fs1"),
    F(10, "fa0"), F(11, "fa1"), F(12, "fa2"), F(13, "fa3"),
    F(14, "fa4"), F(15, "fa5"), F(16, "fa6"), F(17, "fa7"),
    F(18, "fs2"), F(19, "fs3"), F(20, "fs4"), F(21, "fs5"), F(22, "fs6"),
    F(23, "fs7"), F(24, "fs8"), F(25, "fs9"), F(26, "fs10"), F(27, "fs11"),
    F(28, "ft8"), F(29, "ft9"), F(30, "ft10"), F(31, "ft11"),
};
/* clang-format on */

/* NT_PRSTATUS has the pc and x1 to x31, and NT_FPREGSET f0 to f31. A signal frame is a siginfo,
 * then a struct ucontext that has both in a row. */
enum { BANK_SIZE = 8 * 32, SIGNAL_UCONTEXT = 128, SIGNAL_GENERAL = 304 };
enum { ECALL = 0x73, SYSTEM_FUTEX = 98 };

static const struct trampoline TRAMPOLINES[] = {
    {{0x93, 0x08, 0xb0, 0x08, ECALL, 0, 0, 0}, 8, 0, {{4, 0}}}, /* li a7, 139; ecall */
};

static const struct exit_sequence EXITS[] = {
    {{0x93, 0x08, 0xd0, 0x05, ECALL, 0, 0, 0}, 8}, /* li a7, 93; ecall */
};

static uint64_t load(const uint8_t *words, size_t index)
{
    return bytes_load(words + 8 * index, 8, false);
}

/* `floats` may be NULL. */
static void set_context(struct registers *out, const struct register_origin *origin,
                        const uint8_t *general, const uint8_t *floats)
{
    context_start(out, origin);
    out->pc = load(general, 0);
    for (int slot = RA; slot < F0; slot++)
        registers_set(out, slot, load(general, slot));
    for (int i = 0; floats && i < 32; i++)
        registers_set(out, F0 + i, load(floats, i));
}

static bool load_registers(const struct thread_notes *notes, struct registers *out)
{
    const uint8_t *general = note_bytes(notes, NT_PRSTATUS, PRSTATUS_REGISTERS_64, BANK_SIZE);
    if (general)
        set_context(out, &(struct register_origin){.notes = notes}, general,
                    note_bytes(notes, NT_FPREGSET, 0, BANK_SIZE));
    return general != NULL;
}

static bool thread_pointer(const struct thread_notes *notes, uint64_t *pointer)
{
    const uint8_t *general = note_bytes(notes, NT_PRSTATUS, PRSTATUS_REGISTERS_64, BANK_SIZE);
    *pointer = general ? load(general, TP) : 0;
    return *pointer != 0;
}

static bool system_call(const struct thread_notes *notes, const struct memory *memory,
                        struct system_call *out)
{
    struct registers registers;
    if (!load_registers(notes, &registers) ||
        !waits_at_instruction(memory, registers.pc, ECALL, 4, registers.slots[A0]))
        return false;
    out->kind = registers.slots[A7] == SYSTEM_FUTEX ? SYSTEM_CALL_FUTEX : SYSTEM_CALL_OTHER;
    memcpy(out->arguments, registers.slots + A0, sizeof out->arguments);
    return true;
}

static bool read_signal_frame(const struct register_origin *origin, const struct memory *memory,
                              struct signal_frame *out)
{
    uint8_t context[2 * BANK_SIZE];
    if (!memory_read(memory, origin->signal_frame + SIGNAL_GENERAL, context, sizeof context))
        return false;
    *out = (struct signal_frame){.siginfo = origin->signal_frame};
    set_context(&out->interrupted, origin, context, context + BANK_SIZE);
    return true;
}

/* The frame has no magic number. But it starts with a siginfo, and lies either just under the stack
 * pointer that it saves or on the alternate stack that it names. */
static bool recognise_signal_frame(const struct memory *memory, uint64_t address,
                                   struct register_origin *origin)
{
    enum { FLAGS, LINK, STACK_START, STACK_SIZE = 4, SMALLEST = 1088, WITH_VECTORS = 16 << 10 };
    uint8_t head[5 * 8];
    uint64_t sp;
    return address % 16 == 0 && siginfo_if_written(memory, address) &&
           memory_read(memory, address + SIGNAL_UCONTEXT, head, sizeof head) &&
           !load(head, FLAGS) && !load(head, LINK) &&
           memory_read_word(memory, address + SIGNAL_GENERAL + 8 * SP, &sp) &&
           (sp - address - SMALLEST < WITH_VECTORS ||
            load(head, STACK_START) + load(head, STACK_SIZE) - address - SMALLEST < WITH_VECTORS) &&
           signal_frame_found(origin, address, 0);
}

/* The frame pointer is the caller's stack pointer, and the frame record lies just under it. */
static bool follow_chain(const struct memory *memory, uint64_t head, struct chain_link *out)
{
    if (!frame_record_read(memory, head - 16, out))
        return false;
    out->sp_is_exact = true;
    return true;
}

/* Compilers save the return address first, at the very end of the frame. */
static bool link_around(const struct memory *memory, uint64_t slot, struct chain_link *out)
{
    return (slot + 8) % 16 == 0 && frame_record_around(memory, slot, out);
}

const struct arch riscv64_arch = {
    .name = "riscv64",
    .machine = EM_RISCV,
    .word_size = 8,
    .long_double = LONG_DOUBLE_BINARY128,
    .address_mask = UINT64_MAX,
    .ignored_jump_bits = 1,
    .copied_structs = {.largest = 16},

    .registers = REGISTERS,
    .register_count = COUNT_OF(REGISTERS),
    .pc_name = "pc",
    .sp_slot = SP,
    .fp_slot = S0,
    .fp_is_cfa = true,
    .link_slot = RA,
    .argument_slots = {A0, A0 + 1, A0 + 2, A0 + 3, A0 + 4, A0 + 5},
    .callee_saved = RISCV64_SAVED | SLOT_BIT(SP),
    .preserved_unknown_to_libdw = RISCV64_SAVED,
    .load_registers = load_registers,

    .trampolines = TRAMPOLINES,
    .trampoline_count = COUNT_OF(TRAMPOLINES),
    .read_signal_frame = read_signal_frame,
    .recognise_signal_frame = recognise_signal_frame,

    .tls_layout = TLS_ABOVE_POINTER,
    .tls_vector_at = -16,
    .tls_block_bias = 0x800,
    .thread_pointer_in_notes = thread_pointer,
    .system_call = system_call,
    .exit_sequences = EXITS,
    .exit_sequence_count = COUNT_OF(EXITS),

    .instructions = &riscv64_instructions,
    .chain_slot = S0,
    .follow_chain = follow_chain,
    .link_around = link_around,
};
