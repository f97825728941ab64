/* Smashes a return address below a large frame that still holds libc's dead start-up frames. */
#include "unwind_common.h"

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

static OPAQUE int survivor(void)
{
    return lost() + 1;
}

int main(void)
{
    return survivor() + 1;
}
