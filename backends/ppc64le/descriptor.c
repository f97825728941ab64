/* ppc64le, with the ELFv2 ABI: registers, signal frames and the back chain. */
#include "backends/ppc64le/ppc64le.h"

#include "backends/descriptors.h"

#include <math.h>

/* CFI and LLVM number the vector registers from 77, and gcc's other DWARF from 1124. */
enum { DWARF_F0 = 32, DWARF_V0 = 77, DWARF_V0_OF_GCC = 1124 };

/* clang-format off */
#define R(n) GENERAL_REGISTER(n, "r" #n, n)
#define F(n) FLOAT_REGISTER(DWARF_F0 + (n), "f" #n, FLOAT_SLOT(n))
#define V(n) FLOAT_REGISTER(DWARF_V0 + (n), "v" #n, NO_SLOT), \
    [DWARF_V0_OF_GCC + (n)] = {"v" #n, NO_SLOT, true, REGISTER_ALIAS}
#define CR(n) GENERAL_REGISTER(68 + (n), "cr" #n, NO_SLOT)

static const struct register_info REGISTERS[] = {
    EACH_OF_32(R), EACH_OF_32(F), EACH_OF_32(V),
    GENERAL_REGISTER(65, "lr", LR), GENERAL_REGISTER(66, "ctr", CTR),
    CR(0), CR(1), CR(2), CR(3), CR(4), CR(5), CR(6), CR(7),
};
/* clang-format on */

/* Word positions in struct pt_regs, which both NT_PRSTATUS and a signal frame hold. */
enum {
    WORD_PC = 32,
    WORD_ORIGINAL_R3 = 34,
    WORD_CTR,
    WORD_LR,
    WORD_TRAP = 40,
    WORD_DAR,
    WORD_DSISR,
    WORD_COUNT = 48
};
enum { FLOATS_SIZE = 32 * 8, VECTOR_SIZE = 16 };

/* A signal frame is 128 bytes for the handler to use as its caller's, then a struct ucontext. */
enum {
    SIGNAL_UCONTEXT = 128,
    SIGNAL_GENERAL_POINTER = SIGNAL_UCONTEXT + 224,
    SIGNAL_GENERAL = SIGNAL_UCONTEXT + 232,
    SIGNAL_FLOATS = SIGNAL_UCONTEXT + 616,
    SIGNAL_VECTORS_POINTER = SIGNAL_UCONTEXT + 880,
    UCONTEXT_SIZE = 1696,
};

enum {
    TRAP_DATA = 0x300,
    TRAP_SC = 0xc00,
    TRAP_SCV = 0x3000,
    TRAP_MASK = 0xfff0,
    DSISR_STORE = 1 << 25
};
enum { SC = 0x44000002, SYSTEM_FUTEX = 221, THREAD_POINTER_BIAS = 0x7000 };

/* addi r1, r1, 128; li r0, 172; sc. Since Linux 5.9 it begins with the bctrl to the handler. */
#define SIGRETURN 0x80, 0, 0x21, 0x38, 172, 0, 0, 0x38, 2, 0, 0, 0x44
enum { QEMU_GAP = 16 }; /* qemu-user leaves so much more before the ucontext, and has no addi */
static const struct trampoline TRAMPOLINES[] = {
    {{SIGRETURN}, 12, 0, {{4, 128}, {8, 128}}},
    {{0x21, 0x04, 0x80, 0x4e, SIGRETURN}, 16, .layout = 0},
    {{172, 0, 0, 0x38, 2, 0, 0, 0x44}, 8, .layout = QEMU_GAP},
};

static const struct exit_sequence EXITS[] = {
    {{1, 0, 0, 0x38, 2, 0, 0, 0x44}, 8}}; /* li r0, 1; sc */

static uint64_t load(const uint8_t *words, size_t index)
{
    return bytes_load(words + 8 * index, 8, false);
}

/* A layout's number is how far the ucontext lies beyond its usual place. */
static uint64_t frame_of(const struct register_origin *origin)
{
    return origin->signal_frame + origin->signal_layout;
}

/* `floats` may be NULL. */
static void set_context(struct registers *out, const struct register_origin *origin,
                        const uint8_t *general, const uint8_t *floats)
{
    context_start(out, origin);
    out->pc = load(general, WORD_PC);
    for (int slot = 0; slot <= R31; slot++)
        registers_set(out, slot, load(general, slot));
    registers_set(out, LR, load(general, WORD_LR));
    registers_set(out, CTR, load(general, WORD_CTR));
    for (int i = 0; floats && i < 32; i++)
        registers_set(out, FLOAT_SLOT(i), load(floats, i));
}

static const uint8_t *user_registers(const struct thread_notes *notes)
{
    return note_bytes(notes, NT_PRSTATUS, PRSTATUS_REGISTERS_64, 8 * WORD_COUNT);
}

static bool load_registers(const struct thread_notes *notes, struct registers *out)
{
    const uint8_t *general = user_registers(notes);
    if (general)
        set_context(out, &(struct register_origin){.notes = notes}, general,
                    note_bytes(notes, NT_FPREGSET, 0, FLOATS_SIZE));
    return general != NULL;
}

static size_t read_wide_register(const struct register_origin *origin, const struct memory *memory,
                                 unsigned number, uint8_t out[REGISTER_MAX_SIZE])
{
    bool is_vector = number >= DWARF_V0;
    unsigned index = number - (number >= DWARF_V0_OF_GCC ? DWARF_V0_OF_GCC
                               : is_vector               ? DWARF_V0
                                                         : DWARF_F0);
    size_t size = is_vector ? VECTOR_SIZE : 8;
    uint64_t bank = frame_of(origin) + SIGNAL_FLOATS;
    if (!origin->whole_context || index >= 32)
        return 0;
    if (!origin->signal_frame)
        return note_read(origin->notes, is_vector ? NT_PPC_VMX : NT_FPREGSET, index * size, out,
                         size)
                   ? size
                   : 0;
    if (is_vector && !memory_read_word(memory, frame_of(origin) + SIGNAL_VECTORS_POINTER, &bank))
        return 0;
    return memory_read(memory, bank + index * size, out, size) ? size : 0;
}

/* A scalar lies in the high half of a vector register. Four bytes there or in a floating-point
 * register are a float widened to a double, or else an integer that the compiler parked. The bits
 * tell which: no 32-bit integer, extended, is a double that a float can hold, apart from 0. */
static bool narrow_float(unsigned number, uint8_t bytes[REGISTER_MAX_SIZE], size_t size)
{
    if (size > 8)
        return true;
    uint64_t bits = load(bytes, number >= DWARF_V0);
    if (size < 8 && bits >> 32 && (int64_t)bits != (int32_t)bits) {
        union {
            uint64_t bits;
            double value;
        } wide = {bits};
        union {
            float value;
            uint32_t bits;
        } narrow = {(float)wide.value};
        if (size != 4 || (narrow.value != wide.value && !isnan(wide.value)))
            return false;
        bits = narrow.bits;
    }
    bytes_store(bytes, 8, false, bits);
    return true;
}

static bool thread_pointer(const struct thread_notes *notes, uint64_t *pointer)
{
    const uint8_t *general = user_registers(notes);
    *pointer = general && load(general, R13) ? load(general, R13) - THREAD_POINTER_BIAS : 0;
    return *pointer != 0;
}

static bool system_call(const struct thread_notes *notes, const struct memory *memory,
                        struct system_call *out)
{
    const uint8_t *general = user_registers(notes);
    if (!general)
        return false;
    for (size_t i = 0; i < COUNT_OF(out->arguments); i++)
        out->arguments[i] = load(general, R3 + i);
    out->kind = load(general, 0) == SYSTEM_FUTEX ? SYSTEM_CALL_FUTEX : SYSTEM_CALL_OTHER;
    unsigned trap = load(general, WORD_TRAP) & TRAP_MASK;
    /* qemu-user gives none. After sigreturn it is stale, and the kernel sets its lowest bit. */
    if (!trap || load(general, WORD_TRAP) & 1)
        return waits_at_instruction(memory, load(general, WORD_PC), SC, 4, out->arguments[0]);
    out->arguments[0] = load(general, WORD_ORIGINAL_R3);
    return trap == TRAP_SC || trap == TRAP_SCV;
}

/* What lies between the ucontext and the siginfo depends on the kernel's version, and has a second
 * ucontext if it supports transactions. Just before the siginfo come pointers to both. */
static uint64_t find_siginfo(const struct memory *memory, uint64_t frame)
{
    enum { MOST_BETWEEN = 64 };
    uint8_t pointers[16];
    for (unsigned count = 1; count <= 2; count++)
        for (unsigned gap = 0; gap < MOST_BETWEEN; gap += 8) {
            uint64_t at = frame + SIGNAL_UCONTEXT + count * UCONTEXT_SIZE + gap;
            if (memory_read(memory, at, pointers, sizeof pointers) &&
                load(pointers, 0) == at + sizeof pointers &&
                load(pointers, 1) == frame + SIGNAL_UCONTEXT)
                return load(pointers, 0);
        }
    return 0;
}

static bool read_signal_frame(const struct register_origin *origin, const struct memory *memory,
                              struct signal_frame *out)
{
    uint8_t context[8 * WORD_COUNT + FLOATS_SIZE];
    if (!memory_read(memory, frame_of(origin) + SIGNAL_GENERAL, context, sizeof context))
        return false;
    *out = (struct signal_frame){.siginfo = find_siginfo(memory, frame_of(origin))};
    set_context(&out->interrupted, origin, context, context + 8 * WORD_COUNT);
    if ((load(context, WORD_TRAP) & TRAP_MASK) == TRAP_DATA) {
        out->has_fault_address = true;
        out->fault_address = load(context, WORD_DAR);
        out->access = load(context, WORD_DSISR) & DSISR_STORE ? ACCESS_WRITE : ACCESS_READ;
    }
    return true;
}

/* The context points to its own registers, and the frame's back chain is their stack pointer. */
static bool recognise_signal_frame(const struct memory *memory, uint64_t address,
                                   struct register_origin *origin)
{
    uint64_t general, back_chain, sp;
    return address % 16 == 0 &&
           memory_read_word(memory, address + SIGNAL_GENERAL_POINTER, &general) &&
           general == address + SIGNAL_GENERAL && memory_read_word(memory, address, &back_chain) &&
           memory_read_word(memory, general + 8 * SP, &sp) && sp && sp == back_chain &&
           signal_frame_found(origin, address, 0);
}

/* A function saves its return address 16 bytes into its caller's frame. */
static bool link_around(const struct memory *memory, uint64_t slot, struct chain_link *out)
{
    uint64_t sp = slot - 16;
    *out =
        (struct chain_link){.return_slot = slot, .next = sp, .caller_sp = sp, .sp_is_exact = true};
    return sp % 16 == 0 && memory_read_word(memory, slot, &out->return_address);
}

/* Every frame begins with its caller's stack pointer. */
static bool follow_chain(const struct memory *memory, uint64_t head, struct chain_link *out)
{
    uint64_t next;
    return memory_read_word(memory, head, &next) && link_around(memory, next + 16, out);
}

/* A function's start sets up the TOC pointer, which callers in its own module have already. */
static unsigned second_entry(uint8_t st_other)
{
    return PPC64_LOCAL_ENTRY_OFFSET(st_other);
}

const struct arch ppc64le_arch = {
    .name = "ppc64le",
    .machine = EM_PPC64,
    .word_size = 8,
    .long_double = LONG_DOUBLE_TWO_DOUBLES,
    .address_mask = UINT64_MAX,
    .ignored_jump_bits = 3,
    .red_zone = RED_ZONE,
    .copied_structs = {.largest = UINT64_MAX},
    .second_entry = second_entry,
    .call_trailers = {0x60000000, 0xe8410018}, /* nop, which the linker may make ld r2, 24(r1) */

    .registers = REGISTERS,
    .register_count = COUNT_OF(REGISTERS),
    .pc_name = "pc",
    .sp_slot = SP,
    .fp_slot = R31,
    .link_slot = LR,
    .argument_slots = {3, 4, 5, 6, 7, 8},
    .callee_saved = PPC64LE_SAVED | SLOT_BIT(SP),
    .preserved_unknown_to_libdw = PPC64LE_SAVED,
    .load_registers = load_registers,
    .read_wide_register = read_wide_register,
    .narrow_float = narrow_float,

    .trampolines = TRAMPOLINES,
    .trampoline_count = COUNT_OF(TRAMPOLINES),
    .read_signal_frame = read_signal_frame,
    .recognise_signal_frame = recognise_signal_frame,

    .tls_layout = TLS_ABOVE_POINTER,
    .tls_vector_at = -8,
    .tls_block_bias = 0x8000,
    .thread_pointer_in_notes = thread_pointer,
    .system_call = system_call,
    .exit_sequences = EXITS,
    .exit_sequence_count = COUNT_OF(EXITS),

    .instructions = &ppc64le_instructions,
    .stub_base = {true, TOC, 0x8000},
    .chain_slot = SP,
    .follow_chain = follow_chain,
    .link_around = link_around,
};
