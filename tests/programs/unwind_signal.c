/* Takes one signal and returns from it, for a debugger to stop at each step of the way. */
#include "unwind_common.h"

#include <signal.h>
#include <unistd.h>

static OPAQUE void on_signal(int number)
{
    dead_outer(number);
}

static OPAQUE int work(void)
{
    return kill(getpid(), SIGUSR1) + 1;
}

int main(void)
{
    signal(SIGUSR1, on_signal);
    return fault(work());
}
