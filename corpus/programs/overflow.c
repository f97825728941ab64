/* Endless recursion.
 *
 * -DCAUGHT     a handler on an alternate stack aborts
 * -DIN_THREAD  it runs into a thread's guard page
 */
#include "corpus.h"

#include <pthread.h>

static volatile bool endless = true;

static OPAQUE int descend(int depth)
{
    volatile int path[16] = {depth};
    return endless ? descend(depth + 1) + path[0] : 0;
}

static OPAQUE void *search(void *goal)
{
    descend(0);
    KEEP(goal);
    return NULL;
}

static OPAQUE void on_fault(int number)
{
    abort();
}

int main(void)
{
#ifdef CAUGHT
    static char stack[64 << 10];
    use_alternate_stack(stack, sizeof stack);
    handle(SIGSEGV, on_fault, SA_SIGINFO | SA_ONSTACK);
#endif
#ifdef IN_THREAD
    pthread_t thread;
    pthread_create(&thread, NULL, search, "exit");
    pthread_join(thread, NULL);
#else
    search("exit");
#endif
    return 0;
}
