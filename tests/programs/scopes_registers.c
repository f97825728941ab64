/* Variables that compilers place in a register which holds something else at the crash. */
#define SEPARATE __attribute__((noinline))

volatile int *volatile nowhere;
volatile unsigned long five = 5;
volatile unsigned __int128 sink;

/* The high half is a constant zero. */
SEPARATE void widens(void)
{
    unsigned __int128 wide = five;
    sink = wide;
    *nowhere = 1;
    sink = wide;
}

SEPARATE void point(int *a, int *b, int *c, int *d)
{
    __asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d) : "memory");
}

/* The scratch registers move on to another object. */
SEPARATE void aligns(void)
{
    static int other = 99;
    _Alignas(64) int aligned = (int)five;
    __asm__ volatile("" : : "r"(&aligned) : "memory");
    point(&other, &other, &other, &other);
    __builtin_trap();
}

int main(int count, char **arguments)
{
    (void)arguments;
    if (count > 1)
        aligns();
    else
        widens();
    return 0;
}
