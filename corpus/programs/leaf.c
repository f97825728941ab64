/* A timer interrupts a leaf without a frame. Its arguments, and where there is a link register its
 * caller too, are only in the registers that the kernel saved. */
#include "corpus.h"

static volatile bool spinning, finished;

static OPAQUE void on_timer(int number)
{
    if (!spinning)
        return;
    before_crash();
    store(nowhere, number + 300);
}

static OPAQUE double spin(int seed, double rate, float step)
{
    while (!finished)
        spinning = true;
    return seed * rate + step;
}

static OPAQUE int simulate(int rounds)
{
    int result = (int)spin(rounds + 70, 2.5, -0.25f);
    KEEP(rounds);
    return result;
}

int main(void)
{
    static const long timer[] = {0, 20000, 0, 20000}; /* the kernel's itimerval, not musl's */
    handle(SIGALRM, on_timer, HANDLER_FLAGS);
    insist(system_call(SYS_setitimer, ITIMER_REAL, (long)&timer, 0, 0) == 0);
    return simulate(7);
}
