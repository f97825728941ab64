/* The x87, MMX and vector registers, from FXSAVE and XSAVE areas. */
#pragma once

#include "target/arch.h"

enum {
    X86_64_DWARF_XMM0 = 17,
    X86_64_DWARF_ST0 = 33,
    X86_64_DWARF_MM0 = 41,
    X86_64_DWARF_XMM16 = 67,
    X86_64_SIGNAL_FPSTATE = 224, /* where a signal frame points to its save area */
};

size_t x86_64_read_wide_register(const struct register_origin *origin, const struct memory *memory,
                                 unsigned number, uint8_t out[REGISTER_MAX_SIZE]);
