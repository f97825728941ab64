/* Entry values and tail calls, with their near misses. The argument picks the case. Build at -O2.
 */
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define SEPARATE __attribute__((noinline))
#else
#define SEPARATE __attribute__((noipa))
#endif

volatile int sink, zero;
int *volatile nowhere;
int library_relay(int value);

SEPARATE int fault(int unused)
{
    *nowhere = zero;
    return sink + unused;
}

/* Nothing keeps `lost` across the call. */
SEPARATE int forgets(int lost)
{
    sink = lost;
    return fault(0) + 1;
}

SEPARATE int forgets_float(double ratio)
{
    sink = (int)ratio;
    return fault(0) + 1;
}

SEPARATE int forgets_twice(double kept)
{
    return forgets_float(kept) + forgets_float(kept);
}

SEPARATE int passes_on(int outer)
{
    return forgets(outer + 5) + 1;
}

/* LLVM says that `passed` is in its register during the call. */
SEPARATE int hands_over(int passed)
{
    return forgets(passed) + 1;
}

/* Only its entry value is known, which is no longer its value. */
SEPARATE int changes(int changed)
{
    sink = changed;
    changed = sink * zero;
    sink = changed;
    return fault(0) + 1;
}

SEPARATE int second_jump(int two)
{
    sink = 2;
    return forgets(two + 1);
}

SEPARATE int first_jump(int one)
{
    sink = 1;
    return second_jump(one + 1); /* line: first_jump */
}

SEPARATE int left(int value)
{
    sink = 3;
    return second_jump(value + 10);
}

SEPARATE int right(int value)
{
    sink = 4;
    return second_jump(value + 20);
}

SEPARATE int forks(int value)
{
    if (zero)
        return left(value);
    return right(value);
}

SEPARATE int before_fork(int value)
{
    sink = 5;
    return forks(value);
}

SEPARATE int pong(int count);

/* Entered again by a jump, with another argument than the caller's call site gives. */
SEPARATE int ping(int count)
{
    sink = count;
    if (sink > 0)
        return pong(sink - 1);
    return fault(0) + 1;
}

SEPARATE int pong(int count)
{
    sink = 6;
    return ping(count);
}

int (*volatile chosen)(int) = forgets;

SEPARATE int jumps_blindly(int value)
{
    return chosen(value + 100);
}

SEPARATE int calls_pointer(int (*function)(int))
{
    return function(33) + function(34);
}

SEPARATE int into_library(int value)
{
    sink = 7;
    return library_relay(value + 1);
}

SEPARATE size_t measures(const char *text)
{
    sink = 8;
    return strlen(text);
}

/* gcc makes a clone without the parameter, and records at the call what it would have been. */
static __attribute__((noinline)) int loses_parameter(int removed, int kept)
{
    int doubled = removed * 2;
    (void)doubled;
    return fault(kept) + 1;
}

SEPARATE int has_clone(int value)
{
    return loses_parameter(value, zero) + loses_parameter(value + 1, sink) + value;
}

#define CASE(name, call)                                                                           \
    if (!strcmp(argv[argc - 1], name)) {                                                           \
        sink = (int)(call);                                                                        \
        note_case(name);                                                                           \
    }

/* Keeps the calls of the cases from being merged. */
SEPARATE void note_case(const char *name)
{
    sink = name[0];
}

int main(int argc, char **argv)
{
    CASE("entry", forgets(41))
    CASE("float", forgets_twice(argc + 0.5))
    CASE("clone", has_clone(21))
    CASE("nested", passes_on(50))
    CASE("passed", hands_over(44))
    CASE("changed", changes(60))
    CASE("chain", first_jump(70))
    CASE("fork", before_fork(80))
    CASE("cycle", ping(3))
    CASE("blind", jumps_blindly(90))
    CASE("pointer", calls_pointer(forgets))
    CASE("pointer_to_jump", calls_pointer(second_jump))
    CASE("library", into_library(10))
    CASE("ifunc", measures((const char *)nowhere))
    return EXIT_SUCCESS;
}
