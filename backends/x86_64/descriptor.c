/* x86_64: registers, signal frames and the frame-pointer chain. */
#include "backends/descriptors.h"
#include "backends/x86_64/x86.h"

#include <signal.h>

/* clang-format off */
#define GENERAL(number, name) GENERAL_REGISTER(number, name, number)
#define SPECIAL(number, name) GENERAL_REGISTER(number, name, NO_SLOT)
#define WIDE(first, prefix, n) FLOAT_REGISTER((first) + (n), #prefix #n, NO_SLOT)
#define XMM(n) WIDE((n) < 16 ? X86_64_DWARF_XMM0 : X86_64_DWARF_XMM16 - 16, xmm, n)
#define ST(n) WIDE(X86_64_DWARF_ST0, st, n)
#define MM(n) WIDE(X86_64_DWARF_MM0, mm, n)

static const struct register_info REGISTERS[] = {
    GENERAL(0, "rax"), GENERAL(1, "rdx"), GENERAL(2, "rcx"), GENERAL(3, "rbx"),
    GENERAL(4, "rsi"), GENERAL(5, "rdi"), GENERAL(6, "rbp"), GENERAL(7, "rsp"),
    GENERAL(8, "r8"), GENERAL(9, "r9"), GENERAL(10, "r10"), GENERAL(11, "r11"),
    GENERAL(12, "r12"), GENERAL(13, "r13"), GENERAL(14, "r14"), GENERAL(15, "r15"),
    SPECIAL(16, "rip"), SPECIAL(49, "rflags"), SPECIAL(58, "fs.base"), SPECIAL(59, "gs.base"),
    SPECIAL(50, "es"), SPECIAL(51, "cs"), SPECIAL(52, "ss"), SPECIAL(53, "ds"),
    SPECIAL(54, "fs"), SPECIAL(55, "gs"),
    EACH_OF_32(XMM),
    ST(0), ST(1), ST(2), ST(3), ST(4), ST(5), ST(6), ST(7),
    MM(0), MM(1), MM(2), MM(3), MM(4), MM(5), MM(6), MM(7),
};
/* clang-format on */

/* Word positions in struct user_regs_struct, which NT_PRSTATUS holds. */
static const uint8_t USER_WORD[16] = {
    [R15] = 0, [R14] = 1, [R13] = 2,  [R12] = 3,  [RBP] = 4,  [RBX] = 5,  [R11] = 6,  [R10] = 7,
    [R9] = 8,  [R8] = 9,  [RAX] = 10, [RCX] = 11, [RDX] = 12, [RSI] = 13, [RDI] = 14, [RSP] = 19,
};
enum { USER_ORIG_RAX = 15, USER_RIP = 16, USER_FS_BASE = 21, USER_WORDS = 27 };

/* A signal frame, once its return address is popped, is a struct ucontext and a siginfo. */
static const uint8_t CONTEXT_ORDER[16] = {R8,  R9,  R10, R11, R12, R13, R14, R15,
                                          RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP};
enum {
    SIGNAL_FLAGS = 0,
    SIGNAL_LINK = 8,
    SIGNAL_REGISTERS = 40,
    SIGNAL_RIP = 168,
    SIGNAL_RFLAGS = 176,
    SIGNAL_CS = 184,
    SIGNAL_ERROR = 192,
    SIGNAL_TRAP = 200,
    SIGNAL_CR2 = 216,
    SIGNAL_FPSTATE = 224,
    SIGNAL_SIGINFO = 304,
};

enum { TRAP_BREAKPOINT = 3, TRAP_PAGE_FAULT = 14, RESUME_FLAG = 1 << 16 };
enum { FAULT_WRITE = 1 << 1, FAULT_FETCH = 1 << 4 };
enum { USER_CODE_SEGMENT = 0x33, KNOWN_CONTEXT_FLAGS = 7, SYSTEM_FUTEX = 202 };

static const struct trampoline TRAMPOLINES[] = {
    {{0x48, 0xc7, 0xc0, 15, 0, 0, 0, 0x0f, 0x05}, 9, 0, {{7, 0}}}, /* mov $15, %rax; syscall */
    {{0xb8, 15, 0, 0, 0, 0x0f, 0x05}, 7, 0, {{5, 0}}},             /* mov $15, %eax; syscall */
};

static const struct exit_sequence EXITS[] = {
    {{0xb0, 60, 0x0f, 0x05}, 4},                      /* mov $60, %al; syscall */
    {{0xb8, 60, 0, 0, 0, 0x0f, 0x05}, 7},             /* mov $60, %eax; syscall */
    {{0x48, 0xc7, 0xc0, 60, 0, 0, 0, 0x0f, 0x05}, 9}, /* mov $60, %rax; syscall */
};

static uint64_t load(const uint8_t *bytes, size_t offset)
{
    return bytes_load(bytes + offset, 8, false);
}

static const uint8_t *user_registers(const struct thread_notes *notes)
{
    return note_bytes(notes, NT_PRSTATUS, PRSTATUS_REGISTERS_64, 8 * USER_WORDS);
}

static bool load_registers(const struct thread_notes *notes, struct registers *out)
{
    const uint8_t *user = user_registers(notes);
    if (!user)
        return false;
    context_start(out, &(struct register_origin){.notes = notes});
    out->pc = load(user, 8 * USER_RIP);
    for (int slot = RAX; slot <= R15; slot++)
        registers_set(out, slot, load(user, 8 * USER_WORD[slot]));
    return true;
}

static size_t read_wide_register(const struct register_origin *origin, const struct memory *memory,
                                 unsigned number, uint8_t out[REGISTER_MAX_SIZE])
{
    uint64_t area = 0;
    if (origin->signal_frame &&
        !memory_read_word(memory, origin->signal_frame + SIGNAL_FPSTATE, &area))
        return 0;
    return x86_read_wide_register(origin, memory, area, NT_FPREGSET, number, out);
}

static bool thread_pointer(const struct thread_notes *notes, uint64_t *pointer)
{
    const uint8_t *user = user_registers(notes);
    *pointer = user ? load(user, 8 * USER_FS_BASE) : 0;
    return *pointer != 0;
}

static bool system_call(const struct thread_notes *notes, const struct memory *memory,
                        struct system_call *out)
{
    (void)memory;
    static const uint8_t ARGUMENTS[] = {RDI, RSI, RDX, R10, R8, R9};
    const uint8_t *user = user_registers(notes);
    /* Only the syscall instruction leaves the pc in rcx. */
    if (!user || (int64_t)load(user, 8 * USER_ORIG_RAX) < 0 ||
        load(user, 8 * USER_WORD[RCX]) - load(user, 8 * USER_RIP) > 2)
        return false;
    out->kind =
        load(user, 8 * USER_ORIG_RAX) == SYSTEM_FUTEX ? SYSTEM_CALL_FUTEX : SYSTEM_CALL_OTHER;
    for (size_t i = 0; i < COUNT_OF(ARGUMENTS); i++)
        out->arguments[i] = load(user, 8 * USER_WORD[ARGUMENTS[i]]);
    return true;
}

/* The kernel copies the thread's last exception into every frame, however old it is. But only a
 * fault sets the resume flag, and a system call or most interrupts do not. */
void x86_read_exception(struct x86_exception exception, struct signal_frame *out)
{
    static const uint8_t SIGNALS[] = {[0] = SIGFPE,   [3] = SIGTRAP, [6] = SIGILL,  [12] = SIGBUS,
                                      [13] = SIGSEGV, [16] = SIGFPE, [17] = SIGBUS, [19] = SIGFPE};
    uint64_t trap = exception.trap, error = exception.error;
    if (!(exception.flags & RESUME_FLAG) && trap != TRAP_BREAKPOINT)
        return;
    out->last_fault = trap < COUNT_OF(SIGNALS) ? SIGNALS[trap] : 0;
    if (trap != TRAP_PAGE_FAULT)
        return;
    out->has_fault_address = true;
    out->fault_address = exception.cr2;
    out->access = error & FAULT_FETCH   ? ACCESS_EXECUTE
                  : error & FAULT_WRITE ? ACCESS_WRITE
                                        : ACCESS_READ;
}

static bool read_signal_frame(const struct register_origin *origin, const struct memory *memory,
                              struct signal_frame *out)
{
    uint8_t frame[SIGNAL_FPSTATE];
    if (!memory_read(memory, origin->signal_frame, frame, sizeof frame))
        return false;
    *out = (struct signal_frame){
        .siginfo = siginfo_if_written(memory, origin->signal_frame + SIGNAL_SIGINFO)};
    context_start(&out->interrupted, origin);
    out->interrupted.pc = load(frame, SIGNAL_RIP);
    for (size_t i = 0; i < COUNT_OF(CONTEXT_ORDER); i++)
        registers_set(&out->interrupted, CONTEXT_ORDER[i], load(frame, SIGNAL_REGISTERS + 8 * i));
    x86_read_exception((struct x86_exception){load(frame, SIGNAL_TRAP), load(frame, SIGNAL_ERROR),
                                              load(frame, SIGNAL_RFLAGS), load(frame, SIGNAL_CR2)},
                       out);
    return true;
}

static bool recognise_signal_frame(const struct memory *memory, uint64_t address,
                                   struct register_origin *origin)
{
    enum { FPSTATE_REACH = 1024 }; /* the save area follows the siginfo, after some padding */
    uint8_t frame[SIGNAL_FPSTATE + 8];
    if (address % 16 || !memory_read(memory, address, frame, sizeof frame))
        return false;
    uint64_t fpstate = load(frame, SIGNAL_FPSTATE);
    if (load(frame, SIGNAL_FLAGS) > KNOWN_CONTEXT_FLAGS || load(frame, SIGNAL_LINK) ||
        (uint16_t)load(frame, SIGNAL_CS) != USER_CODE_SEGMENT || fpstate % 16 ||
        fpstate - address - SIGNAL_SIGINFO > FPSTATE_REACH)
        return false;
    return signal_frame_found(origin, address, 0);
}

/* Normally the caller's stack pointer is the address just past the frame record. But where gcc
 * realigns the stack first, the record holds a copy of the return address, and the caller's stack
 * pointer is one of the registers that are pushed next. */
static void find_caller_sp(const struct memory *memory, struct chain_link *link)
{
    enum { MOST_PADDING = 256, SAVED_WORDS = 6 };
    size_t word = memory->word_size;
    /* Realigning starts at twice the usual alignment on x86_64, but i386's main always does it. */
    bool may_be_realigned = link->caller_sp % (4 * word) == 0;
    link->sp_is_exact = true;
    uint8_t saved[SAVED_WORDS * 8];
    if (!may_be_realigned || !memory_read(memory, link->return_slot - (SAVED_WORDS + 1) * word,
                                          saved, SAVED_WORDS * word))
        return;
    for (size_t i = SAVED_WORDS; i-- > 0;) {
        uint64_t sp = bytes_load(saved + i * word, word, false), original;
        if (sp % 16 == 0 && sp > link->caller_sp && sp - link->caller_sp <= MOST_PADDING &&
            memory_read_word(memory, sp - word, &original) && original == link->return_address) {
            link->caller_sp = sp;
            return;
        }
    }
}

bool x86_link_around(const struct memory *memory, uint64_t slot, struct chain_link *out)
{
    if (!frame_record_around(memory, slot, out))
        return false;
    find_caller_sp(memory, out);
    return true;
}

bool x86_follow_chain(const struct memory *memory, uint64_t head, struct chain_link *out)
{
    if (!frame_record_read(memory, head, out))
        return false;
    find_caller_sp(memory, out);
    return true;
}

static const struct go_abi GO_ABI = {
    .calls_to_c = {{22, .goroutine = 8, .depth = 0}, {0, .goroutine = 48, .depth = 40}},
    .older_callback = 0,
    .saved_for_c = {{RBX, 24}, {R12, 32}, {R12 + 1, 40}, {R12 + 2, 48}, {R15, 56}, {RBP, -16}},
    .return_to_c = -8,
};

const struct arch x86_64_arch = {
    .name = "x86_64",
    .machine = EM_X86_64,
    .word_size = 8,
    .char_is_signed = true,
    .long_double = LONG_DOUBLE_X87,
    .tls_layout = TLS_BELOW_POINTER,
    .tls_vector_at = 8,
    .address_mask = UINT64_MAX,
    .red_zone = 128,
    .copied_structs = {.largest = UINT64_MAX},
    .asan_heap = 0x500000000000,
    .older_asan_heap = 0x600000000000,
    .registers = REGISTERS,
    .register_count = COUNT_OF(REGISTERS),
    .pc_name = "rip",
    .go_abi = &GO_ABI,
    .sp_slot = RSP,
    .fp_slot = RBP,
    .link_slot = NO_SLOT,
    .argument_slots = {RDI, RSI, RDX, RCX, R8, R9},
    .chain_slot = RBP,
    .callee_saved = SLOT_BIT(RBX) | SLOT_BIT(RBP) | SLOT_BIT(RSP) | SLOT_RANGE(R12, R15),
    .preserved_unknown_to_libdw = SLOT_BIT(RBX),
    .trampolines = TRAMPOLINES,
    .trampoline_count = COUNT_OF(TRAMPOLINES),
    .exit_sequences = EXITS,
    .exit_sequence_count = COUNT_OF(EXITS),
    .instructions = &x86_64_instructions,
    .load_registers = load_registers,
    .read_wide_register = read_wide_register,
    .thread_pointer_in_notes = thread_pointer,
    .system_call = system_call,
    .read_signal_frame = read_signal_frame,
    .recognise_signal_frame = recognise_signal_frame,
    .follow_chain = x86_follow_chain,
    .link_around = x86_link_around,
};
