/* At -O0, faults while the prologue stores its arguments, on a stack that has just run out. */
#include <sys/mman.h>

enum { PAGE = 65536 };

int victim(int first, long second)
{
    return first + (int)second;
}

int main(void)
{
    char *pages = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pages[0] = 1; /* so that it is dumped, and stale bytes could be read from it */
    mprotect(pages, PAGE, PROT_READ);
    /* Room for the return address and the saved frame pointer alone. */
    __asm__ volatile("mov %0, %%rsp; call victim" : : "r"(pages + PAGE + 16), "D"(1), "S"(2));
    return 0;
}
