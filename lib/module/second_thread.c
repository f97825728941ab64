#include "module/second_thread.h"

#include <sched.h>
#include <signal.h>

enum { WORTH_A_THREAD = 1 << 20 };

/* The program's signal handlers, such as the watchdog's, expect to run on its own threads. A new
 * thread inherits the mask. */
static bool create_deaf(pthread_t *id, const pthread_attr_t *attributes, void *(*work)(void *),
                        void *context)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool is_created = pthread_create(id, attributes, work, context) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_created;
}

/* In a virtual machine, Linux may queue a new thread behind its creator for milliseconds while
 * another processor idles. So the thread is kept off the creator's processor. */
struct second_thread second_thread_start(void *(*work)(void *), void *context, uint64_t bytes)
{
    struct second_thread thread = {0};
    cpu_set_t others;
    pthread_attr_t attributes;
    if (bytes < WORTH_A_THREAD || sched_getaffinity(0, sizeof others, &others) != 0)
        return thread;
    CPU_CLR(sched_getcpu(), &others);
    if (!CPU_COUNT(&others) || pthread_attr_init(&attributes) != 0)
        return thread;
    pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
    thread.is_running = create_deaf(&thread.id, &attributes, work, context);
    pthread_attr_destroy(&attributes);
    return thread;
}

void second_thread_join(struct second_thread thread)
{
    if (thread.is_running)
        pthread_join(thread.id, NULL);
}
