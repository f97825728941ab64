/* Three different bugs behind one crash handler, at the bottom of a recursion: BUG DEPTH. */
#include <assert.h>
#include <signal.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static int *volatile missing;
static volatile int zero, sink;

static void on_fatal(int number)
{
    signal(SIGABRT, SIG_DFL);
    sink = number;
    abort();
}

static NOINLINE int read_missing(void)
{
    return *missing;
}

static NOINLINE int average(int total)
{
    return total / zero;
}

static NOINLINE int withdraw(int amount)
{
    assert(amount < zero);
    return amount;
}

static NOINLINE int descend(int bug, int depth)
{
    int result = depth      ? descend(bug, depth - 1)
                 : bug == 0 ? read_missing()
                 : bug == 1 ? average(sink + 7)
                            : withdraw(sink + 7);
    sink = result;
    return result + 1;
}

int main(int argc, char **argv)
{
    signal(SIGSEGV, on_fatal);
    signal(SIGFPE, on_fatal);
    return argc == 3 ? descend(atoi(argv[1]), atoi(argv[2])) + 1 : 2;
}
