/* As a library, one link of a chain. As a program, it calls through ./0.so, ./1.so and so on. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef LIBRARY
int pass_on(int (*next)(int), int left)
{
    return next(left - 1) + 1;
}
#else
static int load_next(int left)
{
    if (left < 0)
        abort();
    char path[32];
    snprintf(path, sizeof path, "./%d.so", left);
    int (*pass_on)(int (*)(int), int) = dlsym(dlopen(path, RTLD_NOW), "pass_on");
    return pass_on(load_next, left) + 1;
}

int main(int argc, char **argv)
{
    return load_next(atoi(argv[argc - 1]) - 1);
}
#endif
