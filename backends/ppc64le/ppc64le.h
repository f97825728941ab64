/* The slots of ppc64le's registers. Of f0 to f31 only those that calls preserve have one. */
#pragma once

#include "target/registers.h"

enum {
    SP = 1,
    TOC = 2,
    R3 = 3,
    R11 = 11,
    R12 = 12,
    R13 = 13,
    R31 = 31,
    LR,
    CTR,
    F14,
    SLOT_COUNT = F14 + 18
};

#define FLOAT_SLOT(number) ((number) >= 14 ? F14 + (int)(number)-14 : NO_SLOT)
#define PPC64LE_SAVED (SLOT_RANGE(14, R31) | SLOT_RANGE(F14, SLOT_COUNT - 1))
enum { RED_ZONE = 288 };
