/* Noticing every failed allocation, whichever library made it. libelf and libdw often answer one as
 * they answer "there is no such thing", which would pass for a whole report. */
#include "cmd/isolation/isolation.h"

#include <dlfcn.h>
#include <stdlib.h>

#define EXPORTED __attribute__((visibility("default")))

/* Calls the function that this one stands in front of. */
#define NEXT(function, ...)                                                                        \
    ({                                                                                             \
        static __typeof__(&(function)) next;                                                       \
        if (!next)                                                                                 \
            next = dlsym(RTLD_NEXT, #function);                                                    \
        next(__VA_ARGS__);                                                                         \
    })

static void *checked(void *block, size_t size)
{
    if (!block && size)
        isolation_note_no_memory();
    return block;
}

EXPORTED void *malloc(size_t size)
{
    return checked(NEXT(malloc, size), size);
}

EXPORTED void *calloc(size_t nmemb, size_t size)
{
    return checked(NEXT(calloc, nmemb, size), nmemb && size);
}

EXPORTED void *realloc(void *ptr, size_t size)
{
    return checked(NEXT(realloc, ptr, size), size);
}
