/* A library for python_bugs.py, with more frames of its own than a signature takes. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

void _Py_FatalErrorFunc(const char *function, const char *message);

#define STEP(name, next)                                                                           \
    __attribute__((noinline)) int name(int *where)                                                 \
    {                                                                                              \
        return (next) + 1;                                                                         \
    }
STEP(store, *where = 1)
STEP(encode, store(where))
STEP(buffer, encode(where))
STEP(prepare, buffer(where))
STEP(save, prepare(where))

int check_books(void)
{
    _Py_FatalErrorFunc(__func__, "debits and credits differ");
    return 1;
}

static pthread_mutex_t books = PTHREAD_MUTEX_INITIALIZER;

void lock_books(void)
{
    pthread_mutex_lock(&books);
}

static void *watchdog(void *unused)
{
    (void)unused;
    usleep(400000);
    abort();
}

void lock_books_watched(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, watchdog, NULL);
    lock_books();
}
