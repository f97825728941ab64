/* The slots of riscv64's registers, which are their DWARF numbers. */
#pragma once

#include "target/registers.h"

enum { RA = 1, SP = 2, GP = 3, TP = 4, T1 = 6, S0 = 8, A0 = 10, A7 = 17, T3 = 28, F0 = 32 };

/* s0 to s11, and fs0 to fs11. */
#define RISCV64_SAVED ((SLOT_RANGE(8, 9) | SLOT_RANGE(18, 27)) * (SLOT_BIT(F0) + 1))
