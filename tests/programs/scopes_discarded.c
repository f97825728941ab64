/* With --gc-sections the first function is left at address 0, and is long enough to cover main. */
int *volatile nowhere;

void discarded(int unused)
{
    __asm__ volatile(".fill 8192, 4, 0");
    *nowhere = unused;
}

int main(void)
{
    *nowhere = 1; /* line: main */
    return 0;
}
