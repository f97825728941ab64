/* Functions with every shape of frame, for prologue analysis. Built as a library, and never run. */
extern long use(void *);
extern long many(long, long, long, long, long, long, long, long, long, long, long);
extern double scale(double);
extern _Noreturn void die(long, long, long, long, long, long, long, long, long);
extern _Noreturn void stop(void);
extern __attribute__((cold)) void complain(long);

long leaf_under_pressure(const long *v, long n)
{
    long a = v[0], b = v[1], c = v[2], d = v[3], e = v[4], f = v[5], g = v[6], h = v[7];
    long i = v[8], j = v[9], k = v[10], l = v[11];
    while (n--) {
        a += b * v[n], b ^= c, c += d, d ^= e, e += f, f ^= g;
        g += h, h ^= i, i += j, j ^= k, k += l, l ^= a;
    }
    return a + b + c + d + e + f + g + h + i + j + k + l;
}

long shrink_wrapped(long *p, long n)
{
    if (!p)
        return 0;
    if (n < 0)
        stop();
    long sum = use(p);
    return sum + use(p + n) + n;
}

long pushes_arguments(long a, long b)
{
    if (many(a, b, 1, 2, 3, 4, 5, 6, 7, 8, a) < 0)
        die(a, b, 1, 2, 3, 4, 5, 6, b);
    for (long i = 0; i < b; i++)
        a += many(a, i, 1, 2, 3, 4, 5, 6, 7, 8, b);
    return a;
}

long switches(int which, long *p, long (*next)(void *))
{
    switch (which) {
    case 0:
        return use(p) + 1;
    case 1:
        die(1, 2, 3, 4, 5, 6, 7, 8, *p);
    case 2:
        return next(p);
    case 3:
        stop();
    case 4:
        return many(*p, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10) + *p;
    case 5:
        return 7;
    case 6:
        while (use(p))
            p++;
        return *p;
    case 7:
        return p[3] * 5;
    default:
        return -1;
    }
}

long computed_goto(const unsigned char *program, long *p)
{
    static const void *const operations[] = {&&add, &&call, &&end};
    long sum = 0;
    goto *operations[*program++];
add:
    sum += *p++;
    goto *operations[*program++];
call:
    sum += use(p);
    goto *operations[*program++];
end:
    return sum;
}

long allocates(long n)
{
    long sum = 0;
    for (long i = 1; i < n; i++)
        sum += use(__builtin_alloca(i));
    return sum;
}

long realigns(long n)
{
    _Alignas(128) char buffer[256];
    return use(buffer) + n;
}

#define LARGE_FRAME(size)                                                                          \
    long frame_of_##size(long n)                                                                   \
    {                                                                                              \
        char buffer[size];                                                                         \
        return use(buffer) + use(buffer + n) + n;                                                  \
    }
LARGE_FRAME(5000)
LARGE_FRAME(30000)
LARGE_FRAME(70000)
LARGE_FRAME(20000000)

double keeps_floats(double a, double b, double c)
{
    return scale(a) * b + scale(b) * c + scale(c) * a;
}

long has_cold_part(long *p, long n)
{
    long sum = use(p);
    if (sum < 0) {
        complain(sum);
        complain(n);
    }
    return sum + use(p + n);
}

long variadic(int count, ...)
{
    __builtin_va_list arguments;
    __builtin_va_start(arguments, count);
    long sum = use(&arguments) + count;
    __builtin_va_end(arguments);
    return sum;
}

long traps(long *p)
{
    if (use(p))
        __builtin_trap();
    return use(p + 1) + 1;
}
