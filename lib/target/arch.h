/* Everything that the other layers may know about an architecture: one const descriptor of tables
 * and hooks. Hooks neither allocate nor do I/O.
 *
 * To add a target:
 *
 * 1. Define `const struct arch NAME_arch` in backends/NAME/descriptor.c. Add NAME to TARGETS in
 *    backends/backends.h, and to the architectures in docs/report.schema.json.
 * 2. Fill in "Identity and ABI", "Registers" and "Threads". That gives stacks by CFI, variables
 *    and thread-locals.
 * 3. Fill in "Signal frames", from the kernel's arch/NAME/kernel/signal.c.
 * 4. Add what you like of "Code without CFI", all of which may be left zero: a decoder for
 *    backends/code/instruction.h, a frame chain, and unwind tables of the target's own. Without a
 *    decoder, only the calls that DWARF lists can confirm a return address.
 * 5. Test it on a real kernel's cores, as the head of corpus/cases.ini describes.
 */
#pragma once

#include "target/go_abi.h"
#include "target/unwind_tables.h"

enum { REGISTER_MAX_SIZE = 64 };

struct register_info {
    const char *name; /* NULL for a DWARF number that is not assigned */
    int8_t slot;      /* NO_SLOT if only read_wide_register can give it */
    bool floating;    /* floating-point or vector */
    enum __attribute__((packed)) {
        REGISTER_OWN,
        REGISTER_ALIAS,     /* another number for a register, or for its low half */
        REGISTER_HIGH_HALF, /* of its slot */
    } part;
};

enum long_double_format { LONG_DOUBLE_X87, LONG_DOUBLE_BINARY128, LONG_DOUBLE_TWO_DOUBLES };

/* On which side of the thread pointer the static thread-local blocks lie. */
enum tls_layout {
    TLS_ABOVE_POINTER, /* the ELF TLS document's variant I */
    TLS_BELOW_POINTER, /* variant II */
};

/* What the kernel left on the stack for a signal handler. */
struct signal_frame {
    struct registers interrupted;
    uint64_t siginfo;       /* its address; 0 if this layout has none */
    bool has_fault_address; /* from the machine context, for handlers without SA_SIGINFO */
    uint64_t fault_address;
    enum access_kind access; /* from the saved error code or syndrome */
    int last_fault; /* the signal for the thread's last exception, however old; 0 if unknown */
};

/* The code that a signal handler returns to, which only makes the sigreturn system call. */
struct trampoline {
    uint8_t bytes[16];
    uint8_t size;
    uint8_t layout; /* of the signal frame, which lies at the stack pointer when it is entered */
    struct {
        uint8_t offset; /* 0 ends the list */
        uint8_t popped; /* the bytes by which the stack pointer has risen by then */
    } later_instructions[3];
};

/* Instructions that make the exit system call, which ends one thread. */
struct exit_sequence {
    uint8_t bytes[11];
    uint8_t size;
};

/* One link of the chain of frame pointers or back pointers. Nothing in it is checked yet. */
struct chain_link {
    uint64_t return_address;
    uint64_t return_slot; /* where that is stored */
    uint64_t next;        /* the caller's value of the chain's register */
    uint64_t caller_sp;   /* a lower bound, unless `sp_is_exact` */
    bool sp_is_exact;
};

struct system_call {
    enum { SYSTEM_CALL_OTHER, SYSTEM_CALL_FUTEX } kind;
    uint64_t arguments[6];
};

/* The plain structs that a caller copies to the stack. For any other it passes an address. */
struct copied_structs {
    uint64_t largest;
    bool only_powers_of_two;
    uint8_t float_members; /* up to so many floats or vectors may be copied whatever their size */
};

/* A register that PLT entries count from. It points `offset` bytes into their module's GOT. */
struct stub_base {
    bool is_used;
    int8_t slot;
    uint16_t offset;
};

struct arch {
    /* Identity and ABI */
    const char *name; /* as in process.arch */
    uint16_t machine; /* EM_* */
    uint8_t word_size;
    bool big_endian;
    bool char_is_signed;
    enum long_double_format long_double;
    uint64_t address_mask; /* the bits that select memory: no tag byte, no addressing-mode bit */
    uint8_t mode_bit;      /* set in a pointer to code of a second instruction set, such as Thumb */
    uint8_t ignored_jump_bits; /* those of a jump's target that do not reach the pc */
    bool pops_pc; /* a function may return by loading the pc from the stack, despite a link register
                   */
    uint16_t red_zone;     /* bytes below the stack pointer that a function may use */
    uint16_t cfa_above_sp; /* the CFA less the stack pointer that the caller had at the call */
    struct copied_structs copied_structs;
    /* Optional: how far into a function its own module's calls enter, from its symbol. */
    unsigned (*second_entry)(uint8_t st_other);
    /* Instructions of four bytes that follow a call, and that compilers take for part of it. */
    uint32_t call_trailers[2];
    /* Optional: the sizes of a C++ exception's record from its type on, and of the unwinder's
     * header that follows, where they are not the Itanium ABI's with 8-byte alignment. */
    uint8_t exception_record_size, unwind_header_size;
    /* Where ASan's size classes start, and did up to LLVM 16 and gcc 13. 0 if not known. */
    uint64_t asan_heap, older_asan_heap;
    const struct go_abi *go_abi; /* optional: without it, Go programs get only native stacks */

    /* Registers */
    const struct register_info *registers; /* indexed by DWARF number */
    uint16_t register_count;
    const char *pc_name;
    int8_t sp_slot;
    int8_t fp_slot;
    bool fp_is_cfa;                /* it points at the end of its frame, and not into it */
    uint64_t other_frame_pointers; /* a bit for each slot that some code uses in its place */
    int8_t link_slot;              /* NO_SLOT where a call pushes the return address */
    int8_t argument_slots[6];
    uint64_t callee_saved;               /* a bit for each slot */
    uint64_t preserved_unknown_to_libdw; /* those of them that its default CFI rules leave out */
    /* gcc lets a function that cannot return overwrite them unsaved, and CFI does not tell. */
    bool noreturn_loses_registers;
    uint8_t word_shift_in_float; /* where a general register lies when a floating one saves it */
    /* Frame 0's registers. False if NT_PRSTATUS is too short. */
    bool (*load_registers)(const struct thread_notes *notes, struct registers *out);
    /* A floating-point or vector register of a whole context, laid out as a store would leave it in
     * memory. Returns its size, or 0 if it is not known. Optional if all have slots. */
    size_t (*read_wide_register)(const struct register_origin *origin, const struct memory *memory,
                                 unsigned dwarf_number, uint8_t out[REGISTER_MAX_SIZE]);
    /* Optional: turns a floating-point or vector register's bytes into those of the value of `size`
     * bytes that it holds, where that is not simply their start. False if it can hold none. */
    bool (*narrow_float)(unsigned dwarf_number, uint8_t bytes[REGISTER_MAX_SIZE], size_t size);
    /* Optional: removes what a code address carries beyond `address_mask`, such as a signature. */
    uint64_t (*strip_code_address)(const struct thread_notes *notes, uint64_t address);

    /* Signal frames */
    const struct trampoline *trampolines;
    uint8_t trampoline_count;
    /* A bit for each signal that the processor raises with the pc already past the instruction. */
    uint32_t late_signals;
    uint8_t late_trap_size; /* of __builtin_trap's instruction, if its SIGILL is among them */
    /* Callee-saved slots in which a handler without SA_SIGINFO gets something only for a fault. */
    uint64_t set_for_faults;
    /* Reads the signal frame that `origin` names. */
    bool (*read_signal_frame)(const struct register_origin *origin, const struct memory *memory,
                              struct signal_frame *out);
    /* Whether a kernel signal frame lies at `address`, judging by its shape alone, and if so the
     * origin that names it. `origin->notes` is the caller's to set. */
    bool (*recognise_signal_frame)(const struct memory *memory, uint64_t address,
                                   struct register_origin *origin);

    /* Threads */
    enum tls_layout tls_layout;
    uint8_t tls_gap;         /* between the thread pointer and the first block above it */
    int8_t tls_vector_at;    /* glibc's pointer to the thread's blocks, from the thread pointer */
    uint16_t tls_block_bias; /* how far into a block the ABI's pointers to it point */
    /* Less any bias that the ABI adds in the register. False if the notes lack it; call
     * arch_thread_pointer. */
    bool (*thread_pointer_in_notes)(const struct thread_notes *notes, uint64_t *pointer);
    /* The system call that a thread was waiting in, if any. */
    bool (*system_call)(const struct thread_notes *notes, const struct memory *memory,
                        struct system_call *out);
    const struct exit_sequence *exit_sequences;
    uint8_t exit_sequence_count;

    /* Code without CFI */
    const struct instruction_set *instructions;
    const struct instruction_set *mode_instructions; /* for code with `mode_bit` */
    struct stub_base stub_base;
    const struct unwind_tables *unwind_tables;
    int8_t chain_slot; /* the register that heads the frame chain */
    /* Reads the link that `head`, a value of the chain's register, points to. */
    bool (*follow_chain)(const struct memory *memory, uint64_t head, struct chain_link *out);
    /* The link that there would be if the word at `slot` were a saved return address. False if
     * what lies around it rules that out. `next` is a mere guess. */
    bool (*link_around)(const struct memory *memory, uint64_t slot, struct chain_link *out);
};

static inline int arch_slot(const struct arch *arch, uint64_t dwarf_number)
{
    if (dwarf_number >= arch->register_count || !arch->registers[dwarf_number].name)
        return NO_SLOT;
    return arch->registers[dwarf_number].slot;
}

static inline bool arch_thread_pointer(const struct arch *arch, const struct thread_notes *notes,
                                       uint64_t *pointer)
{
    return (*pointer = notes->found_thread_pointer) ||
           arch->thread_pointer_in_notes(notes, pointer);
}

/* Whether the pc is what a return instruction has just taken, and if so that whole value. */
bool arch_came_by_return(const struct arch *arch, const struct memory *memory,
                         const struct registers *registers, uint64_t *taken);

/* The address that a return address or a function pointer stands for. */
static inline uint64_t arch_code_address(const struct arch *arch, const struct thread_notes *notes,
                                         uint64_t value)
{
    return arch->strip_code_address ? arch->strip_code_address(notes, value)
                                    : value & arch->address_mask & ~(uint64_t)arch->mode_bit;
}
