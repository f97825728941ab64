/* What a backend can tell from machine code. Every hook says "unknown" rather than guess. */
#pragma once

#include "target/arch.h"

/* Where a call or jump goes. */
struct branch_target {
    enum {
        BRANCH_DIRECT,       /* to `address` */
        BRANCH_THROUGH_SLOT, /* to the pointer stored at `address`, such as a GOT entry */
        BRANCH_UNKNOWN,      /* through a register */
    } kind;
    uint64_t address;
    uint64_t after; /* from `exits`: the address just past the jump */
};

struct code_range {
    uint64_t start, end;
};

struct function_code {
    struct code_range body; /* entered at its start */
    struct code_range cold; /* a part that the compiler moved away, or empty */
};

/* A frame at one pc, as prologue analysis found it: the facts that a CFI row would give. */
struct frame_layout {
    int8_t cfa_slot; /* the CFA, as DWARF defines it, is this register plus the offset */
    int64_t cfa_offset;
    struct saved_value {
        enum { SAVED_UNKNOWN, SAVED_IN_REGISTER, SAVED_ON_STACK } where;
        int32_t at; /* the slot that holds it now, or its offset from the CFA */
    } return_address, callers[REGISTER_SLOTS];
};

/* What the instruction at a pc was about to do. */
struct instruction_effect {
    enum {
        INSTRUCTION_OTHER,
        INSTRUCTION_RETURN, /* `target` is where to */
        INSTRUCTION_CALL,   /* likewise */
        INSTRUCTION_JUMP,   /* likewise */
        INSTRUCTION_TRAP,   /* put there to stop the program, as by __builtin_trap */
        INSTRUCTION_DIVIDE,
    } kind;
    bool has_target;
    uint64_t target;
    enum access_kind access; /* of its memory operand */
    bool has_address;
    uint64_t address;
};

enum { CODE_SCRATCH_SIZE = 4 << 20 };

struct code_reader {
    /* Whether a call instruction ends at `return_address`. */
    bool (*call_before)(const struct memory *memory, uint64_t return_address,
                        struct branch_target *target);
    /* Whether the code at `address` only jumps on, as a PLT entry or a veneer does. */
    bool (*stub_target)(const struct memory *memory, uint64_t address,
                        struct branch_target *target);
    /* Lists up to `capacity` jumps that leave the function, and returns their count. */
    size_t (*exits)(const struct memory *memory, const struct function_code *function,
                    struct branch_target *targets, size_t capacity);
    /* The frame just before the instruction at `pc` or, with `in_call`, during the call that
     * returns to `pc`. `scratch` has CODE_SCRATCH_SIZE bytes of any content. */
    bool (*frame_layout)(const struct memory *memory, const struct function_code *function,
                         uint64_t pc, bool in_call, void *scratch, struct frame_layout *out);
    bool (*describe)(const struct memory *memory, const struct registers *registers,
                     struct instruction_effect *out);
};
