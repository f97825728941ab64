/* signatures BUG DEPTH: several bugs at any depth of recursion, behind one crash handler. */
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

#ifdef EDITED
volatile int unrelated_data[100];
int unrelated_function(int index)
{
    return unrelated_data[index] * unrelated_data[index + 1];
}
#line 500
#endif

static int *volatile nowhere;
static volatile int sink, bug;

static void on_crash(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    signal(number, SIG_DFL);
    abort();
}

static int load(const int *from)
{
    return *(const volatile int *)from * 3;
}

APART int read_price(void)
{
    return load(nowhere) + 1;
}

APART int read_stock(void)
{
    return load(nowhere) + 2;
}

APART int check_total(int depth)
{
    assert(depth < 0);
    return depth;
}

APART int measure_name(void)
{
    return (int)strlen((const char *)nowhere) + 1;
}

APART int pong(int depth);

APART int ping(int depth)
{
    volatile char pad[300];
    pad[depth & 63] = 2;
    return sink ? 0 : pong(depth + 1) + pad[0];
}

APART int pong(int depth)
{
    volatile char pad[300];
    pad[depth & 63] = 1;
    return ping(depth + 1) + pad[0];
}

/* Optimised, these are tail calls. */
APART int dispatch(int depth)
{
    switch (bug) {
    case 0:
        return read_price();
    case 1:
        return read_stock();
    case 2:
        return check_total(depth);
    case 3:
        return measure_name();
    default:
        return ping(depth);
    }
}

APART int visit_odd(int left, int depth);

APART int visit_even(int left, int depth)
{
    int result = left ? visit_odd(left - 1, depth) : dispatch(depth);
    sink = result;
    return result;
}

APART int visit_odd(int left, int depth)
{
    int result = left ? visit_even(left - 1, depth) : dispatch(depth);
    sink = result + 1;
    return result;
}

int main(int argc, char **argv)
{
    static char stack[128 << 10];
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGABRT, &action, NULL);
    bug = atoi(argv[1]);
    return visit_even(atoi(argv[2]), argc + atoi(argv[2]));
}
