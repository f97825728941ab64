/* With -DLIBRARY, a library that calls back. Otherwise, a program that crashes in the callback. */
#include "unwind_common.h"

#include <dlfcn.h>

int library_entry(int (*callback)(int));

#ifdef LIBRARY
static OPAQUE int library_inner(int (*callback)(int))
{
    volatile char pad[256];
    pad[0] = 1;
    return callback(1) + pad[0];
}

static OPAQUE int library_middle(int (*callback)(int))
{
    volatile char pad[256];
    pad[0] = 1;
    return library_inner(callback) + pad[0];
}

int library_entry(int (*callback)(int))
{
    int n = dead_outer(LIBRARY);
    return library_middle(callback) + n;
}
#else
static OPAQUE int on_event(int n)
{
    return fault(n) + 1;
}

static OPAQUE int use_library(int n)
{
    volatile int kept = n;
    n += dead_outer(n);
#ifdef BY_NAME /* dlsym leaves copies of its return address behind */
    int (*entry)(int (*)(int));
    *(void **)&entry = dlsym(dlopen(BY_NAME, RTLD_NOW), "library_entry");
    return entry(on_event) + n + kept;
#else
    return library_entry(on_event) + n + kept;
#endif
}

int main(void)
{
    return use_library(42) + 1;
}
#endif
