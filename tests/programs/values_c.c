/* One of each kind of C value. It needs no C library, so that it builds for every target. */
#include <stddef.h>
#include <stdint.h>

#define NOINLINE __attribute__((noinline))
#define KEEP(object) __extension__({ __asm__ volatile("" : : "r"(&(object)) : "memory"); })

enum colour { RED, GREEN, BLUE };
enum access { READ = 1, WRITE = 2, EXECUTE = 8 };
enum sign { BELOW = -2, ABOVE = 200 };

struct point {
    short x, y;
};

struct bits {
    unsigned low : 3;
    int negative : 5;
    unsigned long long wide : 41;
    enum colour colour : 2;
    _Bool flag : 1;
};

struct __attribute__((packed)) packed_bits {
    char tag;
    unsigned first : 5;
    int straddling : 30;
};

struct shape {
    int id;
    union {
        int radius;
        struct {
            short width, height;
        };
    };
    struct point corner;
    struct shape *next;
    const char *name;
};

struct message {
    int length;
    char body[];
};

struct crowded {
    int many[5000];
    int cube[50][50][50];
    struct shape *shapes[300];
    struct point after;
    int last;
};

struct opaque;
typedef int vector __attribute__((vector_size(16)));

int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
static struct message greeting = {5, "hello"};
struct opaque *make_opaque(void);

static NOINLINE int twice(int number)
{
    return 2 * number;
}

static NOINLINE int crash(int rows, int columns)
{
    int grid[rows][columns];
    for (int i = 0; i < rows * columns; i++)
        grid[i / columns][i % columns] = 100 + i;
    KEEP(grid);
    *(volatile int *)8 = 1;
    KEEP(grid);
    return grid[0][0];
}

static NOINLINE int limits(void)
{
    static struct crowded crowded = {.after = {7, 8}, .last = 9};
    static struct shape shape = {.id = 1}, *shapes[200];
    static char essay[1000];
    const char *long_text = essay;
    for (int i = 0; i < 999; i++)
        essay[i] = 'a' + i % 26;
    for (int i = 0; i < 300; i++)
        crowded.shapes[i] = shapes[i % 200] = &shape;
    KEEP(crowded), KEEP(shapes), KEEP(long_text);
    int result = crash(2, 3);
    KEEP(long_text);
    return result;
}

static NOINLINE int pointers(void)
{
    struct shape second = {2, {.radius = 20}, {5, 6}, NULL, "second"};
    struct shape first = {1, {.width = 3, .height = 4}, {-1, -2}, &second, "first"};
    struct shape *followed = &first, *null = NULL, *bad = (struct shape *)0x1230;
    const char *text = "caf\xc3\xa9", *bad_text = (const char *)0x1230, *const *indirect = &text;
    int (*function)(int) = twice, *element = &table[2], (*row)[8] = &table;
    void (*handlers[2])(const char *, ...) = {NULL, NULL};
    struct message *message = &greeting;
    struct opaque *opaque = make_opaque();
    KEEP(followed), KEEP(null), KEEP(bad), KEEP(bad_text), KEEP(indirect), KEEP(function);
    KEEP(element), KEEP(row), KEEP(handlers), KEEP(message), KEEP(opaque);
    return limits() + function(1);
}

static NOINLINE int aggregates(void)
{
    struct bits bits = {5, -3, 0x123456789ab, BLUE, 1};
    struct packed_bits packed = {'p', 17, -123456789};
    int matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const struct point corners[2] = {{1, 2}, {3, 4}};
    char word[8] = "GET\0old", full[3] = "abc", binary[4] = {0, 1, 2}, names[2][4] = {"ab", "cd"};
    uint8_t digest[4] = {0xde, 0xad, 0, 1};
    wchar_t wide[] = L"gr\u00fc\u00df";
    static vector lanes = {1, -2, 3, -4};
    KEEP(bits), KEEP(packed), KEEP(matrix), KEEP(corners), KEEP(word), KEEP(full), KEEP(binary);
    KEEP(names), KEEP(digest), KEEP(wide), KEEP(lanes);
    return pointers() + 1;
}

static NOINLINE int scalars(void)
{
    char letter = 'A';
    signed char tiny = -5;
    uint8_t byte = 65;
    _Bool yes = 1;
    long long least = INT64_MIN;
    unsigned long long most = UINT64_MAX;
    float tenth = 0.1f, endless = -__builtin_inff();
    double third = 1.0 / 3, huge = 1e300, undefined = __builtin_nan("");
    long double precise = 1.000000000000000001L;
    double _Complex complex = 1.5 - 2.0i;
    enum colour colour = GREEN, no_colour = 3;
    enum access access = READ | EXECUTE, odd_access = WRITE | 64;
    enum sign below = BELOW, above = ABOVE;
#ifdef __SIZEOF_INT128__
    __int128 vast = -((__int128)1 << 100);
    KEEP(vast);
#endif
#ifdef __SIZEOF_FLOAT128__
    __float128 quad = 1.00000000000000000000000000000001Q;
    KEEP(quad);
#endif
#ifdef __FLT16_MAX__
    _Float16 half = 0.333;
    KEEP(half);
#endif
    KEEP(letter), KEEP(tiny), KEEP(byte), KEEP(yes), KEEP(least), KEEP(most), KEEP(tenth);
    KEEP(endless), KEEP(third), KEEP(huge), KEEP(undefined), KEEP(precise), KEEP(complex);
    KEEP(colour), KEEP(no_colour), KEEP(access), KEEP(odd_access), KEEP(below), KEEP(above);
    return aggregates() + 1;
}

static inline __attribute__((always_inline)) int use(const struct point *implicit, const int *count)
{
    return scalars() + implicit->x + *count;
}

/* With optimisation none of these is in memory. */
static NOINLINE int scattered(int seed)
{
    struct point partly = {(short)seed, (short)twice(seed)};
    int count = 12;
    return use(&partly, &count) + seed;
}

int main(void)
{
    volatile int seed = 21;
    return scattered(seed) + 1;
}
