#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

bool library_load(const char *soname, const struct library_function *functions, size_t count,
                  struct error *error)
{
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    for (size_t i = 0; library && i < count; i++) {
        void *address = dlsym(library, functions[i].name);
        if (!address)
            library = NULL;
        memcpy(functions[i].pointer, &address, sizeof address);
    }
    return library || error_set(error, ERROR_UNSUPPORTED, "cannot load %s: %s", soname, dlerror());
}
