/* Inlining, nested scopes, and variables of every kind of storage. */
#include <stdlib.h>

struct pair {
    long first, second;
};

volatile int *volatile nowhere;
volatile int seven = 7;
int elsewhere = 1;

static inline __attribute__((always_inline)) void innermost(int depth, int spare)
{
    __asm__ volatile(""); /* keeps the store from moving above where the arguments are bound */
    *nowhere = depth;     /* line: innermost */
    seven = spare;
}

static inline __attribute__((always_inline)) void middle(int depth)
{
    static int calls = 11;
    calls += seven;
    innermost(depth + 1, 9); /* line: middle */
    seven = depth + calls;
}

__attribute__((noinline)) long blocks(int name, struct pair pair, double ratio)
{
    extern int elsewhere;
    static __thread volatile int per_thread = 5;
    const long negative = -3;
    const unsigned char high = 200;
    per_thread += name;
    {
        volatile int ended = seven;
        seven = ended;
    }
    {
        volatile int name = seven + 100;
        {
            volatile int name = seven + 200;
            middle(name); /* line: blocks */
        }
        seven = name;
    }
    seven = (int)(ratio * seven);
    return pair.first * seven + pair.second + name + negative + high + elsewhere;
}

int main(void)
{
    long result = blocks(seven, (struct pair){seven * 2, seven * 3}, seven / 2.0); /* line: main */
    exit((int)result);
}
