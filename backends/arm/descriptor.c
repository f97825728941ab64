/* 32-bit little-endian arm, with the EABI: registers, signal frames and the frame-pointer chain. */
#include "backends/arm/arm.h"
#include "backends/descriptors.h"

/* gcc names the halves of d0 to d15 by numbers that the ABI has retired. */
enum { DWARF_S0 = 64, DWARF_D0 = 256 };

/* clang-format off */
#define R(n) GENERAL_REGISTER(n, "r" #n, n)
#define S(n) [DWARF_S0 + (n)] = {"s" #n, D0 + (n) / 2, true, (n) % 2 ? REGISTER_HIGH_HALF : REGISTER_ALIAS}
#define D(n) FLOAT_REGISTER(DWARF_D0 + (n), "d" #n, D0 + (n))

static const struct register_info REGISTERS[] = {
    R(0), R(1), R(2), R(3), R(4), R(5), R(6), R(7), R(8), R(9), R(10), R(11), R(12),
    GENERAL_REGISTER(SP, "sp", SP), GENERAL_REGISTER(LR, "lr", LR),
    GENERAL_REGISTER(PC, "pc", NO_SLOT), EACH_OF_32(S), EACH_OF_32(D),
};
/* clang-format on */

/* NT_PRSTATUS and a signal frame both have r0 to r15 and the status register in a row. The first
 * goes on with the original r0, the second with a fault's address. */
enum {
    WORD_STATUS = 16,
    WORD_ORIGINAL_R0,
    WORD_FAULT_ADDRESS = 17,
    GENERAL_SIZE = 4 * 18,
    FLOATS_SIZE = 8 * 32
};
enum { STATUS_MODE = 0x1f, STATUS_USER = 0x10, STATUS_THUMB = 0x20 };

/* A signal frame is a struct ucontext, which for SA_SIGINFO follows a siginfo. It ends in a list of
 * the coprocessors' records, each of which begins with a magic number and its size. */
enum { LAYOUT_SIGRETURN, LAYOUT_RT_SIGRETURN, SIGINFO_SIZE = 128 };
enum { CONTEXT_TRAP = 20, CONTEXT_GENERAL = 32, CONTEXT_RECORDS = 232, RECORDS_SIZE = 512 };
enum { SIGRETURN_FLAGS = 0x5ac3c35a, VFP_RECORD = 0x56465001 };

enum { TRAP_PAGE_FAULT = 14, FAULT_WRITE = 1 << 11 };
enum { SYSTEM_FUTEX = 240, SYSTEM_FUTEX_TIME64 = 422 };

/* mov r7, #number; svc. In ARM code, the kernel's own svc repeats the number for the old ABI. */
#define IN_ARM(number, ...) {number, 0x70, 0xa0, 0xe3, __VA_ARGS__, 0xef}, 8
#define IN_THUMB(number) {number, 0x27, 0, 0xdf}, 4
#define IN_WIDE_THUMB(number) {0x4f, 0xf0, number, 0x07, 0, 0xdf}, 6
#define EVERY_FORM(number, layout)                                                                 \
    {IN_WIDE_THUMB(number), layout, {{4, 0}}}, {IN_THUMB(number), layout, {{2, 0}}},               \
        {IN_ARM(number, 0, 0, 0), layout, {{4, 0}}},                                               \
        {IN_ARM(number, number, 0, 0), layout, {{4, 0}}},                                          \
    {                                                                                              \
        IN_ARM(number, number, 0, 0x90), layout,                                                   \
        {                                                                                          \
            {                                                                                      \
                4, 0                                                                               \
            }                                                                                      \
        }                                                                                          \
    }

static const struct trampoline TRAMPOLINES[] = {EVERY_FORM(119, LAYOUT_SIGRETURN),
                                                EVERY_FORM(173, LAYOUT_RT_SIGRETURN)};
static const struct exit_sequence EXITS[] = {
    {IN_ARM(1, 0, 0, 0)}, {IN_THUMB(1)}, {IN_WIDE_THUMB(1)}};

static uint32_t load(const uint8_t *words, size_t index)
{
    return bytes_load(words + 4 * index, 4, false);
}

/* `floats` may be NULL. */
static void set_context(struct registers *out, const struct register_origin *origin,
                        const uint8_t *general, const uint8_t *floats)
{
    context_start(out, origin);
    out->pc = load(general, PC) & ~THUMB;
    out->origin.mode = load(general, WORD_STATUS) & STATUS_THUMB ? THUMB : 0;
    for (int slot = 0; slot <= LR; slot++)
        registers_set(out, slot, load(general, slot));
    for (int i = 0; floats && i < 32; i++)
        registers_set(out, D0 + i, bytes_load(floats + 8 * i, 8, false));
}

static bool load_registers(const struct thread_notes *notes, struct registers *out)
{
    const uint8_t *general = note_bytes(notes, NT_PRSTATUS, PRSTATUS_REGISTERS_32, GENERAL_SIZE);
    if (general)
        set_context(out, &(struct register_origin){.notes = notes}, general,
                    note_bytes(notes, NT_ARM_VFP, 0, FLOATS_SIZE));
    return general != NULL;
}

/* Linux has no such note for arm, though other dumpers may write one. */
static bool thread_pointer(const struct thread_notes *notes, uint64_t *pointer)
{
    const uint8_t *bytes = note_bytes(notes, NT_ARM_TLS, 0, 4);
    *pointer = bytes ? load(bytes, 0) : 0;
    return *pointer != 0;
}

static bool system_call(const struct thread_notes *notes, const struct memory *memory,
                        struct system_call *out)
{
    const uint8_t *general = note_bytes(notes, NT_PRSTATUS, PRSTATUS_REGISTERS_32, GENERAL_SIZE);
    if (!general)
        return false;
    for (size_t i = 0; i < COUNT_OF(out->arguments); i++)
        out->arguments[i] = load(general, i ? i : WORD_ORIGINAL_R0);
    uint32_t number = load(general, R7);
    out->kind = number == SYSTEM_FUTEX || number == SYSTEM_FUTEX_TIME64 ? SYSTEM_CALL_FUTEX
                                                                        : SYSTEM_CALL_OTHER;
    bool is_thumb = load(general, WORD_STATUS) & STATUS_THUMB;
    return waits_at_instruction(memory, load(general, PC), is_thumb ? 0xdf00 : 0xef000000,
                                is_thumb ? 2 : 4, out->arguments[0]);
}

/* The address of d0 in a ucontext, or 0. */
static uint64_t find_floats(const struct memory *memory, uint64_t context)
{
    uint8_t head[8];
    for (uint64_t offset = 0; offset < RECORDS_SIZE; offset += load(head, 1)) {
        uint64_t record = context + CONTEXT_RECORDS + offset;
        if (!memory_read(memory, record, head, sizeof head) || load(head, 1) < sizeof head)
            break;
        if (load(head, 0) == VFP_RECORD)
            return record + sizeof head;
    }
    return 0;
}

static bool read_signal_frame(const struct register_origin *origin, const struct memory *memory,
                              struct signal_frame *out)
{
    bool has_siginfo = origin->signal_layout == LAYOUT_RT_SIGRETURN;
    uint64_t context = origin->signal_frame + (has_siginfo ? SIGINFO_SIZE : 0);
    uint8_t bytes[CONTEXT_GENERAL + GENERAL_SIZE], floats[FLOATS_SIZE];
    if (!memory_read(memory, context, bytes, sizeof bytes))
        return false;
    uint64_t floats_at = find_floats(memory, context);
    *out = (struct signal_frame){.siginfo = has_siginfo ? origin->signal_frame : 0};
    set_context(&out->interrupted, origin, bytes + CONTEXT_GENERAL,
                floats_at && memory_read(memory, floats_at, floats, sizeof floats) ? floats : NULL);
    if (load(bytes + CONTEXT_TRAP, 0) == TRAP_PAGE_FAULT) {
        uint32_t error = load(bytes + CONTEXT_TRAP, 1); /* whose top bit marks a fetch */
        out->has_fault_address = true;
        out->fault_address = load(bytes + CONTEXT_GENERAL, WORD_FAULT_ADDRESS);
        out->access = error >> 31           ? ACCESS_EXECUTE
                      : error & FAULT_WRITE ? ACCESS_WRITE
                                            : ACCESS_READ;
    }
    return true;
}

static bool has_user_context(const struct memory *memory, uint64_t context, uint32_t expected_flags)
{
    uint64_t flags, status;
    return memory_read_word(memory, context, &flags) && flags == expected_flags &&
           memory_read_word(memory, context + CONTEXT_GENERAL + 4 * WORD_STATUS, &status) &&
           (status & STATUS_MODE) == STATUS_USER;
}

static bool recognise_signal_frame(const struct memory *memory, uint64_t address,
                                   struct register_origin *origin)
{
    if (address % 8)
        return false;
    if (has_user_context(memory, address, SIGRETURN_FLAGS))
        return signal_frame_found(origin, address, LAYOUT_SIGRETURN);
    return has_user_context(memory, address + SIGINFO_SIZE, 0) &&
           siginfo_if_written(memory, address) && find_floats(memory, address + SIGINFO_SIZE) &&
           signal_frame_found(origin, address, LAYOUT_RT_SIGRETURN);
}

/* In ARM code, r11 points to the saved r11 if LLVM compiled it, and to the saved lr that follows if
 * gcc did. The stack is aligned to 8 bytes, and gcc makes lr the last word of a frame. gcc's Thumb
 * code has no chain. */
static bool follow_chain(const struct memory *memory, uint64_t head, struct chain_link *out)
{
    return frame_record_read(memory, head & ~UINT64_C(4), out);
}

const struct arch arm_arch = {
    .name = "arm",
    .machine = EM_ARM,
    .exception_record_size = 32,
    .unwind_header_size = 88,
    .word_size = 4,
    .long_double = LONG_DOUBLE_BINARY128, /* if there were one: `long double` is a double */
    .address_mask = UINT32_MAX,
    .mode_bit = THUMB,
    .ignored_jump_bits = 3,
    .pops_pc = true,
    .copied_structs = {.largest = UINT64_MAX},

    .registers = REGISTERS,
    .register_count = COUNT_OF(REGISTERS),
    .pc_name = "pc",
    .sp_slot = SP,
    .fp_slot = R11,
    .other_frame_pointers = SLOT_BIT(R7),
    .link_slot = LR,
    .argument_slots = {0, 1, 2, 3, NO_SLOT, NO_SLOT},
    .callee_saved = ARM_SAVED | SLOT_BIT(SP),
    .preserved_unknown_to_libdw = ARM_SAVED,
    .noreturn_loses_registers = true,
    .load_registers = load_registers,

    .trampolines = TRAMPOLINES,
    .trampoline_count = COUNT_OF(TRAMPOLINES),
    .read_signal_frame = read_signal_frame,
    .recognise_signal_frame = recognise_signal_frame,

    .tls_layout = TLS_ABOVE_POINTER,
    .tls_gap = 8,
    .thread_pointer_in_notes = thread_pointer,
    .system_call = system_call,
    .exit_sequences = EXITS,
    .exit_sequence_count = COUNT_OF(EXITS),

    .instructions = &arm_instructions,
    .mode_instructions = &thumb_instructions,
    .unwind_tables = &arm_unwind_tables,
    .chain_slot = R11,
    .follow_chain = follow_chain,
    .link_around = frame_record_around,
};
