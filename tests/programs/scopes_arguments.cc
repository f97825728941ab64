// Objects that are passed when the registers have run out, and one that is aligned at run time.
#define SEPARATE __attribute__((noinline))
#define KEEP(object) __asm__ volatile("" : : "r"(&(object)) : "memory")

int *volatile nowhere;
volatile int one = 1;
long *volatile noted;

struct Tracked {
    long first, second;
    explicit Tracked(long number) : first(number), second(number + 1)
    {
    }
    ~Tracked()
    {
        one = 1;
    }
};

struct Plain {
    long first, second, third;
};

static SEPARATE void die()
{
    long *volatile last_member = noted;
    *nowhere = 1;
}

SEPARATE void aligns()
{
    alignas(64) int aligned = 41 * one;
    KEEP(aligned);
    one = one * 3 + one * 5 + one * 7;
    die();
    one = 1;
}

SEPARATE void crowded(long a, long b, long c, long d, long e, long f, long g, long h,
                      Tracked tracked, Plain plain, short narrow)
{
    noted = &tracked.second;
    aligns();
    one = a + b + c + d + e + f + g + h + narrow;
    KEEP(tracked);
    KEEP(plain);
}

int main()
{
    crowded(one, one, one, one, one, one, one, one, Tracked(10), {1, 2, 3}, 12 * one);
    return one;
}
