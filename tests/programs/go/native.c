// go:build cgo

/* The C side of cgo.go. */
#include <assert.h>
#include <pthread.h>
#include <stdint.h>

int visited(int depth);
int compress(int *out);
int visit(int depth);
void visit_in_thread(int depth);
void check(int amount);

static volatile int total;

__attribute__((noipa)) static int store(int *where)
{
    return *where = 1;
}

int compress(int *out)
{
    return store(out) + 1;
}

/* `depth` lives through the call in a register that Go's code has to preserve. */
__attribute__((noipa)) int visit(int depth)
{
    total = visited(depth);
    return total + depth;
}

static void *run_thread(void *depth)
{
    total = visit((int)(intptr_t)depth);
    return NULL;
}

void visit_in_thread(int depth)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, (void *)(intptr_t)depth);
    pthread_join(thread, NULL);
}

void check(int amount)
{
    assert(amount > 0);
}
