/* s390x and 31-bit s390: registers, signal frames and the back chain. The two differ only in
 * their word size and the offsets that follow from it. */
#include "backends/descriptors.h"

#include <signal.h>

enum { R1 = 1, R2 = 2, R6 = 6, R11 = 11, R13 = 13, R14 = 14, R15 = 15 };
enum { DWARF_F0 = 16, DWARF_A0 = 48, DWARF_V16 = 68 };

/* DWARF numbers the floating-point registers, and likewise v16 to v31, in this order. */
static const uint8_t FLOAT_ORDER[16] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};

/* clang-format off */
#define R(n) GENERAL_REGISTER(n, "r" #n, n)
#define F(position, n) FLOAT_REGISTER(DWARF_F0 + (position), "f" #n, DWARF_F0 + (position))
#define A(n) GENERAL_REGISTER(DWARF_A0 + (n), "a" #n, NO_SLOT)
#define V(position, n) FLOAT_REGISTER(DWARF_V16 + (position), "v" #n, NO_SLOT)

static const struct register_info REGISTERS[] = {
    R(0), R(1), R(2), R(3), R(4), R(5), R(6), R(7),
    R(8), R(9), R(10), R(11), R(12), R(13), R(14), R(15),
    F(0, 0), F(1, 2), F(2, 4), F(3, 6), F(4, 1), F(5, 3), F(6, 5), F(7, 7),
    F(8, 8), F(9, 10), F(10, 12), F(11, 14), F(12, 9), F(13, 11), F(14, 13), F(15, 15),
    V(0, 16), V(1, 18), V(2, 20), V(3, 22), V(4, 17), V(5, 19), V(6, 21), V(7, 23),
    V(8, 24), V(9, 26), V(10, 28), V(11, 30), V(12, 25), V(13, 27), V(14, 29), V(15, 31),
    A(0), A(1), A(2), A(3), A(4), A(5), A(6), A(7),
    A(8), A(9), A(10), A(11), A(12), A(13), A(14), A(15),
    GENERAL_REGISTER(64, "pswm", NO_SLOT), GENERAL_REGISTER(65, "pswa", NO_SLOT),
};
/* clang-format on */

/* NT_PRSTATUS and a signal frame both have the PSW's two words, r0 to r15, and 16 access registers
 * of 32 bits in a row. The first goes on with the original r2, the second with NT_FPREGSET. */
enum { PSW_WORDS = 2, GENERAL_WORDS = 18, ACCESS_SIZE = 64, FLOATS_START = 8, FLOATS_SIZE = 136 };

enum signal_layout { LAYOUT_SIGRETURN, LAYOUT_RT_SIGRETURN };

/* From the kernel's struct sigframe and rt_sigframe, and their 32-bit twins. 0 for "none".
 * The first has a field for the signal number, but the kernel stores the interrupted r2 in it. */
static const struct signal_offsets {
    uint16_t context;
    uint16_t context_pointer; /* sigreturn */
    uint16_t siginfo, link;   /* rt_sigreturn */
    uint16_t vectors;         /* the low halves of v0 to v15, then v16 to v31 */
} OFFSETS_64[] = {{176, 168, 0, 0, 528}, {336, 0, 168, 304, 808}},
  OFFSETS_31[] = {{112, 104, 0, 0, 456}, {256, 0, 100, 236, 720}};

enum { SVC = 0x0a, SYSTEM_FUTEX = 238, SYSTEM_FUTEX_TIME64 = 422 };
#define SAVE_AREA_SIZE(word) (16 * (word) + 32)
#define ADDRESS_31 UINT64_C(0x7fffffff)

static const struct trampoline TRAMPOLINES[] = {
    {{SVC, 119}, 2, .layout = LAYOUT_SIGRETURN},
    {{SVC, 173}, 2, .layout = LAYOUT_RT_SIGRETURN},
};

static const struct exit_sequence EXITS[] = {{{SVC, 1}, 2}};

static uint64_t load(const uint8_t *bytes, size_t index, size_t word)
{
    return bytes_load(bytes + index * word, word, true);
}

/* In 31-bit mode the top bit of an address only tells the addressing mode. */
static uint64_t as_address(uint64_t value, size_t word)
{
    return word == 8 ? value : value & ADDRESS_31;
}

static const struct signal_offsets *offsets_of(const struct memory *memory, unsigned layout)
{
    return &(memory->word_size == 8 ? OFFSETS_64 : OFFSETS_31)[layout];
}

/* `floats` may be NULL. */
static void set_context(struct registers *out, const struct register_origin *origin,
                        const uint8_t *general, const uint8_t *floats, size_t word)
{
    context_start(out, origin);
    out->pc = as_address(load(general, 1, word), word);
    for (int slot = 0; slot <= R15; slot++)
        registers_set(out, slot, load(general, PSW_WORDS + slot, word));
    for (int i = 0; floats && i < 16; i++)
        registers_set(out, DWARF_F0 + i, load(floats + FLOATS_START, FLOAT_ORDER[i], 8));
}

static const uint8_t *user_registers(const struct thread_notes *notes, size_t word)
{
    return note_bytes(notes, NT_PRSTATUS, word == 8 ? PRSTATUS_REGISTERS_64 : PRSTATUS_REGISTERS_32,
                      GENERAL_WORDS * word + ACCESS_SIZE + word);
}

static bool load_registers(const struct thread_notes *notes, struct registers *out, size_t word)
{
    const uint8_t *general = user_registers(notes, word);
    if (general)
        set_context(out, &(struct register_origin){.notes = notes}, general,
                    note_bytes(notes, NT_FPREGSET, 0, FLOATS_SIZE), word);
    return general != NULL;
}

static bool load_registers_64(const struct thread_notes *notes, struct registers *out)
{
    return load_registers(notes, out, 8);
}

static bool load_registers_31(const struct thread_notes *notes, struct registers *out)
{
    return load_registers(notes, out, 4);
}

/* Reads from one of the notes of floating-point and vector registers, or from its copy in a signal
 * frame. A frame has vectors if the machine has, and then the notes have them too. */
static bool read_float_part(const struct register_origin *origin, const struct memory *memory,
                            uint32_t type, size_t offset, uint8_t *out, size_t size)
{
    if (!origin->signal_frame)
        return note_read(origin->notes, type, offset, out, size);
    const struct signal_offsets *at = offsets_of(memory, origin->signal_layout);
    size_t start = type == NT_FPREGSET
                       ? at->context + GENERAL_WORDS * memory->word_size + ACCESS_SIZE
                   : type == NT_S390_VXRS_LOW ? at->vectors
                                              : at->vectors + 16 * 8;
    return (type == NT_FPREGSET || thread_notes_find(origin->notes, type)) &&
           memory_read(memory, origin->signal_frame + start + offset, out, size);
}

static size_t read_wide_register(const struct register_origin *origin, const struct memory *memory,
                                 unsigned number, uint8_t out[REGISTER_MAX_SIZE])
{
    if (!origin->whole_context)
        return 0;
    if (number - DWARF_V16 < 16) {
        size_t offset = 16 * FLOAT_ORDER[number - DWARF_V16];
        return read_float_part(origin, memory, NT_S390_VXRS_HIGH, offset, out, 16) ? 16 : 0;
    }
    if (number - DWARF_F0 >= 16)
        return 0;
    size_t offset = 8 * FLOAT_ORDER[number - DWARF_F0];
    if (!read_float_part(origin, memory, NT_FPREGSET, FLOATS_START + offset, out, 8))
        return 0;
    return read_float_part(origin, memory, NT_S390_VXRS_LOW, offset, out + 8, 8) ? 16 : 8;
}

/* It is in a0, and in 64-bit mode goes on in a1. */
static bool thread_pointer(const struct thread_notes *notes, uint64_t *pointer, size_t word)
{
    const uint8_t *general = user_registers(notes, word);
    *pointer = general ? as_address(load(general, GENERAL_WORDS, word), word) : 0;
    return *pointer != 0;
}

static bool thread_pointer_64(const struct thread_notes *notes, uint64_t *pointer)
{
    return thread_pointer(notes, pointer, 8);
}

static bool thread_pointer_31(const struct thread_notes *notes, uint64_t *pointer)
{
    return thread_pointer(notes, pointer, 4);
}

static bool system_call(const struct thread_notes *notes, const struct memory *memory,
                        struct system_call *out)
{
    size_t word = memory->word_size;
    const uint8_t *general = user_registers(notes, word);
    if (!general)
        return false;
    for (size_t i = 0; i < COUNT_OF(out->arguments); i++)
        out->arguments[i] = load(general, PSW_WORDS + R2 + i, word);

    /* The kernel notes the call's interruption code, and has put a result in r2. */
    const uint8_t *code = note_bytes(notes, NT_S390_SYSTEM_CALL, 0, 4);
    uint64_t number;
    if (code) {
        if (!load(code, 0, 4))
            return false;
        number = load(code, 1, 2);
        out->arguments[0] = load(general + ACCESS_SIZE, GENERAL_WORDS, word);
    } else {
        uint8_t svc[2];
        if (!memory_read(memory, as_address(load(general, 1, word), word) - 2, svc, 2) ||
            svc[0] != SVC)
            return false;
        number = svc[1];
    }
    if (number == 0)
        number = load(general, PSW_WORDS + R1, word);
    out->kind = number == SYSTEM_FUTEX || (word == 4 && number == SYSTEM_FUTEX_TIME64)
                    ? SYSTEM_CALL_FUTEX
                    : SYSTEM_CALL_OTHER;
    return true;
}

static bool read_signal_frame(const struct register_origin *origin, const struct memory *memory,
                              struct signal_frame *out)
{
    const struct signal_offsets *at = offsets_of(memory, origin->signal_layout);
    size_t floats = GENERAL_WORDS * memory->word_size + ACCESS_SIZE;
    uint8_t context[GENERAL_WORDS * 8 + ACCESS_SIZE + FLOATS_SIZE];
    if (!memory_read(memory, origin->signal_frame + at->context, context, floats + FLOATS_SIZE))
        return false;
    *out = (struct signal_frame){.siginfo = at->siginfo ? origin->signal_frame + at->siginfo : 0};
    set_context(&out->interrupted, origin, context, context + floats, memory->word_size);
    return true;
}

static bool holds_address(const struct memory *memory, uint64_t address, uint64_t expected)
{
    uint64_t value;
    return memory_read_word(memory, address, &value) &&
           as_address(value, memory->word_size) == as_address(expected, memory->word_size);
}

/* Either layout begins with a back chain to the interrupted frame, and has a user-mode PSW. */
static bool has_layout(const struct memory *memory, uint64_t address, uint64_t back_chain,
                       const struct signal_offsets *at)
{
    enum { PSW_PROBLEM_STATE = 1, PSW_TRANSLATION = 0x0400 };
    const uint64_t user_mode = PSW_PROBLEM_STATE | PSW_TRANSLATION;
    uint64_t context = address + at->context;
    uint64_t psw;
    return holds_address(memory, context + (PSW_WORDS + R15) * memory->word_size, back_chain) &&
           memory_read_unsigned(memory, context, 2, &psw) && (psw & user_mode) == user_mode &&
           (at->link ? holds_address(memory, address + at->link, 0)
                     : holds_address(memory, address + at->context_pointer, context));
}

static bool recognise_signal_frame(const struct memory *memory, uint64_t address,
                                   struct register_origin *origin)
{
    uint64_t back_chain;
    if (address % 8 || !memory_read_word(memory, address, &back_chain) || !back_chain)
        return false;
    for (unsigned layout = LAYOUT_SIGRETURN; layout <= LAYOUT_RT_SIGRETURN; layout++)
        if (has_layout(memory, address, back_chain, offsets_of(memory, layout)))
            return signal_frame_found(origin, address, layout);
    return false;
}

/* A function stores r14 and r15 together, in the save area at its caller's stack pointer. */
static bool link_around(const struct memory *memory, uint64_t slot, struct chain_link *out)
{
    size_t word = memory->word_size;
    uint64_t sp;
    if (!memory_read_word(memory, slot + word, &sp))
        return false;
    sp = as_address(sp, word);
    *out =
        (struct chain_link){.return_slot = slot, .next = sp, .caller_sp = sp, .sp_is_exact = true};
    /* -mpacked-stack moves them up from their usual place, to the end of the area. */
    return sp % 8 == 0 && slot - sp >= R14 * word && slot - sp < SAVE_AREA_SIZE(word) &&
           memory_read_word(memory, slot, &out->return_address);
}

/* With -mbackchain a frame begins with its caller's stack pointer. */
static bool follow_chain(const struct memory *memory, uint64_t head, struct chain_link *out)
{
    uint64_t next;
    if (!memory_read_word(memory, head, &next))
        return false;
    next = as_address(next, memory->word_size);
    return link_around(memory, next + R14 * memory->word_size, out) && out->next == next;
}

#define BOTH_MODES                                                                                 \
    .machine = EM_S390, .big_endian = true, .long_double = LONG_DOUBLE_BINARY128,                  \
    .tls_layout = TLS_BELOW_POINTER, .registers = REGISTERS,                                       \
    .register_count = COUNT_OF(REGISTERS), .pc_name = "pswa", .sp_slot = R15, .fp_slot = R11,      \
    .link_slot = R14, .argument_slots = {2, 3, 4, 5, 6, NO_SLOT}, .chain_slot = R15,               \
    .late_signals = 1U << SIGILL | 1U << SIGFPE, .late_trap_size = 4,                              \
    .set_for_faults = SLOT_BIT(R6), .trampolines = TRAMPOLINES,                                    \
    .trampoline_count = COUNT_OF(TRAMPOLINES), .read_wide_register = read_wide_register,           \
    .system_call = system_call, .read_signal_frame = read_signal_frame,                            \
    .recognise_signal_frame = recognise_signal_frame, .follow_chain = follow_chain,                \
    .copied_structs = {.largest = 8, .only_powers_of_two = true, .float_members = 1},              \
    .link_around = link_around, .exit_sequences = EXITS, .exit_sequence_count = COUNT_OF(EXITS)
#define SAVED_GENERAL (SLOT_RANGE(R6, R13) | SLOT_BIT(R15))

const struct arch s390x_arch = {
    BOTH_MODES,
    .name = "s390x",
    .word_size = 8,
    .address_mask = UINT64_MAX,
    .cfa_above_sp = SAVE_AREA_SIZE(8),
    .callee_saved = SAVED_GENERAL | SLOT_RANGE(DWARF_F0 + 8, DWARF_F0 + 15), /* f8 to f15 */
    .instructions = &s390x_instructions,
    .load_registers = load_registers_64,
    .thread_pointer_in_notes = thread_pointer_64,
    .tls_vector_at = 8,
};

const struct arch s390_arch = {
    BOTH_MODES,
    .name = "s390",
    .word_size = 4,
    .address_mask = ADDRESS_31,
    .cfa_above_sp = SAVE_AREA_SIZE(4),
    .callee_saved = SAVED_GENERAL | SLOT_RANGE(DWARF_F0 + 2, DWARF_F0 + 3), /* f4 and f6 */
    .preserved_unknown_to_libdw = SLOT_RANGE(DWARF_F0 + 2, DWARF_F0 + 3),
    .instructions = &s390_instructions,
    .load_registers = load_registers_31,
    .thread_pointer_in_notes = thread_pointer_31,
    .tls_vector_at = 4,
    .word_shift_in_float = 32,
};
