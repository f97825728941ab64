/* The rest of values_c.c: a struct that it only declares, and what a C library would bring. */
#include <stddef.h>

struct opaque {
    int secret;
};

struct opaque *make_opaque(void)
{
    static struct opaque opaque = {77};
    return &opaque;
}

#if !__STDC_HOSTED__
int main(void);

void *memset(void *to, int byte, size_t size)
{
    for (volatile char *at = to; size--;)
        *at++ = (char)byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

void _start(void)
{
    main();
}
#endif
