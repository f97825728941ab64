/* aarch64: registers, signal frames, pointer authentication and the chain of frame records. */
#include "backends/descriptors.h"

enum { X8 = 8, X19 = 19, FP = 29, LR = 30, SP = 31, D0 = 32, DWARF_V0 = 64 };

/* clang-format off */
#define X(n) GENERAL_REGISTER(n, (n) == SP ? "sp" : "x" #n, n)
#define V(n) FLOAT_REGISTER(DWARF_V0 + (n), "v" #n, D0 + (n))

static const struct register_info REGISTERS[] = {
    EACH_OF_32(X), GENERAL_REGISTER(32, "pc", NO_SLOT),
    GENERAL_REGISTER(34, "ra_sign_state", NO_SLOT), GENERAL_REGISTER(46, "vg", NO_SLOT),
    EACH_OF_32(V),
};
/* clang-format on */

/* NT_PRSTATUS and a signal frame both have x0 to x30, sp, pc and pstate in a row. */
enum { GENERAL_PC = 8 * 32, GENERAL_SIZE = 8 * 34, VECTOR_SIZE = 16, VECTORS_SIZE = 32 * 16 };

/* A signal frame is a siginfo, then a struct ucontext that ends in a list of records. */
enum {
    SIGNAL_LINK = 136,
    SIGNAL_FAULT_ADDRESS = 304,
    SIGNAL_GENERAL = 312,
    SIGNAL_RECORDS = 592,
    RECORDS_SIZE = 4096,
    FPSIMD_RECORD = 0x46508001,
    FPSIMD_VECTORS = 16,
    ESR_RECORD = 0x45535201,
};

enum { ESR_INSTRUCTION_ABORT = 0x20, ESR_DATA_ABORT = 0x24, ESR_WRITE = 1 << 6 };
enum { SYSTEM_FUTEX = 98 };
#define SVC_0 UINT64_C(0xd4000001)
#define UNTAGGED (UINT64_MAX >> 8)

static const struct trampoline TRAMPOLINES[] = {
    {{0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4}, 8, 0, {{4, 0}}}, /* mov x8, #139; svc #0 */
    {{0x68, 0x11, 0x80, 0x52, 0x01, 0, 0, 0xd4}, 8, 0, {{4, 0}}}, /* mov w8, #139; svc #0 */
};

static const struct exit_sequence EXITS[] = {
    {{0xa8, 0x0b, 0x80, 0xd2, 0x01, 0, 0, 0xd4}, 8}, /* mov x8, #93; svc #0 */
};

static uint64_t load(const uint8_t *bytes, size_t offset)
{
    return bytes_load(bytes + offset, 8, false);
}

/* `vectors` may be NULL. */
static void set_context(struct registers *out, const struct register_origin *origin,
                        const uint8_t *general, const uint8_t *vectors)
{
    context_start(out, origin);
    out->pc = load(general, GENERAL_PC);
    for (int slot = 0; slot <= SP; slot++)
        registers_set(out, slot, load(general, 8 * slot));
    for (int i = 0; vectors && i < 32; i++)
        registers_set(out, D0 + i, load(vectors, VECTOR_SIZE * i));
}

static bool load_registers(const struct thread_notes *notes, struct registers *out)
{
    const uint8_t *general = note_bytes(notes, NT_PRSTATUS, PRSTATUS_REGISTERS_64, GENERAL_SIZE);
    if (general)
        set_context(out, &(struct register_origin){.notes = notes}, general,
                    note_bytes(notes, NT_FPREGSET, 0, VECTORS_SIZE));
    return general != NULL;
}

/* The address of a signal frame's record, or 0. */
static uint64_t find_record(const struct memory *memory, uint64_t frame, uint32_t magic)
{
    uint64_t header; /* the magic number, then the size */
    for (uint64_t offset = 0; offset < RECORDS_SIZE; offset += header >> 32) {
        uint64_t record = frame + SIGNAL_RECORDS + offset;
        if (!memory_read_word(memory, record, &header) || header >> 32 < 16)
            break;
        if ((uint32_t)header == magic)
            return record;
    }
    return 0;
}

static size_t read_wide_register(const struct register_origin *origin, const struct memory *memory,
                                 unsigned number, uint8_t out[REGISTER_MAX_SIZE])
{
    if (!origin->whole_context || number - DWARF_V0 >= 32)
        return 0;
    size_t offset = VECTOR_SIZE * (number - DWARF_V0);
    if (!origin->signal_frame)
        return note_read(origin->notes, NT_FPREGSET, offset, out, VECTOR_SIZE) ? VECTOR_SIZE : 0;
    uint64_t record = find_record(memory, origin->signal_frame, FPSIMD_RECORD);
    return record && memory_read(memory, record + FPSIMD_VECTORS + offset, out, VECTOR_SIZE)
               ? VECTOR_SIZE
               : 0;
}

static bool thread_pointer(const struct thread_notes *notes, uint64_t *pointer)
{
    const uint8_t *bytes = note_bytes(notes, NT_ARM_TLS, 0, 8);
    *pointer = bytes ? load(bytes, 0) : 0;
    return *pointer != 0;
}

static bool system_call(const struct thread_notes *notes, const struct memory *memory,
                        struct system_call *out)
{
    struct registers registers;
    if (!load_registers(notes, &registers) ||
        !waits_at_instruction(memory, registers.pc, SVC_0, 4, registers.slots[0]))
        return false;
    out->kind = registers.slots[X8] == SYSTEM_FUTEX ? SYSTEM_CALL_FUTEX : SYSTEM_CALL_OTHER;
    memcpy(out->arguments, registers.slots, sizeof out->arguments);
    return true;
}

/* Both keys put their code in the same bits. qemu-user signs addresses but writes no mask. */
static uint64_t strip_code_address(const struct thread_notes *notes, uint64_t address)
{
    const uint8_t *mask = note_bytes(notes, NT_ARM_PAC_MASK, 8, 8);
    return address & (mask ? UNTAGGED & ~load(mask, 0) : UINT64_MAX >> 16);
}

static void read_syndrome(const struct memory *memory, uint64_t frame, struct signal_frame *out)
{
    uint64_t record = find_record(memory, frame, ESR_RECORD);
    uint64_t syndrome;
    if (!record || !memory_read_word(memory, record + 8, &syndrome))
        return;
    unsigned exception = syndrome >> 26 & 0x3e; /* the low bit tells the exception level */
    if (exception != ESR_INSTRUCTION_ABORT && exception != ESR_DATA_ABORT)
        return;
    out->access = exception == ESR_INSTRUCTION_ABORT ? ACCESS_EXECUTE
                  : syndrome & ESR_WRITE             ? ACCESS_WRITE
                                                     : ACCESS_READ;
    out->has_fault_address =
        memory_read_word(memory, frame + SIGNAL_FAULT_ADDRESS, &out->fault_address);
}

static bool read_signal_frame(const struct register_origin *origin, const struct memory *memory,
                              struct signal_frame *out)
{
    uint8_t general[GENERAL_SIZE], vectors[VECTORS_SIZE];
    uint64_t frame = origin->signal_frame;
    if (!memory_read(memory, frame + SIGNAL_GENERAL, general, sizeof general))
        return false;
    uint64_t record = find_record(memory, frame, FPSIMD_RECORD);
    bool has_vectors =
        record && memory_read(memory, record + FPSIMD_VECTORS, vectors, sizeof vectors);
    *out = (struct signal_frame){.siginfo = siginfo_if_written(memory, frame)};
    set_context(&out->interrupted, origin, general, has_vectors ? vectors : NULL);
    read_syndrome(memory, frame, out);
    return true;
}

static bool recognise_signal_frame(const struct memory *memory, uint64_t address,
                                   struct register_origin *origin)
{
    const uint64_t first_record = (uint64_t)(FPSIMD_VECTORS + VECTORS_SIZE) << 32 | FPSIMD_RECORD;
    uint64_t header, link;
    if (address % 16 || !memory_read_word(memory, address + SIGNAL_RECORDS, &header) ||
        header != first_record || !memory_read_word(memory, address + SIGNAL_LINK, &link) || link)
        return false;
    return signal_frame_found(origin, address, 0);
}

/* clang-format off */
static const struct go_abi GO_ABI = {
    .calls_to_c = {{0, .goroutine = 0, .depth = 8}},
    .older_callback = 16,
    .saved_for_c = {{19, 32}, {20, 40}, {21, 48}, {22, 56}, {23, 64}, {24, 72}, {25, 80}, {26, 88},
                    {27, 96}, {28, 104}, {D0 + 8, 112}, {D0 + 9, 120}, {D0 + 10, 128},
                    {D0 + 11, 136}, {D0 + 12, 144}, {D0 + 13, 152}, {D0 + 14, 160}, {D0 + 15, 168},
                    {FP, 176}},
    .return_to_c = 184,
    .faked_frame_size = 16,
};
/* clang-format on */

const struct arch aarch64_arch = {
    .name = "aarch64",
    .machine = EM_AARCH64,
    .word_size = 8,
    .long_double = LONG_DOUBLE_BINARY128,
    .tls_layout = TLS_ABOVE_POINTER,
    .tls_gap = 16,
    .address_mask = UNTAGGED,
    .copied_structs = {.largest = 16, .float_members = 4},
    .registers = REGISTERS,
    .register_count = COUNT_OF(REGISTERS),
    .pc_name = "pc",
    .go_abi = &GO_ABI,
    .sp_slot = SP,
    .fp_slot = FP,
    .link_slot = LR,
    .argument_slots = {0, 1, 2, 3, 4, 5},
    .chain_slot = FP,
    .callee_saved = SLOT_RANGE(X19, FP) | SLOT_BIT(SP) | SLOT_RANGE(D0 + 8, D0 + 15),
    .trampolines = TRAMPOLINES,
    .trampoline_count = COUNT_OF(TRAMPOLINES),
    .exit_sequences = EXITS,
    .exit_sequence_count = COUNT_OF(EXITS),
    .instructions = &aarch64_instructions,
    .load_registers = load_registers,
    .read_wide_register = read_wide_register,
    .thread_pointer_in_notes = thread_pointer,
    .system_call = system_call,
    .strip_code_address = strip_code_address,
    .read_signal_frame = read_signal_frame,
    .recognise_signal_frame = recognise_signal_frame,
    .follow_chain = frame_record_read, /* a record may lie anywhere in its frame */
    .link_around = frame_record_around,
};
