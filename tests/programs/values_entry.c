/* Arguments that are lost by the time of the crash, and a struct of very many members. */
int *volatile target;
volatile int seed = 4711;

#define TEN(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7) m(n##8) m(n##9)
#define ONE(n) char n;
#define HUNDRED(n) TENS(n##0) TENS(n##1) TENS(n##2) TENS(n##3) TENS(n##4)
#define TENS(n) TEN(ONE, n##a) TEN(ONE, n##b)
#define THOUSAND(n) HUNDREDS(n##0) HUNDREDS(n##1) HUNDREDS(n##2) HUNDREDS(n##3) HUNDREDS(n##4)
#define HUNDREDS(n) HUNDRED(n##a) HUNDRED(n##b)

struct vast {
    THOUSAND(a) THOUSAND(b) THOUSAND(c) THOUSAND(d) THOUSAND(e)
};

__attribute__((noipa)) static int note(int number, const char *text)
{
    return number + *text;
}

__attribute__((noipa)) static void commit(int *count, double *ratio, const char **name)
{
    static volatile struct vast vast;
    vast.e4b4b9 = 1;
    *target = *count + (int)*ratio + **name + vast.a0a0a0;
}

__attribute__((noipa)) static int handle(int request, const char *path, int unknown)
{
    int count = 3;
    double ratio = 0.5;
    const char *name = "bob";
    request = note(request, path);
    path += request & 1;
    unknown = note(unknown, path);
    seed = unknown;
    commit(&count, &ratio, &name);
    return 1;
}

int main(void)
{
    int request = seed;
    return handle(request, "/cart", seed) + request;
}
