/* A program with its own malloc, which crashes above the remains of libc's call to it. */
#include <stddef.h>
#include <string.h>

static char *volatile copy, *volatile text = "text";
static int *volatile nowhere;

void *malloc(size_t size)
{
    static char heap[1 << 16];
    static size_t used;
    used += (size + 15) / 16 * 16;
    return heap + sizeof heap - used;
}

static __attribute__((noinline)) void leave_remains(void)
{
    volatile char pad[1024];
    pad[0] = 1;
    copy = strdup(text);
    pad[1] = pad[0];
}

static __attribute__((noinline)) void fault(void)
{
    volatile char pad[2048];
    pad[0] = 1;
    *nowhere = pad[0];
}

int main(void)
{
    leave_remains();
    fault();
    return 1;
}
