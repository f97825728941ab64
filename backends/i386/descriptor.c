/* i386, under a kernel of either size: registers and signal frames. The decoder and the formats of
 * the floating-point state are x86_64's. */
#include "backends/descriptors.h"
#include "backends/x86_64/x86.h"

enum { DWARF_ST0 = 11, DWARF_XMM0 = 21, DWARF_MM0 = 29 };

/* clang-format off */
#define WIDE(first, prefix, n) FLOAT_REGISTER((first) + (n), #prefix #n, NO_SLOT)
#define EIGHT(first, prefix) \
    WIDE(first, prefix, 0), WIDE(first, prefix, 1), WIDE(first, prefix, 2), WIDE(first, prefix, 3), \
    WIDE(first, prefix, 4), WIDE(first, prefix, 5), WIDE(first, prefix, 6), WIDE(first, prefix, 7)

static const struct register_info REGISTERS[] = {
    GENERAL_REGISTER(0, "eax", RAX), GENERAL_REGISTER(1, "ecx", RCX),
    GENERAL_REGISTER(2, "edx", RDX), GENERAL_REGISTER(3, "ebx", RBX),
    GENERAL_REGISTER(4, "esp", RSP), GENERAL_REGISTER(5, "ebp", RBP),
    GENERAL_REGISTER(6, "esi", RSI), GENERAL_REGISTER(7, "edi", RDI),
    GENERAL_REGISTER(8, "eip", NO_SLOT), GENERAL_REGISTER(9, "eflags", NO_SLOT),
    EIGHT(DWARF_ST0, st), EIGHT(DWARF_XMM0, xmm), EIGHT(DWARF_MM0, mm),
};
/* clang-format on */

/* Word positions in struct user_regs_struct, which NT_PRSTATUS holds, and in struct sigcontext. */
static const uint8_t USER_WORD[] = {
    [RBX] = 0, [RCX] = 1, [RDX] = 2, [RSI] = 3, [RDI] = 4, [RBP] = 5, [RAX] = 6, [RSP] = 15};
enum { USER_GS = 10, USER_ORIG_EAX = 11, USER_EIP = 12, USER_WORDS = 17 };
static const uint8_t CONTEXT_WORD[] = {
    [RDI] = 4, [RSI] = 5, [RBP] = 6, [RSP] = 7, [RBX] = 8, [RDX] = 9, [RCX] = 10, [RAX] = 11};
enum {
    CONTEXT_TRAP = 12,
    CONTEXT_ERROR,
    CONTEXT_EIP,
    CONTEXT_CS,
    CONTEXT_EFLAGS,
    CONTEXT_ESP_AGAIN,
    CONTEXT_SS,
    CONTEXT_FPSTATE,
    CONTEXT_CR2 = 21,
    CONTEXT_WORDS,
};

/* Once its return address is popped, a signal frame begins with the handler's arguments. */
enum { LAYOUT_SIGRETURN, LAYOUT_RT_SIGRETURN, RT_SIGINFO = 12 };
static const uint8_t CONTEXT_OFFSET[] = {[LAYOUT_SIGRETURN] = 4, [LAYOUT_RT_SIGRETURN] = 160};

enum { SYSTEM_FUTEX = 240, SYSTEM_FUTEX_TIME64 = 422 };

static const struct trampoline TRAMPOLINES[] = {
    /* pop %eax; mov $119, %eax; int $0x80 */
    {{0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80}, 8, LAYOUT_SIGRETURN, {{1, 4}, {6, 4}}},
    /* mov $173, %eax; int $0x80 */
    {{0xb8, 173, 0, 0, 0, 0xcd, 0x80}, 7, LAYOUT_RT_SIGRETURN, {{5, 0}}},
};

static const struct exit_sequence EXITS[] = {
    {{0xb8, 1, 0, 0, 0, 0xcd, 0x80}, 7},       /* mov $1, %eax; int $0x80 */
    {{0xb8, 1, 0, 0, 0, 0x65, 0xff, 0x15}, 8}, /* mov $1, %eax; call *%gs:... */
    {{0x31, 0xc0, 0x40, 0xcd, 0x80}, 5},       /* xor %eax, %eax; inc %eax; int $0x80 */
};

static uint32_t load(const uint8_t *words, size_t index)
{
    return bytes_load(words + 4 * index, 4, false);
}

static const uint8_t *user_registers(const struct thread_notes *notes)
{
    return note_bytes(notes, NT_PRSTATUS, PRSTATUS_REGISTERS_32, 4 * USER_WORDS);
}

static bool load_registers(const struct thread_notes *notes, struct registers *out)
{
    const uint8_t *user = user_registers(notes);
    if (!user)
        return false;
    context_start(out, &(struct register_origin){.notes = notes});
    out->pc = load(user, USER_EIP);
    for (int slot = RAX; slot <= RSP; slot++)
        registers_set(out, slot, load(user, USER_WORD[slot]));
    return true;
}

static bool read_context(const struct memory *memory, uint64_t frame, unsigned layout,
                         uint8_t out[4 * CONTEXT_WORDS])
{
    return memory_read(memory, frame + CONTEXT_OFFSET[layout], out, 4 * CONTEXT_WORDS);
}

static size_t read_wide_register(const struct register_origin *origin, const struct memory *memory,
                                 unsigned number, uint8_t out[REGISTER_MAX_SIZE])
{
    /* In a signal frame the old FSAVE format comes first. It ends in 0 if FXSAVE's follows. */
    enum { FSAVE_SIZE = 112 };
    uint8_t context[4 * CONTEXT_WORDS];
    uint64_t area = 0, mark;
    if (origin->signal_frame) {
        if (!read_context(memory, origin->signal_frame, origin->signal_layout, context))
            return 0;
        area = load(context, CONTEXT_FPSTATE) + FSAVE_SIZE;
        if (!memory_read_unsigned(memory, area - 2, 2, &mark) || mark)
            return 0;
    }
    unsigned as_x86_64 = number - DWARF_ST0 < 8    ? number - DWARF_ST0 + X86_64_DWARF_ST0
                         : number - DWARF_XMM0 < 8 ? number - DWARF_XMM0 + X86_64_DWARF_XMM0
                         : number - DWARF_MM0 < 8  ? number - DWARF_MM0 + X86_64_DWARF_MM0
                                                   : 0;
    return x86_read_wide_register(origin, memory, area, NT_PRXFPREG, as_x86_64, out);
}

/* %gs selects one of the thread's descriptors, each a struct user_desc: number, base, and more. */
static bool thread_pointer(const struct thread_notes *notes, uint64_t *pointer)
{
    enum { DESCRIPTOR_SIZE = 16 };
    const uint8_t *user = user_registers(notes), *descriptor;
    *pointer = 0;
    for (size_t at = 0; user && (descriptor = note_bytes(notes, NT_386_TLS, at, DESCRIPTOR_SIZE));
         at += DESCRIPTOR_SIZE)
        if (load(descriptor, 0) == (uint16_t)load(user, USER_GS) >> 3)
            *pointer = load(descriptor, 1);
    return *pointer != 0;
}

static bool system_call(const struct thread_notes *notes, const struct memory *memory,
                        struct system_call *out)
{
    const uint8_t *user = user_registers(notes);
    uint64_t before;
    /* However it is entered, a call returns to just after an int $0x80. qemu-user sets orig_eax
     * outside calls too. */
    if (!user || (int32_t)load(user, USER_ORIG_EAX) < 0 ||
        (memory_read_unsigned(memory, load(user, USER_EIP) - 2, 2, &before) && before != 0x80cd))
        return false;
    uint32_t number = load(user, USER_ORIG_EAX);
    out->kind = number == SYSTEM_FUTEX || number == SYSTEM_FUTEX_TIME64 ? SYSTEM_CALL_FUTEX
                                                                        : SYSTEM_CALL_OTHER;
    for (size_t i = 0; i < COUNT_OF(out->arguments); i++)
        out->arguments[i] = load(user, i); /* ebx, ecx, edx, esi, edi and ebp */
    return true;
}

static bool read_signal_frame(const struct register_origin *origin, const struct memory *memory,
                              struct signal_frame *out)
{
    uint8_t context[4 * CONTEXT_WORDS];
    if (!read_context(memory, origin->signal_frame, origin->signal_layout, context))
        return false;
    bool has_siginfo = origin->signal_layout == LAYOUT_RT_SIGRETURN;
    *out = (struct signal_frame){.siginfo = has_siginfo ? origin->signal_frame + RT_SIGINFO : 0};
    context_start(&out->interrupted, origin);
    out->interrupted.pc = load(context, CONTEXT_EIP);
    for (int slot = RAX; slot <= RSP; slot++)
        registers_set(&out->interrupted, slot, load(context, CONTEXT_WORD[slot]));
    x86_read_exception(
        (struct x86_exception){load(context, CONTEXT_TRAP), load(context, CONTEXT_ERROR),
                               load(context, CONTEXT_EFLAGS), load(context, CONTEXT_CR2)},
        out);
    return true;
}

/* The handler may have overwritten its arguments, so only the context counts: it has the stack
 * pointer twice, and the code and stack segments of a 64-bit or a 32-bit kernel. */
static bool recognise_signal_frame(const struct memory *memory, uint64_t address,
                                   struct register_origin *origin)
{
    uint8_t context[4 * CONTEXT_WORDS];
    for (unsigned layout = 0; address % 4 == 0 && layout < COUNT_OF(CONTEXT_OFFSET); layout++) {
        if (!read_context(memory, address, layout, context))
            break;
        uint16_t cs = load(context, CONTEXT_CS), ss = load(context, CONTEXT_SS);
        if ((cs == 0x23 || cs == 0x73) && ss == cs + 8 &&
            load(context, CONTEXT_ESP_AGAIN) == load(context, CONTEXT_WORD[RSP]))
            return signal_frame_found(origin, address, layout);
    }
    return false;
}

const struct arch i386_arch = {
    .name = "i386",
    .machine = EM_386,
    .word_size = 4,
    .char_is_signed = true,
    .long_double = LONG_DOUBLE_X87,
    .address_mask = UINT32_MAX,
    .copied_structs = {.largest = UINT64_MAX},
    .unwind_header_size = 32,

    .registers = REGISTERS,
    .register_count = COUNT_OF(REGISTERS),
    .pc_name = "eip",
    .sp_slot = RSP,
    .fp_slot = RBP,
    .link_slot = NO_SLOT,
    .argument_slots = {NO_SLOT, NO_SLOT, NO_SLOT, NO_SLOT, NO_SLOT, NO_SLOT},
    .callee_saved = I386_SAVED | SLOT_BIT(RSP),
    .load_registers = load_registers,
    .read_wide_register = read_wide_register,

    .trampolines = TRAMPOLINES,
    .trampoline_count = COUNT_OF(TRAMPOLINES),
    .read_signal_frame = read_signal_frame,
    .recognise_signal_frame = recognise_signal_frame,

    .tls_layout = TLS_BELOW_POINTER,
    .tls_vector_at = 4,
    .thread_pointer_in_notes = thread_pointer,
    .system_call = system_call,
    .exit_sequences = EXITS,
    .exit_sequence_count = COUNT_OF(EXITS),

    .instructions = &i386_instructions,
    .stub_base = {true, RBX, 0},
    .chain_slot = RBP,
    .follow_chain = x86_follow_chain,
    .link_around = x86_link_around,
};
