/* A worker crashes while two others idle and the main thread waits for it. */
#include "corpus.h"

#include <pthread.h>
#include <unistd.h>

static pthread_barrier_t started;

static OPAQUE void *idle(void *unused)
{
    pthread_barrier_wait(&started);
    pause();
    return NULL;
}

static OPAQUE void consume(int item)
{
    store(nowhere, item + 5);
    KEEP(item);
}

static OPAQUE void *worker(void *item)
{
    pthread_barrier_wait(&started);
    usleep(200000);
    consume((int)(long)item);
    return NULL;
}

int main(void)
{
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 4);
    pthread_create(&thread, NULL, idle, NULL);
    pthread_create(&thread, NULL, idle, NULL);
    pthread_create(&thread, NULL, worker, (void *)31L);
    pthread_barrier_wait(&started);
    return pthread_join(thread, NULL);
}
