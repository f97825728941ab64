/* Two threads with a thread-local each. The second dies through a fatal helper. */
#include <pthread.h>
#include <stdlib.h>

static __thread volatile int own = 1;

static _Noreturn void die(const char *reason)
{
    own += !reason;
    abort();
}

static void *work(void *unused)
{
    volatile int job = 20;
    own = 2;
    if (job)
        die("full");
    return unused;
}

int main(void)
{
    volatile int started = 10;
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    return started;
}
