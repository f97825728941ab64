/* Structs on both sides of each ABI's limits, passed when the registers have run out. */
#define KEEP(object) __asm__ volatile("" : : "r"(&(object)) : "memory")
#define STRUCT(name, first_type, count, last_type)                                                 \
    struct name {                                                                                  \
        first_type first[count];                                                                   \
        last_type last;                                                                            \
    }
#define EIGHT(type, name)                                                                          \
    type name##0, type name##1, type name##2, type name##3, type name##4, type name##5,            \
        type name##6, type name##7

STRUCT(odd, short, 2, short);
STRUCT(word, int, 1, int);
STRUCT(twelve, int, 2, int);
STRUCT(pair, long, 1, long);
STRUCT(large, long, 2, long);
STRUCT(mixed, double, 2, long);
STRUCT(two, double, 1, double);
STRUCT(four, double, 3, double);
STRUCT(five, float, 4, float);
STRUCT(quads, long double, 2, long double);

int *volatile nowhere;

static __attribute__((noinline)) void die(void)
{
    *nowhere = 1;
}

__attribute__((noinline)) void crowded(EIGHT(long, n), EIGHT(double, x), struct odd odd,
                                       struct word word, struct twelve twelve, struct pair pair,
                                       struct large large, struct mixed mixed, struct two two,
                                       struct four four, struct five five, struct quads quads)
{
    KEEP(odd);
    KEEP(word);
    KEEP(twelve);
    KEEP(pair);
    KEEP(large);
    KEEP(mixed);
    KEEP(two);
    KEEP(four);
    KEEP(five);
    KEEP(quads);
    die();
    __asm__ volatile("" : : : "memory");
}

#define ENDING(name, number) ((struct name){.last = (number)})

int main(void)
{
    crowded(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, ENDING(odd, 1), ENDING(word, 2),
            ENDING(twelve, 3), ENDING(pair, 4), ENDING(large, 5), ENDING(mixed, 6), ENDING(two, 7),
            ENDING(four, 8), ENDING(five, 9), ENDING(quads, 10));
    return 0;
}
