/* A crash in a signal handler.
 *
 * -DNESTED       that handler has interrupted another
 * -DSTACK_ABOVE  it runs on an alternate stack above the interrupted frames
 * -DSTACK_BELOW  or on one below them
 */
#include "corpus.h"

enum { ALTERNATE_STACK_SIZE = 64 << 10 };

static OPAQUE void on_signal(int number)
{
    volatile int received = number;
    before_crash();
    store(nowhere, received + 100);
}

static OPAQUE void on_first_signal(int number)
{
    send_signal(SIGUSR1);
    KEEP(number);
}

static OPAQUE int work(int number, int ticket)
{
    volatile int mark = ticket * 3;
    send_signal(number);
    KEEP(ticket);
    return mark;
}

static OPAQUE int dispatch(int job)
{
#ifdef NESTED
    int result = work(SIGUSR2, job + 1000);
#else
    int result = work(SIGUSR1, job + 1000);
#endif
    KEEP(job);
    return result;
}

int main(void)
{
#if defined STACK_ABOVE
    char stack[ALTERNATE_STACK_SIZE];
    use_alternate_stack(stack, sizeof stack);
#elif defined STACK_BELOW
    use_alternate_stack(malloc(ALTERNATE_STACK_SIZE), ALTERNATE_STACK_SIZE);
#endif
    handle(SIGUSR1, on_signal, HANDLER_FLAGS | SA_ONSTACK);
#ifdef NESTED
    handle(SIGUSR2, on_first_signal, HANDLER_FLAGS ^ SA_SIGINFO);
#endif
    return dispatch(42);
}
