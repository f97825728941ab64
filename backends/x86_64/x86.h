/* What x86_64 shares with i386. */
#pragma once

#include "target/arch.h"

/* The slots, which on x86_64 are also the DWARF numbers. */
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15 };
#define I386_SAVED (SLOT_BIT(RBX) | SLOT_BIT(RBP) | SLOT_BIT(RSI) | SLOT_BIT(RDI))

/* From a register's number in an encoding, or from -1 for none. */
static inline int x86_slot_of(int number)
{
    static const int8_t FIRST_EIGHT[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    return number < 0 ? NO_SLOT : number < 8 ? FIRST_EIGHT[number] : number;
}

enum {
    X86_64_DWARF_XMM0 = 17,
    X86_64_DWARF_ST0 = 33,
    X86_64_DWARF_MM0 = 41,
    X86_64_DWARF_XMM16 = 67,
};

/* An x87, MMX or vector register, by x86_64's number for it. They lie in an FXSAVE or XSAVE area:
 * at `signal_area` for a signal frame, or else in NT_X86_XSTATE or the note `plain_note`. */
size_t x86_read_wide_register(const struct register_origin *origin, const struct memory *memory,
                              uint64_t signal_area, uint32_t plain_note, unsigned number,
                              uint8_t out[REGISTER_MAX_SIZE]);

/* Fields of a signal frame's context. */
struct x86_exception {
    uint64_t trap, error, flags, cr2;
};
void x86_read_exception(struct x86_exception exception, struct signal_frame *out);

bool x86_follow_chain(const struct memory *memory, uint64_t head, struct chain_link *out);
bool x86_link_around(const struct memory *memory, uint64_t slot, struct chain_link *out);
