/* Crashes with frames that are not all in the mapping that the stack pointer is in. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, OTHER_STACK = 1 << 20 };

static int *volatile nowhere;

static void descend(int depth, void (*then)(void))
{
    volatile char far_apart[3000];
    far_apart[0] = 1;
    if (depth)
        descend(depth - far_apart[0], then);
    else
        then();
}

static void fail(void)
{
    *nowhere = 1;
}

/* As libraries for secrets do. */
static void split(void)
{
    char key[3 * PAGE];
    madvise(key + PAGE - (uintptr_t)key % PAGE, PAGE, MADV_DONTDUMP);
    descend(3, fail);
}

/* Growing the frame to an address elsewhere is a switch of stacks that compilers can describe. */
static void switched(void)
{
    static char other[OTHER_STACK] __attribute__((aligned(16)));
    char here;
    void *volatile gap = alloca((uintptr_t)&here - (uintptr_t)(other + OTHER_STACK - PAGE));
    descend(3 + !gap, fail);
}

static void *start(void *way)
{
    descend(20, strcmp(way, "split") == 0 ? split : switched);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc == 3 && strcmp(argv[2], "thread") == 0 &&
        pthread_create(&thread, NULL, start, argv[1]) == 0)
        pthread_join(thread, NULL);
    start(argv[1]);
}
