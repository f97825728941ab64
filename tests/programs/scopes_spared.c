/* At -O2 gcc keeps the arguments of `keeps` in scratch registers that `leaf` does not touch. */
#include <signal.h>
#include <stdlib.h>

volatile int *volatile nowhere;
volatile int seven = 7;

static __attribute__((noinline)) void leaf(void)
{
    *nowhere = 1;
}

/* Nothing here touches `whole`, so its location is no list. */
static __attribute__((noinline)) int never_moves(long unused, long first, long second, int whole)
{
    leaf();
    return (int)(unused + first + second) + whole + seven;
}

__attribute__((noinline)) int keeps(int number, double ratio)
{
    seven = never_moves(seven, seven, seven, seven + 1);
    seven = number + (int)(ratio * seven);
    return rand() + 1; /* which ends their lives, so that their locations are lists */
}

static void handler(int number)
{
    seven = number;
    abort();
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        signal(SIGSEGV, handler);
    return keeps(seven * 6, seven / 2.0) + 1;
}
