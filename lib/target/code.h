/* What can be told from machine code, in terms that every architecture shares. */
#pragma once

#include "target/memory.h"
#include "target/registers.h"

enum access_kind { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE, ACCESS_EXECUTE };

/* Where a call or jump goes. */
struct branch_target {
    enum {
        BRANCH_DIRECT,       /* to `address` */
        BRANCH_THROUGH_SLOT, /* to the pointer stored at `address`, such as a GOT entry */
        BRANCH_UNKNOWN,      /* through a register */
    } kind;
    uint64_t address; /* of code, with the mode bit that a pointer to it would have */
    uint64_t after;   /* from code_exits: the address just past the jump */
};

struct code_range {
    uint64_t start, end;
};

struct function_code {
    struct code_range body; /* entered at its start */
    struct code_range cold; /* a part that the compiler moved away, or empty */
    uint8_t mode;           /* as in `struct register_origin` */
};

/* A frame at one pc, from its code or a target's own tables: the facts that a CFI row would give.
 */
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
        INSTRUCTION_UNDEFINED, /* on every processor; not all such encodings are known */
    } kind;
    uint8_t size;
    bool
        claims_stack; /* it moves the stack pointer to `address`, but only if the access succeeds */
    bool has_target;
    uint64_t target;
    enum access_kind access; /* of its memory operand */
    bool has_address;
    uint64_t address;
};
