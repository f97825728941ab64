/* A thread whose stack is the upper half of a mapping faults, with pointers into both halves. */
#include <pthread.h>
#include <sys/mman.h>

enum { HALF = 256 << 10 };

static void *worker(void *pool)
{
    void *volatile outside = (char *)pool + HALF - 8, *volatile inside = (char *)pool + HALF + 8;
    *(void *volatile *)8 = outside;
    return inside;
}

int main(void)
{
    char *pool = mmap(NULL, 2 * HALF, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, pool + HALF, HALF);
    pthread_create(&thread, &attributes, worker, pool);
    return pthread_join(thread, NULL);
}
