/* How Capstone is told each target's instruction set. */
#pragma once

#include "target/arch.h"

struct disassembler_choice {
    int family, mode; /* a cs_arch and a cs_mode */
    int syntax;       /* for CS_OPT_SYNTAX; 0 for the default */
};

/* `mode` is the arch's `mode_bit`, or 0. False if the Capstone that we are built for lacks it. */
bool disassembler_choose(const struct arch *arch, uint8_t mode, struct disassembler_choice *out);
