/* One running call of a real function: all that DWARF needs to find its variables. */
#pragma once

#include "dwarf/place.h"

struct activation {
    uint64_t pc;  /* a return address, unless the registers are a whole context */
    uint64_t cfa; /* 0 if unknown */
    const struct place *place;
    const struct saved_registers *registers;
    /* Whose call or tail call entered this function, for entry values. NULL unless that is
     * certain: a signal frame, a scanned frame or a lost tail call is no such caller. */
    const struct activation *caller;
};
