/* What each z/Architecture opcode changes, and whether it touches memory. */
#pragma once

#include <stdint.h>

/* Bits that say which registers an instruction writes, and what it does with its storage operand.
 */
enum s390_effect {
    WRITES_R1 = 1 << 0,
    WRITES_R2 = 1 << 1,    /* the register field after R1 */
    WRITES_PAIRS = 1 << 2, /* each with its partner */
    WRITES_F1 = 1 << 3,
    WRITES_LOW = 1 << 4, /* r0 to r2, implicitly */
    READS = 1 << 5,
    STORES = 1 << 6,
    DIVIDES = 1 << 7,
    TRAPS = 1 << 8, /* if a comparison holds */
};

/* The first byte in bits 8 to 15, and below it the opcode's second part, wherever that lies. */
unsigned s390_opcode(const uint8_t *bytes);
unsigned s390_effects(unsigned opcode);
