/* Thread-local variables in a program, in a library it links, and in one that it loads later.
 * The crashing thread sets all three. The main thread never touches the last. */
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

#ifdef SETTER
static __thread volatile int slot = 5;

void SETTER(int value)
{
    slot = value;
}
#else
__thread char padding[3] = {1};
__thread int slot __attribute__((aligned(64)));
void set_linked(int value);

static void *crash(void *nowhere)
{
    slot = 11;
    set_linked(12);
    void (*set_loaded)(int) = dlsym(dlopen("./libloaded.so", RTLD_NOW), "set_loaded");
    set_loaded(13);
    *(volatile int *)nowhere = 1;
    return NULL;
}

int main(void)
{
    slot = 21;
    set_linked(22);
    pthread_t thread;
    pthread_create(&thread, NULL, crash, NULL);
    return pthread_join(thread, NULL);
}
#endif
