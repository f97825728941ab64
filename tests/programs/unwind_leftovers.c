/* Smashes a return address below a frame of PAD bytes that is full of libc's dead frames: those of
 * its start-up code or, with -DPRINT, those of lazy binding and of formatting a number. */
#include "unwind_common.h"

#include <stdio.h>

#ifndef PAD
#define PAD 3000
#endif

static OPAQUE int victim(void)
{
    ((void *volatile *)__builtin_frame_address(0))[1] = (void *)0x12340000;
    return 1;
}

static OPAQUE int lost(void)
{
    volatile char pad[PAD];
    pad[0] = 1;
    return victim() + pad[0];
}

static int (*volatile lost_pointer)(void) = lost;

static OPAQUE int survivor(void)
{
#ifdef PRINT
    static char text[16];
    snprintf(text, sizeof text, "%f", 0.5);
#endif
    return lost_pointer() + 1;
}

int main(void)
{
    return survivor() + 1;
}
