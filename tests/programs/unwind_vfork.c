/* Is killed inside vfork, which holds its return address in a register. */
#include "unwind_common.h"

#include <signal.h>
#include <unistd.h>

static OPAQUE int spawn(void)
{
    if (vfork() == 0)
        _exit(kill(getppid(), SIGSEGV));
    return 1;
}

int main(void)
{
    return spawn() + 1;
}
