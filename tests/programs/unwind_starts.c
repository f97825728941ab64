/* Crashes on a stack that began as its argument says. */
#define _GNU_SOURCE 1
#include "unwind_common.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

static char stack[1 << 16] __attribute__((aligned(16)));

static OPAQUE int begin(void *unused)
{
    return fault(dead_outer(unused != NULL)) + 1;
}

static OPAQUE int compare(const void *left, const void *right)
{
    return begin(NULL) + (left < right);
}

static void on_fault(int number)
{
    static int count;
    if (++count == 300)
        __builtin_trap();
    *nowhere = number;
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
    pthread_t thread;
    if (strcmp(mode, "nested") == 0) {
        sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_NODEFER},
                  NULL);
        return fault(1) + 1;
    }
    if (strcmp(mode, "sort") == 0)
        qsort(stack, 100, 8, compare);
    if (strcmp(mode, "thread") == 0)
        pthread_create(&thread, NULL, (void *(*)(void *))(void (*)(void))begin, NULL);
    if (strcmp(mode, "clone") == 0)
        clone(begin, stack + sizeof stack,
              CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM,
              NULL);
#ifdef __GLIBC__
    static ucontext_t context;
    if (strcmp(mode, "context") == 0) {
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
        makecontext(&context, (void (*)(void))begin, 1, 0);
        setcontext(&context);
    }
#endif
    return (int)sleep(100);
}
