/* Calls with arguments on the stack, which move the stack pointer that LLVM counts slots from. */
#define SEPARATE __attribute__((noinline))

int *volatile nowhere;
volatile int one = 1;

SEPARATE long frameless(long a, long b, long c, long d, long e, long f, long seventh, long eighth)
{
    *nowhere = 1;
    __asm__ volatile("" : : : "memory");
    return a + b + c + d + e + f + *(volatile long *)&seventh + eighth;
}

SEPARATE long saves_nothing(long a, long b, long c, long d, long e, long f, long seventh)
{
    volatile int small = 11;
    return frameless(a, b, c, d, e, f, 70, 80) + small + *(volatile long *)&seventh;
}

SEPARATE long probes(void)
{
    volatile int large[3000];
    large[0] = 22;
    return saves_nothing(one, one, one, one, one, one, 77) + large[0];
}

SEPARATE long returns_early(long kept, long b, long c, long d, long e, long f, long seventh)
{
    if (!kept)
        return b + c + d + e + f + seventh;
    volatile int late = 33;
    return probes() * kept + late;
}

int main(void)
{
    volatile int outer = 44;
    return (int)returns_early(one, one, one, one, one, one, one) + outer;
}
